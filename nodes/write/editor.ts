import { defineNode } from "../editor/define-node";
import { notice } from "../editor/dom";
import { keyCheck, keyControl } from "../editor/operations/key";
import { sourceControl, sourceSample, usesSource } from "../editor/operations/source";
import { updateCheck, updateControl } from "../editor/operations/update-builder";
import { storedItemsView } from "../editor/preview/items-view";
import { previewControl } from "../editor/preview/panel";
import { tableLabel } from "../editor/settings";
import { localText } from "../editor/texts";
import { writeFields, type WritePreview } from "./fields";

export default defineNode({
  name: "write",
  fields: writeFields,
  inputs: 1,
  outputs: 2,
  label: (settings, text) =>
    settings.table ? text(`labels.${settings.operation}`, { table: tableLabel(settings) }) : text("paletteLabel"),
  checks: {
    key: keyCheck,
    update: updateCheck,
    exactlyOnce: (_text, { exactlyOnce, returnValues }) =>
      exactlyOnce && returnValues !== "none" ? localText("write", "exactlyOnce.noValues") : undefined,
  },
  controls: {
    key: keyControl,
    source: sourceControl(usesSource),
    update: updateControl,
    preview: previewControl<WritePreview>({
      route: "write/preview",
      samples: sourceSample(usesSource),
      render: (preview, form) => [
        preview.skipped.length > 0 &&
          notice("warning", form.text("preview.skipped", { names: preview.skipped.join(", ") })),
        !preview.isIdempotent && !form.settings.exactlyOnce && notice("info", form.text("preview.notRepeatable")),
        storedItemsView(preview),
      ],
    }),
  },
});
