import { defineNode } from "../editor/define-node";
import { isDynamic } from "../editor/settings";
import { localText, t } from "../editor/texts";
import { positionControl } from "./editor/position";
import { streamInFields } from "./fields";
import { parseStartTime } from "./start-time";
import { parseStreamTable } from "./stream-table";

export default defineNode({
  name: "stream-in",
  fields: streamInFields,
  inputs: 0,
  outputs: 1,
  checks: {
    table: (text) => (text ? void parseStreamTable(text) : t("problems.noTable")),
    tableType: (source) =>
      isDynamic(source) && source !== "env" ? localText("stream-in", "problems.needsMessage") : undefined,
    startTime: (text, { start }) => (start === "time" ? void parseStartTime(text) : undefined),
    remove: (_text, { insert, modify, remove, ttlDeletes }) =>
      insert || modify || remove || ttlDeletes === "only" ? undefined : localText("stream-in", "problems.noEvents"),
  },
  controls: { position: positionControl },
});
