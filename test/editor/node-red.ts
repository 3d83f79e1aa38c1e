import { fork } from "node:child_process";
import { once } from "node:events";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Flow } from "../../tools/node-red/embed";
import { scratchFolder, stagePack } from "../../tools/node-red/stage";

export type EditorServer = Awaited<ReturnType<typeof startNodeRed>>;

/** A Node-RED with the pack and its editor, in a process of its own. */
export async function startNodeRed(options: { isGuarded?: boolean; environment?: Record<string, string> } = {}) {
  const userDir = await scratchFolder("editor");
  await stagePack(userDir, { editor: true });
  const child = fork(join(__dirname, "node-red-process.ts"), [userDir, JSON.stringify(options)], {
    execArgv: ["--require", "tsx/cjs"],
  });
  const exited = once(child, "exit");
  const reply = () =>
    Promise.race([once(child, "message"), exited.then(() => Promise.reject(new Error("Node-RED has ended.")))]);
  const [url] = await reply();
  return {
    url: url as string,
    async deploy(flow: Flow) {
      child.send(flow);
      await reply();
    },
    async stop() {
      child.disconnect();
      await exited;
      await rm(userDir, { recursive: true, force: true });
    },
  };
}
