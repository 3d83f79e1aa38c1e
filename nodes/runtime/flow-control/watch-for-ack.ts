import type { Red, RedNode } from "../red";
import { hasAckDownstream } from "./flow-graph";
import { trackerFor } from "./tracker";

/** The answer can change without this node being redeployed, so it is worked out again after every deploy. */
export function watchForAck(RED: Red, node: RedNode): () => boolean {
  const { deploys } = trackerFor(RED);
  let answer: { deploy: number; hasAck: boolean } | undefined;
  return () => {
    if (answer?.deploy !== deploys.count) answer = { deploy: deploys.count, hasAck: hasAckDownstream(RED, node) };
    return answer.hasAck;
  };
}
