import { DynamoError } from "./errors";
import { LIMITS } from "./limits";
import { Queue } from "./queue";

/** Lets a fixed number of tasks run at once. The others wait their turn, in a queue with a bound. */
export class Slots {
  #free: number;
  readonly #waiting = new Queue<{ resolve(): void; reject(reason: unknown): void }>();

  constructor(count: number) {
    this.#free = count;
  }

  async run<T>(task: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await this.#turn();
    try {
      return await task();
    } finally {
      const next = this.#waiting.shift();
      if (next) next.resolve();
      else this.#free++;
    }
  }

  rejectWaiting(reason: unknown): void {
    while (this.#waiting.size > 0) this.#waiting.shift()?.reject(reason);
  }

  #turn(): Promise<void> {
    if (this.#waiting.size >= LIMITS.waitingInputs) throw queueFull(`${LIMITS.waitingInputs} messages`);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }
}

export function queueFull(backlog: string): DynamoError {
  return new DynamoError(
    "QUEUE_FULL",
    `${backlog} are already waiting, so this message was refused. Send messages more slowly, or gather them into arrays.`,
  );
}
