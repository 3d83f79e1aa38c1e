import type { Connection } from "../connection";
import type { DynamoError } from "../errors";
import { LIMITS } from "../limits";
import { queueFull } from "../slots";
import { type ItemContext, inTable } from "./item-preparer";
import { type Job, TableWriter, type WriterOptions } from "./table-writer";

export interface FailedWrite {
  item: unknown;
  code: string;
  message: string;
}

/** Called once every value is stored or has failed. Failures are in the order of the values. */
export type Finish = (failures: FailedWrite[]) => void;

const MOST_IDLE_TABLES = 100;

/** Writes the values of any number of messages, and accounts for each of them. */
export class BatchWriter {
  stored = 0;
  failed = 0;
  /** Values accepted and not yet stored or failed. */
  waiting = 0;
  #waitingMessages = 0;
  readonly #connection: Connection;
  readonly #options: WriterOptions;
  readonly #tables = new Map<string, TableWriter>();
  #onDrained: (() => void)[] = [];

  constructor(connection: Connection, options: WriterOptions) {
    this.#connection = connection;
    this.#options = options;
  }

  /** Throws QUEUE_FULL, having taken nothing, when too much is waiting. An array of any length is taken below that. */
  write(table: string, values: readonly unknown[], { recall, expiresAt }: ItemContext, finish: Finish): void {
    if (values.length === 0) return finish([]);
    if (this.#waitingMessages >= LIMITS.waitingInputs) throw queueFull(`${this.#waitingMessages} messages`);
    if (this.waiting >= LIMITS.waitingWrites) throw queueFull(`${this.waiting} items`);
    this.waiting += values.length;
    this.#waitingMessages++;
    let open = values.length;
    let failures: [number, DynamoError][] | undefined;
    const report: Job["report"] = (index, error) => {
      this.waiting--;
      if (error) {
        this.failed++;
        (failures ??= []).push([index, error]);
      } else this.stored++;
      if (--open > 0) return;
      this.#waitingMessages--;
      finish(failures ? describeFailures(table, values, failures) : []);
      if (this.waiting === 0) for (const resolve of this.#onDrained.splice(0)) resolve();
    };
    this.#writerFor(table).add({ values, taken: 0, recall, expiresAt, report });
  }

  drained(): Promise<void> {
    return this.waiting === 0 ? Promise.resolve() : new Promise((resolve) => this.#onDrained.push(resolve));
  }

  #writerFor(table: string): TableWriter {
    let writer = this.#tables.get(table);
    if (writer) return writer;
    if (this.#tables.size >= MOST_IDLE_TABLES) {
      for (const [name, each] of this.#tables) if (each.isIdle) this.#tables.delete(name);
    }
    this.#tables.set(table, (writer = new TableWriter(this.#connection, table, this.#options)));
    return writer;
  }
}

function describeFailures(table: string, values: readonly unknown[], failures: [number, DynamoError][]): FailedWrite[] {
  let previous: [DynamoError, string] | undefined;
  return failures
    .sort((a, b) => a[0] - b[0])
    .map(([index, error]) => {
      // A whole array can fail for one reason.
      if (previous?.[0] !== error) previous = [error, inTable(table, error).message];
      return { item: values[index], code: error.code, message: previous[1] };
    });
}
