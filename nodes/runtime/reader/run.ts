import type { Pacer } from "../../dynamodb/capacity";
import type { Connection } from "../../dynamodb/connection";
import { DynamoError, hasCode, quote } from "../../dynamodb/errors";
import { LIMITS } from "../../dynamodb/limits";
import { planRead, type ReadPlan } from "../../dynamodb/reading/plan";
import { Reader } from "../../dynamodb/reading/reader";
import { keyOf } from "../../dynamodb/tables/table";
import { Decoder } from "../../dynamodb/values/decode";
import { markPartial } from "../../dynamodb/values/origin";
import type { PlainItem } from "../../dynamodb/values/typed";
import { createAborter } from "../../dynamodb/waiting";
import { Outlet } from "../flow-control/outlet";
import { ticketOf } from "../flow-control/ticket";
import { trackerFor } from "../flow-control/tracker";
import { copierOf, setFacts } from "../messages";
import type { Message, Send } from "../red";
import type { NodeContext } from "../register-node";
import type { ReaderSettings } from "./fields";
import type { RunSpec } from "./read-spec";
import { Sequence } from "./sequence";

/** What the runs of one node share. */
export interface RunContext extends NodeContext<ReaderSettings> {
  connection: Connection;
  pacer: Pacer | undefined;
  segmentsAtOnce: number;
  needsAck(): boolean;
  onRetry(isThrottled: boolean): void;
  onProgress(): void;
}

export interface Summary {
  count: number;
  scannedCount: number;
  consumedCapacity: number;
  elapsedMs: number;
  /** Items that a node downstream reported an error for, or dropped. */
  failed: number;
  /** Items that a node downstream still holds. Absent when there are none. */
  unfinished?: number;
  cancelled?: true;
  cursor?: string;
}

/** One Scan or Query, from its input message to its summary. */
export class Run {
  readonly #context: RunContext;
  readonly #input: Message;
  readonly #send: Send;
  readonly #startedAt = Date.now();
  readonly #aborter = createAborter();
  #reader: Reader | undefined;
  #outlet: Outlet | undefined;
  #sequence: Sequence | undefined;
  #hasReadAll = false;

  constructor(context: RunContext, input: Message, send: Send) {
    this.#context = context;
    this.#input = input;
    this.#send = send;
  }

  /** Items delivered, or counted, so far. */
  get count(): number {
    return (this.#context.settings.output === "item" ? this.#sequence?.count : this.#reader?.count) ?? 0;
  }

  get waitingFor(): string {
    return this.#outlet?.waitingFor ?? "";
  }

  stop(reason: unknown): void {
    this.#aborter.abort(reason);
  }

  /** Reads everything and sends it into the flow. */
  async read(spec: RunSpec): Promise<void> {
    const { RED, node, settings, connection, pacer, segmentsAtOnce } = this.#context;
    const { signal } = this.#aborter;
    signal.throwIfAborted();
    const plan = await planRead(connection, spec, signal);
    const reader = (this.#reader = new Reader(connection.client, plan, {
      concurrency: segmentsAtOnce,
      cursor: spec.cursor,
      pacer,
      signal,
      onRetry: ({ failure }) => this.#context.onRetry(failure === "throttled"),
    }));
    const outlet = (this.#outlet = new Outlet(trackerFor(RED), {
      node,
      send: this.#send,
      window: settings.window,
      stallTimeoutMs: settings.stallTimeout * 1000,
      needsAck: this.#context.needsAck(),
      parent: ticketOf(this.#input),
      onWaiting: () => this.#context.onProgress(),
    }));
    const decoder = this.#decoderFor(plan);
    const sequence = (this.#sequence = new Sequence({
      outlet,
      decoder,
      copyInput: copierOf(RED, this.#input),
      outerParts: this.#input.parts,
      table: spec.table,
      index: spec.index,
    }));

    const all: PlainItem[] = [];
    let allBytes = 0;
    for await (const page of reader.pages()) {
      const items = decoder ? decoder.items(page.items) : markPartial(page.items, plan.partOf);
      if (settings.output === "item") {
        const bytes = Math.ceil(page.bytes / items.length);
        for (const item of items) {
          if (!outlet.hasRoom) await this.#room(outlet);
          sequence.add(item, bytes);
        }
      } else if (settings.output === "page" && items.length > 0) {
        if (!outlet.hasRoom) await this.#room(outlet);
        sequence.add(items, page.bytes);
      } else if (settings.output === "all") {
        if (items.length > 0 && (allBytes += page.bytes) > LIMITS.allAtOnceBytes)
          throw tooLargeAtOnce(spec.table, all.length);
        for (const item of items) all.push(item);
      }
      this.#context.onProgress();
    }
    if (!outlet.hasRoom) await this.#room(outlet);
    this.#hasReadAll = true;
    if (this.#isSequence) sequence.end(true);
    else sequence.sendWhole(settings.output === "all" ? all : reader.count, allBytes, reader.cursor);
  }

  /** Waits for the flow to finish with the last item. */
  async settle(isOnlyRun: () => boolean): Promise<void> {
    const outlet = this.#outlet as Outlet;
    const { signal } = this.#aborter;
    await outlet.quiet(signal);
    // A Join that is shared with other runs is left to gather theirs too. Flushing one can fill the next.
    while (this.#isSequence && isOnlyRun()) {
      const join = outlet.holders().find(({ needsFlush }) => needsFlush);
      const { held } = outlet.items;
      if (!join) break;
      join.flush(this.#sequence?.id);
      await outlet.quiet(signal);
      if (outlet.items.held === held && outlet.holders().includes(join)) break;
    }
    await outlet.settled(signal);
  }

  /** Ends the run in one of three ways: with a summary, with a summary after `msg.reset`, or with the error. */
  finish(error?: unknown): Summary {
    const isCancelled = hasCode(error, "CANCELLED");
    const isClosing = this.#context.signal.aborted;
    // The cursor is already past the message that was kept back.
    if (!isClosing) this.#sequence?.end(false);
    if (!this.#hasReadAll || this.#reader?.isReadingAhead) this.stop(error ?? STOPPED);
    this.#outlet?.close();
    const cursor = this.#isSequence || this.#hasReadAll ? this.#reader?.cursor : undefined;
    if (error !== undefined && !isCancelled) {
      if (cursor && !isClosing) setFacts(this.#input, { cursor, count: this.count });
      throw error;
    }
    const summary = this.#summary();
    if (isCancelled) summary.cancelled = true;
    if (cursor) summary.cursor = cursor;
    const { complete: _complete, ...others } = this.#input;
    this.#send([null, { ...others, payload: summary, dynamodb: { table: this.#reader?.table } }]);
    if (!isCancelled) this.#reportLeftovers(summary);
    return summary;
  }

  get #isSequence(): boolean {
    return this.#context.settings.output === "item" || this.#context.settings.output === "page";
  }

  async #room(outlet: Outlet): Promise<void> {
    this.#context.onProgress();
    await outlet.room(this.#aborter.signal);
  }

  #decoderFor({ description, partOf }: ReadPlan): Decoder | undefined {
    const { format, binary } = this.#context.settings;
    const keyNames = description && keyOf(description).map(({ name }) => name);
    return format === "plain" ? new Decoder({ binary, partOf, keyNames }) : undefined;
  }

  #summary(): Summary {
    const outlet = this.#outlet;
    const summary: Summary = {
      count: this.#sequence?.count ?? 0,
      scannedCount: this.#reader?.scannedCount ?? 0,
      consumedCapacity: this.#reader?.consumedCapacity ?? 0,
      elapsedMs: Date.now() - this.#startedAt,
      failed: outlet ? outlet.errors + outlet.lost : 0,
    };
    const unfinished = outlet ? outlet.items.busy + outlet.items.held + outlet.items.abandoned : 0;
    if (unfinished > 0) summary.unfinished = unfinished;
    return summary;
  }

  /** Errors have been reported by the nodes that had them. What went missing without one is reported here. */
  #reportLeftovers({ count }: Summary): void {
    const { lost, items, problem } = this.#outlet as Outlet;
    const of = `of ${count} items from table ${quote(this.#reader?.table ?? "")}`;
    if (lost > 0) throw new DynamoError("ITEMS_LOST", `${lost} ${of} were not processed: ${problem}. Run it again.`);
    if (items.abandoned > 0) {
      this.#context.node.warn(
        `${items.abandoned} ${of} may not have been processed: ${problem}. If it is only slow, raise the stall timeout.`,
      );
    }
  }
}

const STOPPED = new DynamoError("CANCELLED", "The run has ended.");

function tooLargeAtOnce(table: string, items: number): DynamoError {
  return new DynamoError(
    "RESULT_TOO_LARGE",
    `The result from table ${quote(table)} passed ${LIMITS.allAtOnceBytes / 2 ** 20} MB after ${items} items, too much for one message. Set the output to a message per item or per page, or set a limit.`,
  );
}
