import type { Station } from "./station";

class Visit {
  readonly station: Station;
  next: Visit | undefined;
  copies = 0;
  /** How many of those the node has already passed on. */
  forwarded = 0;

  constructor(station: Station, next: Visit | undefined) {
    this.station = station;
    this.next = next;
  }
}

/** The nodes that have copies of one message. A Split can make thousands of copies, but they are at few nodes. */
export class Visits {
  copies = 0;
  #first: Visit | undefined = undefined;

  get stations(): Station[] {
    const stations: Station[] = [];
    for (let visit = this.#first; visit; visit = visit.next) stations.push(visit.station);
    return stations;
  }

  /** Whether some node has a copy that it has not passed on. */
  get hasUnforwarded(): boolean {
    for (let visit = this.#first; visit; visit = visit.next) if (visit.copies > visit.forwarded) return true;
    return false;
  }

  has(station: Station): boolean {
    return this.#at(station) !== undefined;
  }

  add(station: Station): void {
    (this.#at(station) ?? (this.#first = new Visit(station, this.#first))).copies++;
    this.copies++;
  }

  noteForwarded(station: Station): void {
    const visit = this.#at(station);
    if (visit && visit.forwarded < visit.copies) visit.forwarded++;
  }

  /** False if the node has no copy. */
  remove(station: Station): boolean {
    let previous: Visit | undefined;
    let visit = this.#first;
    for (; visit && visit.station !== station; visit = visit.next) previous = visit;
    if (!visit) return false;
    this.copies--;
    if (visit.forwarded > 0) visit.forwarded--;
    if (--visit.copies > 0) return true;
    if (previous) previous.next = visit.next;
    else this.#first = visit.next;
    return true;
  }

  #at(station: Station): Visit | undefined {
    let visit = this.#first;
    while (visit && visit.station !== station) visit = visit.next;
    return visit;
  }
}
