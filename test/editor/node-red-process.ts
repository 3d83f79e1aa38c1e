import { isolateFromAws } from "../../tools/loopback";
import { embedNodeRed } from "../../tools/node-red/embed";

/** Runs as a child process, since Node-RED starts only once in each. It ends with its parent. */
async function serve([userDir, options]: string[]) {
  const { settings, environment } = JSON.parse(options!);
  isolateFromAws();
  Object.assign(process.env, environment);
  const { url, deploy } = await embedNodeRed({ userDir: userDir!, settings, onLog: () => undefined });
  process.on("message", (flow: any) => void deploy(flow).then(() => process.send!("deployed")));
  process.on("disconnect", () => process.exit());
  process.send!(url);
}

void serve(process.argv.slice(2));
