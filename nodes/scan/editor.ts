import { defineNode } from "../editor/define-node";
import { adviceControl } from "../editor/reader/advice";
import { readPreviewControl } from "../editor/reader/preview";
import { t } from "../editor/texts";
import { scanFields } from "../runtime/reader/fields";
import { forgetControl } from "./editor/forget-button";

export default defineNode({
  name: "scan",
  fields: scanFields,
  inputs: 1,
  outputs: 2,
  checks: {
    resume(resume, { output, cursor }) {
      if (resume === "none") return undefined;
      if (output === "all" || output === "count") return t("problems.resumeOutput");
      return cursor.trim() ? t("problems.resumeCursor") : undefined;
    },
  },
  controls: { forget: forgetControl, advice: adviceControl("Scan"), preview: readPreviewControl("scan/preview") },
});
