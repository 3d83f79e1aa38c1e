import { defineNode } from "../editor/define-node";
import { PAYLOAD } from "../editor/preview/panel";
import { adviceControl } from "../editor/reader/advice";
import { readPreviewControl } from "../editor/reader/preview";
import { asText } from "../editor/settings";
import { queryFields } from "../runtime/reader/fields";

export default defineNode({
  name: "query",
  fields: queryFields,
  inputs: 1,
  outputs: 2,
  controls: {
    advice: adviceControl("Query"),
    preview: readPreviewControl("query/preview", ({ settings }) =>
      asText(settings.keyCondition).trim() ? [] : [{ ...PAYLOAD, type: "str" }],
    ),
  },
});
