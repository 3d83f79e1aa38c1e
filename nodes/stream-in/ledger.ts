import { Queue } from "../dynamodb/queue";
import type { Ticket } from "../runtime/flow-control/ticket";
import { needsRedelivery, type Sender } from "./sender";

/** A message that was sent or, without a ticket, just a position. */
export interface Sent {
  ticket: Ticket | undefined;
  after: string | undefined;
  time: number | undefined;
}

const isProcessed = (sent: Sent | undefined): boolean => !!sent && (sent.ticket?.state ?? "processed") === "processed";

/** What one shard has sent that its position has not passed yet, oldest first. */
export class Ledger {
  readonly #entries = new Queue<Sent>();
  readonly #totals: Sender["unsaved"];
  /** How many at the front were processed at the last look, and how many of those at the look before it too. */
  #seen = 0;
  #settled = 0;
  #overtaken: { ticket: Ticket; at: number } | undefined;

  constructor(totals: Sender["unsaved"]) {
    this.#totals = totals;
  }

  get size(): number {
    return this.#entries.size;
  }

  /** The position is about to move. */
  get isSettling(): boolean {
    return isProcessed(this.#entries.peek());
  }

  /** When the oldest change that the flow has not finished with was made. */
  get oldestOpenTime(): number | undefined {
    return this.#entries.peek(this.#processedAtFront(this.size))?.time;
  }

  add(sent: Sent): void {
    this.#entries.push(sent);
    this.#totals.records++;
    this.#totals.bytes += sent.ticket?.bytes ?? 0;
  }

  tickets(): Ticket[] {
    return Array.from({ length: this.size }, (_, index) => this.#entries.peek(index)?.ticket ?? []).flat();
  }

  firstInTrouble(): Ticket | undefined {
    return this.tickets().find(({ state }) => needsRedelivery(state));
  }

  /** Call at intervals: a processed message can reappear, so it counts only once two looks have found it so. */
  look(): void {
    const processed = this.#processedAtFront(this.size);
    this.#settled = Math.min(this.#seen, processed);
    this.#seen = processed;
  }

  /** Removes what has stayed processed, and gives the last position in it. */
  takeSettled(): Sent | undefined {
    const count = this.#processedAtFront(this.#settled);
    this.#seen = count < this.#settled ? 0 : this.#seen - count;
    this.#settled = 0;
    return this.#remove(count);
  }

  clear(): void {
    this.#seen = this.#settled = 0;
    this.#remove(this.size);
  }

  /** An outlet notices only a flow that stands still. This gives up on one message that later ones have long passed. */
  abandonOvertaken(stallTimeoutMs: number): void {
    const front = this.#processedAtFront(this.size);
    const ticket = this.#entries.peek(front)?.ticket;
    if (ticket?.state !== "busy") return;
    if (this.#overtaken?.ticket !== ticket) {
      let later = front + 1;
      while (later < this.size && this.#entries.peek(later)?.ticket?.state !== "processed") later++;
      this.#overtaken = later < this.size ? { ticket, at: performance.now() } : undefined;
      return;
    }
    const blockers = ticket.blockers();
    const patienceMs = Math.max(stallTimeoutMs, ...blockers.map((each) => each?.patienceMs(stallTimeoutMs) ?? 0));
    if (performance.now() - this.#overtaken.at < patienceMs) return;
    ticket.abandon(blockers[0] ? `${blockers[0].label} never finished with it` : "no Ack node was reached");
  }

  #processedAtFront(most: number): number {
    let count = 0;
    while (count < most && isProcessed(this.#entries.peek(count))) count++;
    return count;
  }

  #remove(count: number): Sent | undefined {
    let last: Sent | undefined;
    for (let left = count; left > 0; left--) {
      const sent = this.#entries.shift() as Sent;
      this.#totals.bytes -= sent.ticket?.bytes ?? 0;
      if (sent.after) last = sent;
    }
    this.#totals.records -= count;
    return last;
  }
}
