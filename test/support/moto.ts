import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { LOOPBACK } from "../../tools/loopback";

const START_TIMEOUT_MS = 60_000;
const NOT_FOUND = "moto_server was not found: install moto from conda-forge, and put it on PATH or in MOTO_SERVER";

export interface Moto {
  /** Serves both DynamoDB and Streams. */
  endpoint: string;
  /** Deletes every table. */
  reset(): Promise<void>;
  stop(): Promise<void>;
}

export function findMoto(): string | undefined {
  const { MOTO_SERVER, PATH = "" } = process.env;
  const candidates = MOTO_SERVER ? [MOTO_SERVER] : PATH.split(delimiter).map((folder) => join(folder, "moto_server"));
  return candidates.find(isExecutable);
}

export async function startMoto(): Promise<Moto> {
  const program = findMoto();
  if (!program) throw new Error(NOT_FOUND);
  // With port 0 the system picks a free one, and moto reports it in its log.
  const child = spawn(program, ["-H", LOOPBACK, "-p", "0"], { stdio: ["ignore", "ignore", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const timeout = setTimeout(kill, START_TIMEOUT_MS);
  const closed = once(child, "close").finally(() => process.off("exit", kill));

  const endpoint = await new Promise<string>((resolve, reject) => {
    let log = "";
    // This goes on reading after the start, or moto would block on a full pipe.
    child.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-4000);
      const port = /Running on http:\/\/[\d.]+:(\d+)\D/.exec(log)?.[1];
      if (port) resolve(`http://${LOOPBACK}:${port}`);
    });
    closed.then(() => reject(new Error(`moto_server did not start:\n${log}`)), reject);
  }).finally(() => clearTimeout(timeout));

  return {
    endpoint,
    async reset() {
      const response = await fetch(`${endpoint}/moto-api/reset`, { method: "POST" });
      const body = await response.text();
      if (!response.ok) throw new Error(`moto refused to reset: ${body}`);
    },
    async stop() {
      kill();
      await closed;
    },
  };
}

/**
 * A suite with a moto server of its own. `moto` is filled in before the first hook of `body` runs.
 * Without moto the suite is skipped, or fails if REQUIRE_TOOLS=1.
 */
export function describeWithMoto(title: string, body: (moto: Moto) => void): void {
  const moto = {} as Moto;
  if (!findMoto() && process.env.REQUIRE_TOOLS !== "1") {
    describe.skip(`${title} (skipped: ${NOT_FOUND})`, () => body(moto));
    return;
  }
  describe(title, () => {
    before("start moto", async function () {
      this.timeout(START_TIMEOUT_MS + 5000);
      Object.assign(moto, await startMoto());
    });
    body(moto);
    after("stop moto", () => moto.stop?.());
  });
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
