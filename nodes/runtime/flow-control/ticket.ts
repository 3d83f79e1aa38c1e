import { BusyMap } from "../../dynamodb/busy-map";
import type { TypeMap } from "../../dynamodb/values/shape";
import type { Message } from "../red";
import type { Station } from "./station";
import { Visits } from "./visits";

/**
 * - busy: a node is working on it, so it takes room in the window.
 * - held: it waits in a node that gathers messages. It takes no room, and is not processed.
 * - abandoned: a node has kept it past the stall timeout. It takes no room, and may still finish.
 * - failed: an error that no Catch node took, or a node dropped it while closing.
 * - processed: the only state that may move a checkpoint. The message can reappear, so wait a moment first.
 */
export type TicketState = "busy" | "held" | "abandoned" | "failed" | "processed";

export interface TicketOwner {
  /** The id of the node that sent the message. */
  readonly nodeId: string;
  changed(ticket: Ticket, previous: TicketState): void;
  /** A node has reported an error for this many items. */
  countErrors(items: number): void;
  /** Some node has finished with a message. */
  noteProgress(): void;
}

/** A function, since Node-RED clones messages deeply but keeps functions by reference. */
const TICKET = Symbol.for("aws-dynamodb.ticket");
type Stamped = { [TICKET]?: () => Ticket };

// A Function node that returns a new object loses the symbol but keeps _msgid; Split does the opposite.
const unfinishedById = new BusyMap<string, Ticket>();

export function ticketOf(message: Message): Ticket | undefined {
  return (message as Stamped)[TICKET]?.() ?? unfinishedById.get(message._msgid as string);
}

export function removeTicket(message: Message): void {
  delete (message as Stamped)[TICKET];
}

export function forgetTickets(): void {
  unfinishedById.clear();
}

/** Follows one message, and everything made of it, through the flow. */
export class Ticket {
  state: TicketState = "processed";
  /** Why it failed or was abandoned. */
  problem: string | undefined = undefined;
  isLost = false;
  /** For OpenTickets. */
  place = -1;
  /** For a message that has lost its `dynamodb` property on the way. */
  types: TypeMap | undefined = undefined;
  /** The number of items in the message, and their size on the wire. */
  readonly items: number;
  readonly bytes: number;
  /** A joined message has none: it reports through its members. */
  readonly #owner: TicketOwner | undefined;
  readonly visits = new Visits();
  #heldCopies = 0;
  /** Of those, the ones still on their way: the gatherer may be about to let go. */
  #arrivingCopies = 0;
  #isAbandoned = false;
  #hasFailed = false;
  /** Undefined unless an Ack node is downstream. Then it is not processed without its word. */
  #acksDue: number | undefined;
  /** The last id under which it can be found, and any earlier ones. */
  #id: string | undefined = undefined;
  #earlierIds: string[] | undefined = undefined;
  /** The tickets of the messages that this one was made of. */
  #parents: Ticket[] | undefined = undefined;
  #takesParentsRoom = true;
  #children: Set<Ticket> | undefined = undefined;
  #busyChildren: Set<Ticket> | undefined = undefined;
  readonly #handle = (): Ticket => this;

  constructor(owner: TicketOwner | undefined, items: number, bytes: number, needsAck: boolean) {
    this.#owner = owner;
    this.items = items;
    this.bytes = bytes;
    this.#acksDue = needsAck ? 1 : undefined;
  }

  get isFinished(): boolean {
    return this.state === "processed" || this.state === "failed";
  }

  get reader(): TicketOwner | undefined {
    return this.#owner ?? this.#parents?.[0]?.reader;
  }

  get hasParents(): boolean {
    return this.#parents !== undefined;
  }

  stamp(message: Message): void {
    (message as Stamped)[TICKET] = this.#handle;
    const id = message._msgid as string;
    if (this.#id === id) return;
    if (this.#id !== undefined) (this.#earlierIds ??= []).push(this.#id);
    this.#id = id;
    unfinishedById.set(id, this);
  }

  /** A node that feeds its own input gives its room back, like one that gathers: it would wait for itself. */
  #isHeldAt(station: Station): boolean {
    return station.gathers || station.node.id === this.#owner?.nodeId;
  }

  enter(station: Station): void {
    this.visits.add(station);
    if (this.#isHeldAt(station)) this.#heldCopies++;
    if (station.gathers) this.#arrivingCopies++;
    this.refresh();
  }

  arriveAtGatherer(): void {
    if (this.#arrivingCopies > 0) this.#arrivingCopies--;
    this.refresh();
  }

  /** False if the ticket was not there, as when a node calls `done` twice. */
  leave(station: Station): boolean {
    if (!this.visits.remove(station)) return false;
    if (this.#isHeldAt(station)) this.#heldCopies--;
    station.noteFinished(this.#isAbandoned);
    this.reader?.noteProgress();
    this.refresh();
    return true;
  }

  /** `isLost` says that no node has reported an error for it. */
  fail(problem: string, isLost = true): void {
    if (!this.#hasFailed) [this.problem, this.isLost] = [problem, isLost];
    this.#hasFailed = true;
    this.refresh();
  }

  /** The node has closed with the message in it. */
  loseAt(station: Station): void {
    for (const child of [...(this.#children ?? [])]) child.loseAt(station);
    if (this.visits.has(station)) this.fail(`${station.label} was redeployed while it held it`);
    while (this.leave(station));
  }

  abandon(problem: string): void {
    this.problem ??= problem;
    this.#isAbandoned = true;
    for (const child of this.#children ?? []) if (child.state === "busy") child.abandon(problem);
    this.refresh();
  }

  /** The message has become `count` more messages, each of which is to reach an Ack node. */
  expectAcks(count: number): void {
    if (this.#acksDue) this.#acksDue += count;
  }

  acknowledge(): void {
    if (!this.#acksDue || --this.#acksDue > 0) return this.refresh();
    this.reader?.noteProgress();
    for (const parent of this.#parents ?? []) parent.acknowledge();
    this.refresh();
  }

  /** Makes `parent` wait for this ticket. A joined message takes the room of its members; a nested reader's has its own. */
  descendFrom(parent: Ticket, takesRoom: boolean): void {
    (this.#parents ??= []).push(parent);
    this.#takesParentsRoom = takesRoom;
    if (takesRoom && parent.#acksDue !== undefined && this.#acksDue === undefined) {
      this.#acksDue = 1;
      this.refresh();
    }
    parent.#follow(this);
  }

  /** The nodes that keep it busy. Undefined stands for an Ack node that it has not reached. */
  blockers(): (Station | undefined)[] {
    const own = this.visits.stations.filter((station) => !this.#isHeldAt(station));
    const all = [
      ...own,
      ...[...(this.#children ?? [])].flatMap((child) => (child.state === "busy" ? child.blockers() : [])),
    ];
    return all.length > 0 ? all : [undefined];
  }

  /** The nodes that have gathered it. */
  holders(): Station[] {
    return [
      ...this.visits.stations.filter(({ gathers }) => gathers),
      ...[...(this.#children ?? [])].flatMap((child) => child.holders()),
    ];
  }

  /** Lets go of a ticket that nobody waits for any more. */
  forget(): void {
    if (this.#id !== undefined) this.#forgetId(this.#id);
    if (this.#earlierIds) for (const id of this.#earlierIds) this.#forgetId(id);
    this.#id = this.#earlierIds = undefined;
  }

  #forgetId(id: string): void {
    if (unfinishedById.get(id) === this) unfinishedById.delete(id);
  }

  refresh(): void {
    const previous = this.state;
    this.state = this.#currentState();
    if (this.state === previous) return;
    if (this.isFinished) this.forget();
    this.#owner?.changed(this, previous);
    // A parent is listed once for each of its parts that was joined.
    if (this.#parents) for (const parent of this.#parents) parent.#follow(this);
  }

  #follow(child: Ticket): void {
    const children = (this.#children ??= new Set());
    const busy = (this.#busyChildren ??= new Set());
    if (child.isFinished) children.delete(child);
    else children.add(child);
    if (child.state === "busy" && child.#takesParentsRoom) busy.add(child);
    else busy.delete(child);
    if (child.state === "failed") return this.fail(child.problem ?? "", child.isLost);
    if (child.state === "abandoned") {
      this.problem ??= child.problem;
      this.#isAbandoned = true;
    }
    this.refresh();
  }

  #currentState(): TicketState {
    // A node that has passed the message on need not report, once it is acknowledged. Other copies must still finish.
    const isExcused = this.#acksDue === 0 && !this.visits.hasUnforwarded;
    const isWorkedOn =
      (this.visits.copies > this.#heldCopies && !isExcused) || this.#arrivingCopies > 0 || !!this.#busyChildren?.size;
    const isHeld = this.#heldCopies > 0 || !!this.#children?.size;
    const isOpen = isWorkedOn || isHeld || (!!this.#acksDue && !this.#hasFailed);
    if (!isOpen) return this.#hasFailed ? "failed" : "processed";
    if (this.#isAbandoned) return "abandoned";
    return isHeld && !isWorkedOn ? "held" : "busy";
  }
}
