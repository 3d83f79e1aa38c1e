import type { OpenTickets } from "./open-tickets";
import type { Station } from "./station";

const NAMED_AFTER_MS = 2000;
const LONGEST_CHECK_MS = 500;
const SHORTEST_CHECK_MS = 1;
// A node that finishes other runs' messages may just have ours at the back of a long queue.
const BUSY_NODE_FACTOR = 10;

/** Notices when no node has finished anything for a while: names the node, and in the end gives up on what it holds. */
export class StallWatch {
  hasProgressed = false;
  waitingFor = "";
  readonly #tickets: OpenTickets;
  readonly #timeoutMs: number;
  readonly #onCheck: () => void;
  readonly #onWaiting: (() => void) | undefined;
  #quietSince = Date.now();
  #ackPatienceMs: number;
  #timer: NodeJS.Timeout;

  constructor(tickets: OpenTickets, timeoutMs: number, onCheck: () => void, onWaiting?: () => void) {
    this.#tickets = tickets;
    this.#timeoutMs = this.#ackPatienceMs = timeoutMs;
    this.#onCheck = onCheck;
    this.#onWaiting = onWaiting;
    this.#timer = this.#checkIn(timeoutMs);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #checkIn(patienceMs: number): NodeJS.Timeout {
    const delayMs = Math.max(SHORTEST_CHECK_MS, Math.min(LONGEST_CHECK_MS, Math.ceil(patienceMs / 4)));
    return setTimeout(() => {
      this.#timer = this.#checkIn(this.#check() ?? patienceMs * 2);
      this.#onCheck();
    }, delayMs);
  }

  /** Returns the shortest patience that it has with any of the nodes it waits for. */
  #check(): number | undefined {
    const now = Date.now();
    const busy = this.hasProgressed ? [] : this.#tickets.list().filter(({ state }) => state === "busy");
    this.hasProgressed = false;
    if (busy.length === 0) this.#quietSince = now;
    const quietMs = now - this.#quietSince;
    const blockers = [...new Set(busy.flatMap((ticket) => ticket.blockers()))];
    const stalled = new Set(blockers.filter((station) => this.#hasStalled(station, quietMs, now)));
    if (stalled.size > 0 || quietMs >= Math.min(NAMED_AFTER_MS, this.#timeoutMs / 2) || busy.length === 0) {
      this.#show(blockers.map(labelOf).slice(0, 2).join(", "));
    }
    for (const ticket of stalled.size > 0 ? busy : []) {
      const own = ticket.blockers();
      if (own.every((station) => stalled.has(station))) ticket.abandon(problemAt(own[0]));
    }
    for (const station of stalled) {
      if (station) station.noteStall();
      else this.#ackPatienceMs /= 2;
      this.#quietSince = now;
    }
    return blockers.length > 0 ? Math.min(...blockers.map((station) => this.#patienceWith(station))) : undefined;
  }

  #patienceWith(station: Station | undefined): number {
    return station ? station.patienceMs(this.#timeoutMs) : this.#ackPatienceMs;
  }

  #hasStalled(station: Station | undefined, quietMs: number, now: number): boolean {
    const patienceMs = this.#patienceWith(station);
    const idleMs = station?.idleMs(now) ?? Infinity;
    return quietMs >= patienceMs && (idleMs >= patienceMs || quietMs >= BUSY_NODE_FACTOR * patienceMs);
  }

  #show(waitingFor: string): void {
    if (waitingFor === this.waitingFor) return;
    this.waitingFor = waitingFor;
    this.#onWaiting?.();
  }
}

function labelOf(station: Station | undefined): string {
  return station?.label ?? "Ack";
}

function problemAt(station: Station | undefined): string {
  return station ? `${station.label} never reported that it was done` : "no Ack node was reached";
}
