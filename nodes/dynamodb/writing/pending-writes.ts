import type { DynamoError } from "../errors";
import { Queue } from "../queue";
import type { WriteRequest } from "./write-request";

/** Learns the outcome of the write at `index` of a message. */
export interface Reporter {
  report(index: number, error?: DynamoError): void;
}

export interface Write extends WriteRequest {
  reporter: Reporter;
  index: number;
  /** An earlier write to the same key that this one makes needless, provided that this one is stored. */
  replaces: Write | undefined;
}

interface KeyState {
  /** The newest write to this key that has not been sent. */
  waiting: Write | undefined;
}

/** Makes the last write to a key win: a key is in one request at a time, and only its newest value is sent. */
export class PendingWrites {
  /** Writes held, and the length of their JSON. */
  count = 0;
  textLength = 0;
  readonly #keys = new Map<string, KeyState>();
  readonly #ready = new Queue<KeyState>();

  /** How many could be sent now. */
  get readyCount(): number {
    return this.#ready.size;
  }

  has({ identity }: WriteRequest): boolean {
    return identity !== undefined && this.#keys.has(identity);
  }

  add(write: Write): void {
    this.count++;
    this.textLength += write.json.length;
    const known = write.identity === undefined ? undefined : this.#keys.get(write.identity);
    if (known) {
      write.replaces = known.waiting;
      known.waiting = write;
      return;
    }
    const state = { waiting: write };
    if (write.identity !== undefined) this.#keys.set(write.identity, state);
    this.#ready.push(state);
  }

  take(): Write {
    const state = this.#ready.shift() as KeyState;
    const write = state.waiting as Write;
    state.waiting = undefined;
    return write;
  }

  /** `isOwnFault` says that the error is this item's, so that the write it replaced must be made after all. */
  settle(write: Write, error: DynamoError | undefined, isOwnFault: boolean): void {
    const reinstated = isOwnFault ? write.replaces : undefined;
    for (let each: Write | undefined = write; each && each !== reinstated; each = each.replaces) {
      this.count--;
      this.textLength -= each.json.length;
      each.reporter.report(each.index, error);
    }
    const state = write.identity === undefined ? undefined : this.#keys.get(write.identity);
    if (!state) return;
    if (reinstated && state.waiting) oldest(state.waiting).replaces = reinstated;
    state.waiting ??= reinstated;
    if (state.waiting) this.#ready.push(state);
    else this.#keys.delete(write.identity as string);
  }
}

function oldest(write: Write): Write {
  let each = write;
  while (each.replaces) each = each.replaces;
  return each;
}
