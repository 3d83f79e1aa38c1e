import { defineNode } from "../editor/define-node";
import { adviceControl } from "../editor/reader/advice";
import { readPreviewControl } from "../editor/reader/preview";
import { scanFields } from "../runtime/reader/fields";

export default defineNode({
  name: "scan",
  fields: scanFields,
  inputs: 1,
  outputs: 2,
  controls: { advice: adviceControl("Scan"), preview: readPreviewControl("scan/preview") },
});
