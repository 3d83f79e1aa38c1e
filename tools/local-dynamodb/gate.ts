/** A readers-writer lock that serves callers in order of arrival. Transactions and table changes run alone. */
export class Gate {
  private lastExclusive: Promise<unknown> = Promise.resolve();
  private readonly sharing = new Set<Promise<unknown>>();

  shared<T>(work: () => Promise<T>): Promise<T> {
    const result = this.lastExclusive.then(work);
    const leave = (): boolean => this.sharing.delete(result);
    this.sharing.add(result);
    result.then(leave, leave);
    return result;
  }

  exclusive<T>(work: () => Promise<T>): Promise<T> {
    const result = Promise.allSettled([this.lastExclusive, ...this.sharing]).then(work);
    this.lastExclusive = result.then(ignore, ignore);
    return result;
  }
}

function ignore(): void {}
