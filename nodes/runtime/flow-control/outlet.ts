import type { TypeMap } from "../../dynamodb/values/shape";
import type { Message, RedNode, Send } from "../red";
import { OpenTickets } from "./open-tickets";
import { StallWatch } from "./stall-watch";
import type { Station } from "./station";
import { Ticket, type TicketOwner, type TicketState } from "./ticket";
import type { Tracker, Watcher } from "./tracker";

export interface OutletOptions {
  node: RedNode;
  send: Send;
  /** The most items that the flow may be working on. */
  window: number;
  stallTimeoutMs: number;
  needsAck: boolean;
  /** The ticket of the message that started this run, if that came from another reader. */
  parent?: Ticket;
  /** The name of the node being waited for has changed. */
  onWaiting?: () => void;
}

const WINDOW_BYTES = 2 * 1024 * 1024;
// With pages larger than the window, the next one is on its way while the flow finishes the last.
const FEWEST_MESSAGES = 2;

/** A reader's way into the flow: it gives each message a ticket, and has room only as the flow finishes them. */
export class Outlet implements TicketOwner, Watcher {
  readonly nodeId: string;
  readonly tickets = new OpenTickets();
  /** Items, by the state of their message. */
  readonly items: Record<TicketState, number> = { busy: 0, held: 0, abandoned: 0, failed: 0, processed: 0 };
  /** Items that some node reported an error for, whether or not a Catch node took it. */
  errors = 0;
  /** Items that went missing without an error, as in a node that was redeployed. */
  lost = 0;
  /** Why the first message was lost or abandoned. */
  problem: string | undefined;
  readonly #tracker: Tracker;
  readonly #options: OutletOptions;
  #busyMessages = 0;
  #busyBytes = 0;
  #changes = 0;
  readonly #stalls: StallWatch;
  readonly #waiters = new Set<() => void>();
  #wakeUp: NodeJS.Immediate | undefined;
  #hasSent = false;

  constructor(tracker: Tracker, options: OutletOptions) {
    this.nodeId = options.node.id;
    this.#tracker = tracker;
    this.#options = options;
    this.#stalls = new StallWatch(this.tickets, options.stallTimeoutMs, () => this.wake(), options.onWaiting);
    tracker.add(this);
  }

  /** The node that has kept the reader waiting for a while, or blank. */
  get waitingFor(): string {
    return this.#stalls.waitingFor;
  }

  get hasRoom(): boolean {
    if (this.#tracker.deploys.isUnderway) return false;
    const { window } = this.#options;
    if (this.#busyMessages < Math.min(window, FEWEST_MESSAGES)) return true;
    return this.items.busy < window && this.#busyBytes < WINDOW_BYTES;
  }

  /** Sends on the first output. `message` must have a `_msgid` of its own. */
  send(message: Message, items: number, bytes: number, types: TypeMap | undefined): Ticket {
    const { send, needsAck, parent } = this.#options;
    const ticket = new Ticket(this, items, bytes, needsAck);
    this.items.processed += items;
    ticket.types = types;
    ticket.stamp(message);
    if (parent) {
      if (needsAck) parent.expectAcks(1);
      ticket.descendFrom(parent, false);
    }
    this.#hasSent = true;
    send(message);
    ticket.refresh();
    // With no wire attached, nothing has changed its state.
    if (ticket.isFinished) ticket.forget();
    return ticket;
  }

  room(signal: AbortSignal): Promise<void> {
    return this.#until(() => this.hasRoom, signal);
  }

  /** Waits until no node is working on a message. */
  quiet(signal: AbortSignal): Promise<void> {
    return this.#until(() => this.#busyMessages === 0, signal);
  }

  /** Waits for quiet, and until the gatherers that have a timer have let go. */
  async settled(signal: AbortSignal): Promise<void> {
    await this.quiet(signal);
    // One gatherer can hand on to the next.
    for (let before: unknown; before !== this.#changes;) {
      before = this.#changes;
      const timerMs = Math.max(0, ...this.holders().map(({ expectedWaitMs }) => expectedWaitMs));
      if (timerMs === 0) return;
      const deadline = Date.now() + 2 * timerMs;
      await this.#until(() => this.#busyMessages === 0 && (this.items.held === 0 || Date.now() > deadline), signal);
    }
  }

  /** The gatherers that hold messages of this outlet. */
  holders(): Station[] {
    return [...new Set(this.tickets.list().flatMap((ticket) => ticket.holders()))];
  }

  /** `isComplete` is false when the run has ended early, so that its parent is not acknowledged. */
  close(isComplete = true): void {
    this.#stalls.stop();
    clearImmediate(this.#wakeUp);
    const { parent, needsAck } = this.#options;
    // The messages sent stand in for the parent from here on.
    if (parent && needsAck && this.#hasSent && isComplete) parent.acknowledge();
    if (!parent) for (const ticket of this.tickets.list()) ticket.forget();
    this.#tracker.remove(this);
  }

  changed(ticket: Ticket, previous: TicketState): void {
    this.#changes++;
    this.items[previous] -= ticket.items;
    this.items[ticket.state] += ticket.items;
    const change = Number(ticket.state === "busy") - Number(previous === "busy");
    this.#busyMessages += change;
    this.#busyBytes += change * ticket.bytes;
    if (ticket.isFinished) this.tickets.delete(ticket);
    else this.tickets.add(ticket);
    if (ticket.isLost && (ticket.state === "failed" || previous === "failed")) {
      this.lost += ticket.state === "failed" ? ticket.items : -ticket.items;
    }
    if (ticket.isLost || ticket.state === "abandoned") this.problem ??= ticket.problem;
    if (change <= 0) this.wake();
  }

  countErrors(items: number): void {
    this.errors += items;
  }

  noteProgress(): void {
    this.#stalls.hasProgressed = true;
  }

  /** A turn later: a node may finish a message just before it, or a Catch node, sends it on. */
  wake(): void {
    if (this.#waiters.size === 0) return;
    this.#wakeUp ??= setImmediate(() => {
      this.#wakeUp = undefined;
      for (const check of this.#waiters) check();
    });
  }

  #until(isMet: () => boolean, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return Promise.reject(signal.reason);
    if (isMet()) return Promise.resolve();
    return new Promise((resolve, reject) => {
      const check = (): void => {
        if (!signal.aborted && !isMet()) return;
        this.#waiters.delete(check);
        signal.removeEventListener("abort", check);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiters.add(check);
      signal.addEventListener("abort", check);
    });
  }
}
