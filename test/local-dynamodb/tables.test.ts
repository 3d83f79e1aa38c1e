import assert from "node:assert/strict";
import { key, puts, TABLE, TableName, useLocalDynamo } from "./fixture";

describe("local DynamoDB: tables", () => {
  const local = useLocalDynamo();
  const IndexName = "by-colour";
  const table = async (name = TableName) => (await local.client.describeTable({ TableName: name })).Table!;
  const put = (id: string, colour?: any) => local.client.putItem({ TableName, Item: { ...key(id), colour } });
  const indexed = async () => (await local.client.scan({ TableName, IndexName })).Items!.map(({ id }) => id.S).sort();
  const addIndex = (names = ["colour"]) =>
    local.client.updateTable({
      TableName,
      AttributeDefinitions: names.map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
      GlobalSecondaryIndexUpdates: [
        {
          Create: {
            IndexName,
            KeySchema: names.map((AttributeName) => ({ AttributeName, KeyType: "HASH" })),
            Projection: { ProjectionType: "KEYS_ONLY" },
          },
        },
      ],
    });

  it("adds an index with the existing items, and removes it without a trace", async () => {
    const before = await table();
    await put("a", { S: "red" });
    await put("b");
    assert.equal((await addIndex()).TableDescription!.GlobalSecondaryIndexes![0].IndexStatus, "CREATING");
    await put("c", { S: "blue" });
    assert.deepEqual(await indexed(), ["a", "c"]);
    await assert.rejects(local.client.scan({ TableName, IndexName, ConsistentRead: true }), /Consistent reads/);

    await local.client.updateTable({ TableName, GlobalSecondaryIndexUpdates: [{ Delete: { IndexName } }] });
    assert.deepEqual(await table(), before);
    await put("a");
    await addIndex();
    assert.deepEqual(await indexed(), ["c"]);
  });

  it("keeps settings over a change of capacity", async () => {
    const StreamSpecification = { StreamEnabled: true, StreamViewType: "KEYS_ONLY" as const };
    const other = { TableName: "other" };
    const Tags = [{ Key: "team", Value: "data" }];
    await local.client.createTable({ ...TABLE, ...other, StreamSpecification, DeletionProtectionEnabled: true, Tags });
    const ProvisionedThroughput = { ReadCapacityUnits: 5, WriteCapacityUnits: 7 };
    await local.client.updateTable({ ...other, BillingMode: "PROVISIONED", ProvisionedThroughput });
    const changed = await table("other");
    assert.equal(changed.TableStatus, "ACTIVE");
    assert.equal(changed.ProvisionedThroughput!.WriteCapacityUnits, 7);
    assert.deepEqual(changed.StreamSpecification, StreamSpecification);
    assert.deepEqual((await local.client.listTagsOfResource({ ResourceArn: changed.TableArn })).Tags, Tags);
    await assert.rejects(local.client.deleteTable(other), /protected/);
  });

  it("starts a re-created table afresh, under a new id", async () => {
    const { TableId } = await table();
    const timeToLive = async () => (await local.client.describeTimeToLive({ TableName })).TimeToLiveDescription;
    await put("a");
    await local.client.updateTimeToLive({ TableName, TimeToLiveSpecification: { Enabled: true, AttributeName: "t" } });
    assert.deepEqual(await timeToLive(), { TimeToLiveStatus: "ENABLED", AttributeName: "t" });
    await assert.rejects(local.client.createTable(TABLE), { name: "ResourceInUseException" });
    await local.db.call("DeleteTable", { TableName });
    await local.db.call("CreateTable", TABLE);
    assert.notEqual((await table()).TableId, TableId);
    assert.equal((await local.client.scan({ TableName })).Count, 0);
    assert.deepEqual(await timeToLive(), { TimeToLiveStatus: "DISABLED" });
  });

  it("takes an ARN for a table's name", async () => {
    const arn = (await table()).TableArn!;
    await local.client.batchWriteItem({ RequestItems: { [arn]: puts(1) } });
    const { Responses } = await local.client.batchGetItem({ RequestItems: { [arn]: { Keys: [key(0)] } } });
    assert.deepEqual(Responses, { [arn]: [key(0)] });
    assert.equal((await table(arn)).TableName, TableName);
    await assert.rejects(table(arn.replace("us-east-1", "eu-west-1")), { name: "ResourceNotFoundException" });
  });

  it("says what it does not support", async () => {
    const refusal = { name: "ValidationException", message: /sandbox does not support/ };
    await assert.rejects(local.client.executeStatement({ Statement: "SELECT * FROM things" }), refusal);
    await assert.rejects(local.client.updateTable({ TableName, SSESpecification: { Enabled: true } }), refusal);
    await assert.rejects(local.client.scan({ TableName, Segment: 0, TotalSegments: 4097 }), refusal);
    await assert.rejects(addIndex(["colour", "size"]), refusal);
    await put("a", { N: "1" });
    await assert.rejects(addIndex(), refusal);
  });
});
