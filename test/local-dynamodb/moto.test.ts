import assert from "node:assert/strict";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { DUMMY_CREDENTIALS, REGION } from "../../tools/loopback";
import { describeWithMoto } from "../support/moto";
import { TABLE, TableName } from "./fixture";

describeWithMoto("moto", (moto) => {
  it("serves DynamoDB on the loopback address, and can be emptied", async () => {
    const client = new DynamoDB({ endpoint: moto.endpoint, region: REGION, credentials: DUMMY_CREDENTIALS });
    try {
      await client.createTable(TABLE);
      assert.deepEqual((await client.listTables({})).TableNames, [TableName]);
      await moto.reset();
      assert.deepEqual((await client.listTables({})).TableNames, []);
    } finally {
      client.destroy();
    }
  });
});
