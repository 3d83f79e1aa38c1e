import type { Ticket } from "./ticket";

/** The unfinished tickets of one outlet. Each knows its place in the array, which makes this cheaper than a Set. */
export class OpenTickets {
  readonly #tickets: Ticket[] = [];

  /** A copy, so that tickets may finish while it is gone through. */
  list(): Ticket[] {
    return this.#tickets.slice();
  }

  add(ticket: Ticket): void {
    if (ticket.place < 0) ticket.place = this.#tickets.push(ticket) - 1;
  }

  delete(ticket: Ticket): void {
    if (ticket.place < 0) return;
    const last = this.#tickets.pop() as Ticket;
    if (last !== ticket) this.#tickets[(last.place = ticket.place)] = last;
    ticket.place = -1;
  }
}
