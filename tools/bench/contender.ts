import type { Child } from "./child";
import type { ShapeName } from "./data/shapes";
import { wholeFlow } from "./rows/nodes";
import type { Row, Side } from "./rows/row";
import type { Expected, ServerApi, Tally } from "./server/main";
import type { Measurement, WorkerApi } from "./worker/main";
import type { RunOptions } from "./worker/run";
import type { Launcher } from "./workshop";

export type Work = Pick<Row, "feed" | "latencyMs" | "writes" | "pack">;
export type Result = Measurement & { server: Tally };

/** One side of a row: its flow in a Node-RED of its own, and a server of its own. Only the pack's side has the pack. */
export class Contender {
  readonly #work: Work;
  readonly #side: Side;
  readonly #server: Child<ServerApi>;
  readonly #worker: Child<WorkerApi>;

  private constructor(work: Work, side: Side, server: Child<ServerApi>, worker: Child<WorkerApi>) {
    this.#work = work;
    this.#side = side;
    this.#server = server;
    this.#worker = worker;
  }

  static async start(launcher: Launcher, work: Work, side: Side, shape: ShapeName, count: number): Promise<Contender> {
    const server = launcher.server();
    const [endpoint, { worker }] = await Promise.all([
      server.call("start", shape),
      launcher.nodeRed({ hasPack: side === work.pack }),
    ]);
    await server.call("replay", { count, latencyMs: 0, isVerifying: false });
    await worker.call("deploy", { flow: wholeFlow(side.nodes, endpoint), feed: work.feed, shape });
    return new Contender(work, side, server, worker);
  }

  redeploy(): Promise<void> {
    return this.#worker.call("redeploy");
  }

  expected(count: number): Promise<Expected> {
    return this.#server.call("expected", { count, isHotKey: this.#isHotKey });
  }

  /** An untimed run that compares every item delivered and written with the data. */
  async verify(count: number, expected: Expected): Promise<void> {
    const { digest, server } = await this.run({ count, isVerifying: true }, 0);
    if (digest !== expected[this.#side.delivers ?? "plain"])
      throw this.#fault("delivered items that differ from the data");
    if (this.#work.writes && server.storedDigest !== expected.stored) {
      throw this.#fault("wrote items that differ from the data");
    }
  }

  /** Checks the counts, unless the run is cut short or errors are expected. */
  async run(options: RunOptions & { isProfiled?: boolean }, latencyMs = this.#work.latencyMs ?? 0): Promise<Result> {
    const { count, isVerifying = false, forMs, expectsErrors } = options;
    await this.#server.call("replay", { count, latencyMs, isVerifying });
    const measurement = await this.#worker.call("run", options).catch((error: Error) => {
      throw this.#fault(`failed: ${error.message}`);
    });
    const server = await this.#server.call("tally");
    if (!forMs && !expectsErrors) {
      if (measurement.delivered !== count) throw this.#fault(`delivered ${measurement.delivered} of ${count} items`);
      const hasWrittenAll = this.#isHotKey ? server.written > 0 : server.written === count;
      if (this.#work.writes && !hasWrittenAll) throw this.#fault(`wrote ${server.written} of ${count} items`);
    }
    return { ...measurement, server };
  }

  get #isHotKey(): boolean {
    return typeof this.#work.feed === "object" && !!this.#work.feed.isHotKey;
  }

  #fault(what: string): Error {
    return new Error(`${this.#side === this.#work.pack ? "The pack" : "The peer"} ${what}`);
  }
}
