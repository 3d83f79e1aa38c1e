import type { Flow } from "../../node-red/embed";
import type { ShapeName } from "../data/shapes";
import type { Feed } from "../worker/feed";

export interface Side {
  /** Without the tab, the connection and the sinks. It starts at the node "in". */
  nodes: Flow;
  /** The form of the items that it delivers; plain by default. */
  delivers?: "plain" | "typed";
}

export interface Target {
  /** The least that the peer's cost, divided by the pack's, may be. */
  ratio: number;
  label: string;
}

export interface Peer extends Side {
  title: string;
  target?: Target;
}

/** One piece of work, as the pack does it and as its peers do. */
export interface Row {
  name: string;
  title: string;
  metric: "cpu" | "elapsed" | "latency";
  feed: Feed;
  count(shape: ShapeName): number;
  latencyMs?: number;
  /** The items must arrive in the table. */
  writes?: boolean;
  pack: Side;
  peers: Peer[];
}

export const times = (ratio: number): Target => ({ ratio, label: `${ratio}×` });
