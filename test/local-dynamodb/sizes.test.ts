import assert from "node:assert/strict";
import { startLocalDynamo } from "../../tools/local-dynamodb/server";
import { createTable } from "../support/tables";

describe("Local DynamoDB: sizes", () => {
  it("counts the items and bytes of a table and of a sparse index, when asked to", async () => {
    const db = await startLocalDynamo({ reportsSizes: true });
    try {
      const items = [{ id: { S: "a" } }, { id: { S: "b" }, team: { S: "x" } }];
      await createTable(db, "people", { global: { teams: "team" }, items });
      const { Table } = await db.call<any>("DescribeTable", { TableName: "people" });
      const [index] = Table.GlobalSecondaryIndexes;
      assert.deepEqual([Table.ItemCount, Table.TableSizeBytes, index.ItemCount, index.IndexSizeBytes], [2, 11, 1, 8]);
    } finally {
      await db.close();
    }
  });
});
