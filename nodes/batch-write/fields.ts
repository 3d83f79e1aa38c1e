import { choice, integer, itemFields, tableFields, text } from "../runtime/fields";

export const batchWriteFields = {
  ...tableFields,
  operation: choice("put", "delete", "changes"),
  ...itemFields,
  /** Batches in flight. */
  concurrency: integer(1, 256, 20),
  capacity: text(),
};
