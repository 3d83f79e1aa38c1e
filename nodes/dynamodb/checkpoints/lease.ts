import { DynamoError, quote } from "../errors";
import { createAborter } from "../waiting";
import type { Entry, Storage } from "./storage";

const RENEWALS_PER_LEASE = 4;
// The owner stops before anyone else may start, even if its clock runs a little slow.
const TRUSTED_SHARE = 0.8;

/** The sole right to write one entry. In a shared storage it renews itself until it is released or lost. */
export class Lease<Value> {
  readonly #storage: Storage;
  readonly #aborter = createAborter();
  #entry: Entry<Value>;
  #trustedUntil = Infinity;
  #lastWrite: Promise<unknown> = Promise.resolve();
  #renewal: NodeJS.Timeout | undefined;
  #expiry: NodeJS.Timeout | undefined;

  /** `askedAt` is the `performance.now()` from before the write that took the lease. */
  constructor(storage: Storage, entry: Entry<Value>, askedAt: number) {
    this.#storage = storage;
    this.#entry = entry;
    this.#extend(askedAt);
  }

  get id(): string {
    return this.#entry.id;
  }

  /** As last saved. */
  get value(): Value {
    return this.#entry.value;
  }

  /** Aborted with LEASE_LOST once the lease is lost or released. */
  get signal(): AbortSignal {
    return this.#aborter.signal;
  }

  /** Reads the clock, so it is right even in a process that has just woken and whose timers have not fired yet. */
  get isHeld(): boolean {
    if (this.#trustedUntil !== Infinity && performance.now() > this.#trustedUntil) this.#end();
    return !this.signal.aborted;
  }

  /** Saves are applied in the order of the calls. Rejects with LEASE_LOST if the entry was taken over or removed. */
  save(value: Value): Promise<void> {
    return this.#write(() => ({ value }));
  }

  renew(): Promise<void> {
    return this.#write(() => ({}));
  }

  /** Saves a last value, if given, and lets another take the entry at once. Does nothing once the lease is lost. */
  async release(value?: Value): Promise<void> {
    try {
      await this.#write(() => ({ value: value ?? this.value, owner: undefined, leaseMs: undefined }));
    } catch (error) {
      if (error !== this.signal.reason) throw error;
    } finally {
      this.#end();
    }
  }

  #write(changes: () => Partial<Entry<Value>>): Promise<void> {
    const write = this.#lastWrite.then(async () => {
      this.signal.throwIfAborted();
      const askedAt = performance.now();
      // A write that fails may have been applied, so its revision is used up either way.
      const previous = (this.#entry = { ...this.#entry, revision: this.#entry.revision + 1 });
      const next = { ...previous, ...changes() };
      if (!(await this.#storage.put(next, previous))) {
        this.#end();
        throw this.signal.reason;
      }
      this.#entry = next;
      if (next.owner) this.#extend(askedAt);
      else this.#end();
    });
    this.#lastWrite = write.catch(() => {});
    return write;
  }

  #extend(askedAt: number): void {
    if (!this.#storage.isShared || this.signal.aborted) return;
    const leaseMs = this.#entry.leaseMs ?? 0;
    this.#stopTimers();
    this.#trustedUntil = askedAt + TRUSTED_SHARE * leaseMs;
    this.#expiry = setTimeout(() => this.#end(), this.#trustedUntil - performance.now()).unref();
    // A renewal that fails is tried again; if none succeeds, the expiry reports it.
    this.#renewal = setInterval(() => void this.renew().catch(() => {}), leaseMs / RENEWALS_PER_LEASE).unref();
  }

  #end(): void {
    this.#stopTimers();
    this.#aborter.abort(
      new DynamoError(
        "LEASE_LOST",
        `${quote(this.id)} in ${this.#storage.place} is no longer this node's: it was taken over, reset, or not renewed in time.`,
      ),
    );
  }

  #stopTimers(): void {
    clearInterval(this.#renewal);
    clearTimeout(this.#expiry);
  }
}
