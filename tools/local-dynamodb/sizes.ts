import { getIndexActions, itemSize } from "dynalite/db";
import type { Engine } from "./engine";
import type { Json, TableDescription } from "./wire";

/** A DescribeTable reply with item counts and sizes, which dynalite leaves at 0. Reads the whole table. */
export async function withSizes(engine: Engine, reply: Json): Promise<Json> {
  const table = structuredClone(reply.Table) as TableDescription;
  const indexes = [...(table.GlobalSecondaryIndexes ?? []), ...(table.LocalSecondaryIndexes ?? [])];
  const own = Object.assign(table, { ItemCount: 0, TableSizeBytes: 0 });
  const counted = indexes.map((index) => Object.assign(index, { ItemCount: 0, IndexSizeBytes: 0 }));
  for await (const item of engine.items(table.TableName)) {
    own.ItemCount++;
    own.TableSizeBytes += itemSize(item);
    for (const index of counted) {
      for (const entry of getIndexActions([index], null, item, table).puts) {
        index.ItemCount++;
        index.IndexSizeBytes += itemSize(entry.item);
      }
    }
  }
  return { Table: table };
}
