import {
  attributesField,
  binaryField,
  choice,
  dynamic,
  flag,
  formatField,
  integer,
  rows,
  SOURCE,
  type Source,
  STRING,
  tableFields,
  text,
  typesField,
} from "../runtime/fields";
import { keyField, type KeyRow, missingValuesField, sourceFields } from "../runtime/operation-fields";

export const ACTION_OPERATIONS = ["put", "update", "delete", "check", "get"] as const;

/** An action in the dialog. Its settings mean what they do in Write and Get. */
export interface ActionRow {
  operation: string;
  /** Blank: the node's table. */
  table?: string;
  tableType?: Source | "";
  source?: string;
  sourceType?: Source | "";
  key?: KeyRow[];
  condition?: string;
  update?: string;
  projection?: string;
  expiry?: string;
  expiryType?: Source | "";
}

export const transactFields = {
  ...tableFields,
  actionsFrom: choice("dialog", "message"),
  actions: rows<ActionRow>(
    {
      operation: STRING,
      table: STRING,
      tableType: SOURCE,
      source: STRING,
      sourceType: SOURCE,
      key: keyField.schema,
      condition: STRING,
      update: STRING,
      projection: STRING,
      expiry: STRING,
      expiryType: SOURCE,
    },
    ["operation"],
  ),
  /** Where a message holds its actions. */
  ...sourceFields,
  attributes: attributesField,
  missingValues: missingValuesField,
  /** Blank: a new one for each message. */
  ...dynamic("token"),
  format: formatField,
  binary: binaryField,
  types: typesField,
  allowPartial: flag(),
  /** Where the items of gets go. */
  target: text("payload"),
  /** Transactions in flight. */
  concurrency: integer(1, 256, 20),
  capacity: text(),
};
