import { choice, flag, integer, rows, STRING, tableFields, text } from "../runtime/fields";
import { sourceFields } from "../runtime/operation-fields";

export interface IndexRow {
  name: string;
  /** "global" (the default) or "local". */
  scope?: string;
  partitionKey?: string;
  partitionType?: string;
  sortKey?: string;
  sortType?: string;
  /** "ALL" (the default), "KEYS_ONLY" or "INCLUDE". */
  projection?: string;
  /** Names, separated by commas. */
  include?: string;
  readUnits?: string;
  writeUnits?: string;
}

const units = integer(1, 100_000_000);

/** What a table should be like. "keep" leaves a table as it is, and gives a new one DynamoDB's default. */
export const definitionFields = {
  partitionKey: text(),
  partitionType: choice("S", "N", "B"),
  sortKey: text(),
  sortType: choice("S", "N", "B"),
  /** On update: the global indexes to add. */
  indexes: rows<IndexRow>(
    {
      name: STRING,
      scope: STRING,
      partitionKey: STRING,
      partitionType: STRING,
      sortKey: STRING,
      sortType: STRING,
      projection: STRING,
      include: STRING,
      readUnits: STRING,
      writeUnits: STRING,
    },
    ["name"],
  ),
  /** Names, separated by commas. */
  removeIndexes: text(),
  billing: choice("keep", "on-demand", "provisioned"),
  readUnits: units,
  writeUnits: units,
  stream: choice("keep", "off", "NEW_AND_OLD_IMAGES", "NEW_IMAGE", "OLD_IMAGE", "KEYS_ONLY"),
  ttl: choice("keep", "on", "off"),
  ttlAttribute: text(),
  deletionProtection: choice("keep", "on", "off"),
};

export const tableNodeFields = {
  ...tableFields,
  operation: choice("describe", "list", "create", "update", "delete"),
  definitionFrom: choice("dialog", "message"),
  /** Where a message holds its definition. */
  ...sourceFields,
  ...definitionFields,
  /** Create succeeds if a table with the same keys is there. */
  acceptExisting: flag(),
  /** Describe and delete give null for a table that is not there. */
  acceptMissing: flag(),
  /** The table's name once more. "*" stands for any characters. */
  confirmDelete: text(),
  /** Seconds. Blank: as long as it takes. */
  timeout: integer(1, 604_800),
  target: text("payload"),
};
