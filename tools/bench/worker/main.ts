import type { Profiler } from "node:inspector";
import { Session } from "node:inspector/promises";
import type { NodeConfig, RedNode } from "../../../nodes/runtime/red";
import { type EmbeddedNodeRed, embedNodeRed, type Flow, type LogEntry } from "../../node-red/embed";
import { serve } from "../child";
import type { ShapeName } from "../data/shapes";
import { type Feed, payloadsFor } from "./feed";
import { meter, type Usage } from "./meter";
import { type Outcome, Run, type RunOptions, type Sink } from "./run";

export interface Setup {
  flow: Flow;
  feed: Feed;
  shape: ShapeName;
}

export type Measurement = Usage & Outcome & { profile?: Profiler.Profile };

const ERROR_LEVEL = 20;
const SAMPLING_MICROSECONDS = 250;

let red: EmbeddedNodeRed;
let setup: Setup;
let payloads: unknown[] = [];
let payloadCount = 0;
let run: Run | undefined;
let deployments = 0;
let loggedError: string | undefined;
let onBackground: (() => void) | undefined;

function onLog({ level, msg, type = "Node-RED" }: LogEntry): void {
  if (level > ERROR_LEVEL) return;
  loggedError ??= `${type}: ${String(msg)}`;
  run?.fail(loggedError);
}

function SinkNode(this: RedNode, config: NodeConfig): void {
  red.RED.nodes.createNode(this, config);
  const sink = config.id as Sink;
  this.on("input", (message, _send, done) => {
    if (sink === "background") onBackground?.();
    run?.receive(sink, message);
    done();
  });
}

/** Under a new id each time, so that no checkpoint of an earlier run applies. */
function deployAfresh(): Promise<void> {
  const id = `in-${++deployments}`;
  return red.deploy(setup.flow.map((node) => (node.id === "in" ? { ...node, id } : node)));
}

function newRun(options: RunOptions): Run {
  const { feed, shape } = setup;
  const entry = red.RED.nodes.getNode("in");
  const send = (message: object): void => entry?.receive({ ...message });
  if (typeof feed === "string") return new Run(options, { payloads: feed === "trigger" ? [""] : [], atOnce: 1, send });
  if (payloadCount !== options.count) payloads = payloadsFor(feed, shape, (payloadCount = options.count));
  return new Run(options, { payloads, atOnce: feed.atOnce, send });
}

async function profiled(work: () => Promise<Usage>): Promise<Usage & { profile: Profiler.Profile }> {
  const session = new Session();
  session.connect();
  await session.post("Profiler.enable");
  await session.post("Profiler.setSamplingInterval", { interval: SAMPLING_MICROSECONDS });
  await session.post("Profiler.start");
  const usage = await work();
  const { profile } = await session.post("Profiler.stop");
  session.disconnect();
  return { ...usage, profile };
}

const methods = {
  async start(userDir: string): Promise<Usage & { url: string; idleBytes: number }> {
    const usage = await meter(async () => {
      red = await embedNodeRed({ userDir, onLog, settings: { functionGlobalContext: { require } } });
    });
    // Outside a node's module, the first argument names the module.
    const register = red.RED.nodes.registerType.bind(red.RED.nodes) as (...parts: unknown[]) => void;
    register("bench/sink", "sink", SinkNode);
    return { ...usage, url: red.url, idleBytes: process.memoryUsage.rss() };
  },

  /** A node called "bystander" is started once, and left running once its first message has come through. */
  async deploy(given: Setup): Promise<void> {
    setup = given;
    // Node-RED would wait for the missing type for ever.
    const types = red.RED.nodes as unknown as { getType(type: unknown): unknown };
    const unknown = setup.flow.find(({ type }) => type !== "tab" && !types.getType(type));
    if (unknown) throw new Error(`The node type ${String(unknown.type)} is not installed.`);
    if (setup.feed !== "deploy") await red.deploy(setup.flow);
    const bystander = red.RED.nodes.getNode("bystander");
    if (!bystander || loggedError) return;
    await new Promise<void>((resolve) => {
      onBackground = resolve;
      bystander.receive({});
    });
  },

  /** Makes the nodes forget what they know of the table, such as its size. */
  redeploy: (): Promise<void> => methods.deploy(setup),

  async run(options: RunOptions & { isProfiled?: boolean }): Promise<Measurement> {
    if (loggedError) throw new Error(loggedError);
    const current = (run = newRun(options));
    const isStartedByDeploy = setup.feed === "deploy";
    const work = (): Promise<Usage> =>
      meter(() => Promise.all([current.complete(), isStartedByDeploy && deployAfresh()]));
    // No run pays for the garbage of the one before.
    gc?.();
    const usage = await (options.isProfiled ? profiled(work) : work());
    if (isStartedByDeploy) await red.deploy([]);
    return { ...usage, ...current.outcome };
  },
};

export type WorkerApi = typeof methods;

serve(methods);
