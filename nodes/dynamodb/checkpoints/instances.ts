import type { Lease } from "./lease";
import type { Entry } from "./storage";
import type { CheckpointStore } from "./store";

const PREFIX = "instance/";

/** The live instances that share a store. Each shows that it is there by holding a lease on an entry of its own. */
export class Instances {
  /** Their owner names, this one's included, in the same order on every instance. */
  names: string[];
  readonly #store: CheckpointStore;
  #presence: Lease<unknown> | undefined;

  constructor(store: CheckpointStore) {
    this.#store = store;
    this.names = [store.owner];
  }

  /** How many of `total` pieces of work this instance should hold at most. */
  shareOf(total: number): number {
    return Math.ceil(total / this.names.length);
  }

  /** `entries` are from the store's latest `list`. */
  async update(entries: Entry[]): Promise<void> {
    const store = this.#store;
    if (!store.isShared) return;
    if (!this.#presence?.isHeld) this.#presence = await store.acquire(await store.create(PREFIX + store.owner, {}));
    const peers = entries.filter(({ id }) => id.startsWith(PREFIX) && id !== PREFIX + store.owner);
    const live = peers.filter((peer) => !store.isFree(peer));
    this.names = [store.owner, ...live.map(({ id }) => id.slice(PREFIX.length))].sort();
    for (const peer of peers) if (!live.includes(peer)) await store.remove(peer.id);
  }

  async leave(): Promise<void> {
    const presence = this.#presence;
    this.#presence = undefined;
    if (!presence) return;
    await presence.release();
    await this.#store.remove(presence.id);
  }
}
