import type { Decoder } from "../../dynamodb/values/decode";
import type { PlainItem } from "../../dynamodb/values/typed";
import type { TypeMap } from "../../dynamodb/values/shape";
import type { Outlet } from "../flow-control/outlet";
import { newMessageId } from "../messages";
import type { Message } from "../red";

export interface SequenceOptions {
  outlet: Outlet;
  copyInput: () => Message;
  /** The input's own `parts`, which a Join restores. */
  outerParts: Message["parts"];
  table: string;
  index: string;
  /** Undefined for typed output. */
  decoder: Decoder | undefined;
}

interface Part {
  payload: PlainItem | PlainItem[];
  bytes: number;
}

/** The data messages of one run. One is always kept back, so that the last can carry `parts.count`. */
export class Sequence {
  /** Items sent. */
  count = 0;
  readonly #options: SequenceOptions;
  readonly id = newMessageId();
  #index = 0;
  #kept: Part | undefined;

  constructor(options: SequenceOptions) {
    this.#options = options;
  }

  add(payload: Part["payload"], bytes: number): void {
    this.#sendKept(false);
    this.#kept = { payload, bytes };
  }

  /** An incomplete run has no count, so that a Join does not pass off part of a table as all of it. */
  end(isComplete: boolean): void {
    this.#sendKept(isComplete);
  }

  /** Sends the whole result as one message, which is not a part of anything new. */
  sendWhole(payload: PlainItem[] | number, bytes: number, cursor: string | undefined): void {
    const message = this.#message(
      payload,
      typeof payload === "number" ? undefined : this.#options.decoder?.typesOfMany(),
    );
    if (cursor) Object.assign(message.dynamodb ?? {}, { cursor });
    if (this.#options.outerParts) message.parts = { ...this.#options.outerParts };
    this.#send(message, typeof payload === "number" ? payload : payload.length, bytes);
  }

  #sendKept(isLast: boolean): void {
    if (!this.#kept) return;
    const { payload, bytes } = this.#kept;
    const { decoder, outerParts } = this.#options;
    this.#kept = undefined;
    const id = newMessageId();
    const isPage = Array.isArray(payload);
    const message = this.#message(payload, isPage ? decoder?.typesOfMany() : decoder?.typesOfOne(payload, id), id);
    // Any length above 1 makes a Join flatten the pages.
    const parts: Message["parts"] = {
      id: this.id,
      type: "array",
      index: this.#index++,
      len: isPage ? Math.max(2, payload.length) : 1,
    };
    if (isLast) parts.count = this.#index;
    if (outerParts) parts.parts = { ...outerParts };
    message.parts = parts;
    this.#send(message, isPage ? payload.length : 1, bytes);
  }

  #message(payload: unknown, types: TypeMap | undefined, id = newMessageId()): Message {
    const { copyInput, table, index } = this.#options;
    const message = copyInput();
    const facts: Message["dynamodb"] = { table };
    if (index) facts.index = index;
    if (types) facts.types = types;
    message._msgid = id;
    message.payload = payload;
    message.dynamodb = facts;
    return message;
  }

  #send(message: Message, items: number, bytes: number): void {
    this.count += items;
    this.#options.outlet.send(message, items, bytes, message.dynamodb?.types as TypeMap | undefined);
  }
}
