import { defineNode } from "../editor/define-node";
import { notice } from "../editor/dom";
import { keyCheck, keyControl } from "../editor/operations/key";
import { sourceControl, sourceSample, usesSource } from "../editor/operations/source";
import { itemsView } from "../editor/preview/items-view";
import { previewControl } from "../editor/preview/panel";
import { tableLabel } from "../editor/settings";
import { getFields, type GetPreview } from "./fields";

export default defineNode({
  name: "get",
  fields: getFields,
  inputs: 1,
  outputs: 1,
  label: (settings, text) => (settings.table ? text("label", { table: tableLabel(settings) }) : text("paletteLabel")),
  checks: { key: keyCheck },
  controls: {
    key: keyControl,
    source: sourceControl(usesSource),
    preview: previewControl<GetPreview>({
      route: "get/preview",
      samples: sourceSample(usesSource),
      render(preview, form) {
        const counts = { found: preview.items.length, count: preview.asked };
        if (counts.found === 0) return [notice("info", form.text("preview.none", counts))];
        return [notice("good", form.text("preview.found", counts)), itemsView(preview)];
      },
    }),
  },
});
