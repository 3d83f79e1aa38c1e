import { defineNode } from "../editor/define-node";
import { notice } from "../editor/dom";
import { sourceControl, sourceSample } from "../editor/operations/source";
import { jsonView } from "../editor/preview/items-view";
import { previewControl } from "../editor/preview/panel";
import { type Settings, tableLabel } from "../editor/settings";
import { tableChecks } from "./editor/checks";
import {
  indexesControl,
  keepableControl,
  keyAttributeControl,
  removalsControl,
  tableNameControl,
  ttlAttributeControl,
} from "./editor/controls";
import { tableNodeFields } from "./fields";

const usesSource = ({ definitionFrom }: Settings): boolean => definitionFrom === "message";

export default defineNode({
  name: "table",
  fields: tableNodeFields,
  inputs: 1,
  outputs: 1,
  label: (settings, text) =>
    settings.table || settings.operation === "list"
      ? text(`labels.${settings.operation}`, { table: tableLabel(settings) })
      : text("paletteLabel"),
  checks: tableChecks,
  controls: {
    table: tableNameControl,
    source: sourceControl(usesSource),
    partitionKey: keyAttributeControl,
    sortKey: keyAttributeControl,
    indexes: indexesControl,
    removeIndexes: removalsControl,
    billing: keepableControl,
    stream: keepableControl,
    ttl: keepableControl,
    ttlAttribute: ttlAttributeControl,
    deletionProtection: keepableControl,
    preview: previewControl<object[]>({
      route: "table/preview",
      samples: sourceSample(usesSource),
      render: (requests, form) => [
        requests.length > 0 ? jsonView(requests) : notice("good", form.text("preview.none")),
      ],
    }),
  },
});
