import { defineNode } from "../editor/define-node";
import { sourceControl } from "../editor/operations/source";
import { itemsView } from "../editor/preview/items-view";
import { previewControl } from "../editor/preview/panel";
import { localText } from "../editor/texts";
import type { ItemsPreview } from "../runtime/admin/protocol";
import { actionsCheck, actionsControl, optionalTable, samplesFor } from "./editor/actions";
import { transactFields } from "./fields";

export default defineNode({
  name: "transact",
  fields: transactFields,
  inputs: 1,
  outputs: 1,
  label: ({ actionsFrom, actions }, text) =>
    actionsFrom === "dialog" && actions.length > 0 ? text("label", { count: actions.length }) : text("paletteLabel"),
  checks: {
    table: optionalTable,
    actions: actionsCheck,
    token: (text) => (text ? localText("transact", "token.fixed") : undefined),
  },
  controls: {
    source: sourceControl(({ actionsFrom }) => actionsFrom === "message"),
    actions: actionsControl,
    preview: previewControl<ItemsPreview>({
      route: "transact/preview",
      samples: samplesFor,
      render: (preview) => [itemsView(preview)],
    }),
  },
});
