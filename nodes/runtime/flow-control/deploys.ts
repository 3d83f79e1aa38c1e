import type { Red } from "../red";

/** Knows when Node-RED is replacing nodes. It listens from the start, since a run can begin in mid-deploy. */
export class Deploys {
  /** A message sent now could find no one at the end of its wire. */
  isUnderway = false;
  /** Rises whenever the flows may have changed. */
  count = 0;
  readonly #RED: Red;
  #disabledIds: string[] | undefined;

  constructor(RED: Red, onChange: () => void) {
    const note = (isUnderway: boolean): void => {
      this.isUnderway = isUnderway;
      this.count++;
      this.#disabledIds = undefined;
      onChange();
    };
    this.#RED = RED;
    RED.events.on("flows:stopping", () => note(true));
    RED.events.on("flows:starting", () => note(true));
    RED.events.on("flows:started", () => note(false));
    // Flows with an unknown node type never start, though the nodes that were not changed run on.
    RED.events.on("runtime-event", ({ id, payload }) => {
      if (id === "runtime-state" && payload?.error) note(false);
    });
  }

  /** Inside a subflow, a running node's id ends with the id in the definition. */
  isDisabled(id: string): boolean {
    if (!this.#disabledIds) {
      const ids: string[] = (this.#disabledIds = []);
      this.#RED.nodes.eachNode((config) => {
        if (config.d === true) ids.push(config.id);
      });
    }
    return this.#disabledIds.some((disabled) => id === disabled || id.endsWith(`-${disabled}`));
  }
}
