import { isolateFromAws } from "../../tools/loopback";
import { embedNodeRed } from "../../tools/node-red/embed";

/** Anyone may look, and the token "editor" may edit. */
const adminAuth = {
  type: "credentials",
  users: [],
  default: { permissions: "read" },
  tokens: (token: string) => Promise.resolve(token === "editor" ? { username: "editor", permissions: "*" } : null),
};

/** Runs as a child process, since Node-RED starts only once in each. It ends with its parent. */
async function serve([userDir, options]: string[]) {
  const { isGuarded, environment } = JSON.parse(options!);
  isolateFromAws();
  Object.assign(process.env, environment);
  const nodeRed = await embedNodeRed({
    userDir: userDir!,
    settings: isGuarded && { adminAuth },
    onLog: () => undefined,
  });
  process.on("message", (flow: any) => void nodeRed.deploy(flow).then(() => process.send!("deployed")));
  process.on("disconnect", () => process.exit());
  process.send!(nodeRed.url);
}

void serve(process.argv.slice(2));
