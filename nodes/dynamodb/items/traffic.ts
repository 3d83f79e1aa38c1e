import type { Pacer } from "../capacity";

/** What governs all the requests of one node. */
export interface Traffic {
  /** The most requests in flight. */
  concurrency: number;
  pacer: Pacer | undefined;
  signal: AbortSignal;
  onTrouble: (isThrottled: boolean) => void;
}
