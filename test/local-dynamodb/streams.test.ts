import assert from "node:assert/strict";
import { key, puts, TableName, useLocalDynamo } from "./fixture";

describe("local DynamoDB: streams", () => {
  const local = useLocalDynamo();
  let StreamArn: string;

  async function enable(StreamViewType: any = "NEW_AND_OLD_IMAGES") {
    await local.client.updateTable({ TableName, StreamSpecification: { StreamEnabled: true, StreamViewType } });
    StreamArn = (await local.client.describeTable({ TableName })).Table!.LatestStreamArn!;
  }
  const disable = () => local.client.updateTable({ TableName, StreamSpecification: { StreamEnabled: false } });
  const put = (id: string | number, rest = {}) => local.client.putItem({ TableName, Item: { ...key(id), ...rest } });
  const list = async (input = {}) => (await local.streams.describeStream({ StreamArn, ...input })).StreamDescription!;
  const shardIds = async (input = {}) => (await list(input)).Shards!.map(({ ShardId }) => ShardId);
  async function iterator(ShardIteratorType: any = "TRIM_HORIZON", input: any = {}) {
    const ShardId = input.ShardId ?? (await shardIds())[0];
    return (await local.streams.getShardIterator({ StreamArn, ShardId, ShardIteratorType, ...input })).ShardIterator;
  }
  const read = (ShardIterator?: string, Limit?: number) => local.streams.getRecords({ ShardIterator, Limit });
  const records = async (type?: string, input?: object) => (await read(await iterator(type, input))).Records!;
  const ids = (found: any[]) => found.map((record) => record.dynamodb.Keys.id.S).join("");

  it("records every kind of write, and none that changes nothing", async () => {
    await enable();
    await put("a", { tags: { SS: ["x", "y"] }, n: { N: "1" } });
    await put("a", { n: { N: "1.0" }, tags: { SS: ["y", "x"] } });
    await local.client.updateItem({ TableName, Key: key("a"), UpdateExpression: "REMOVE tags" });
    await local.client.deleteItem({ TableName, Key: key("missing") });
    await local.client.batchWriteItem({ RequestItems: { [TableName]: [{ DeleteRequest: { Key: key("a") } }] } });
    const Put = { TableName, Item: key("b") };
    const ConditionCheck = { TableName, Key: key("c"), ConditionExpression: "attribute_exists(id)" };
    await assert.rejects(local.client.transactWriteItems({ TransactItems: [{ Put }, { ConditionCheck }] }));
    await local.client.transactWriteItems({ TransactItems: [{ Put }] });

    const found = await records();
    assert.equal(ids(found), "aaab");
    assert.equal(found.map(({ eventName }) => eventName).join(), "INSERT,MODIFY,REMOVE,INSERT");
    assert.deepEqual(found[2].dynamodb!.OldImage, { ...key("a"), n: { N: "1" } });
    assert.equal(found[2].dynamodb!.NewImage, undefined);
  });

  it("gives the images of each view type, under a new ARN each time", async () => {
    const views = { KEYS_ONLY: "", NEW_IMAGE: "NewImage", OLD_IMAGE: "OldImage" };
    await put("a");
    for (const [view, images] of Object.entries(views)) {
      await enable(view);
      await assert.rejects(enable(view), { name: "ValidationException" });
      await put("a", { view: { S: view } });
      await disable();
      const page = await read(await iterator());
      const members = Object.keys(page.Records![0].dynamodb!);
      assert.equal(members.filter((name) => name.endsWith("Image")).join(), images);
      assert.equal(page.NextShardIterator, undefined);
      assert.equal((await list()).StreamStatus, "DISABLED");
    }
    const first = await local.streams.listStreams({ TableName, Limit: 2 });
    const rest = await local.streams.listStreams({ ExclusiveStartStreamArn: first.LastEvaluatedStreamArn });
    assert.equal(new Set([...first.Streams!, ...rest.Streams!].map((stream) => stream.StreamArn)).size, 3);
  });

  it("keeps the order per key through concurrent writes and splits", async () => {
    local.db.streams.initialShards = 2;
    await enable();
    const add = { TableName, UpdateExpression: "ADD n :one", ExpressionAttributeValues: { ":one": { N: "1" } } };
    await Promise.all(
      Array.from({ length: 200 }, async (_, index) => {
        await local.client.updateItem({ ...add, Key: key(index % 10) });
        if (index % 40 === 0) local.db.streams.split(TableName);
      }),
    );
    const counts = Array(10).fill(0);
    for (const ShardId of await shardIds()) {
      for (const { dynamodb } of await records("TRIM_HORIZON", { ShardId })) {
        assert.equal(Number(dynamodb!.NewImage!.n.N), ++counts[Number(dynamodb!.Keys!.id.S)]);
      }
    }
    assert.deepEqual(counts, Array(10).fill(20));
  });

  it("starts at each type of iterator", async () => {
    await enable();
    for (const id of "ab") await put(id);
    const latest = await iterator("LATEST");
    await put("c");
    const { SequenceNumber } = (await records())[1].dynamodb!;
    assert.match(SequenceNumber!, /^\d{21,}$/);
    assert.equal(ids((await read(latest)).Records!), "c");
    assert.equal(ids(await records("AT_SEQUENCE_NUMBER", { SequenceNumber })), "bc");
    assert.equal(ids(await records("AFTER_SEQUENCE_NUMBER", { SequenceNumber })), "c");
    assert.equal(ids(await records("AT_TIMESTAMP", { Timestamp: new Date(0) })), "abc");
    const Timestamp = new Date(Date.now() + 60_000);
    await assert.rejects(iterator("AT_TIMESTAMP", { Timestamp }), { name: "ValidationException" });
  });

  it("limits a page by count and by size, after the empty replies asked for", async () => {
    await enable();
    for (const id of "abcd") await put(id, { text: { S: "x".repeat(300_000) } });
    assert.equal(ids(await records()), "abc");
    await assert.rejects(read(await iterator(), 1001), { name: "LimitExceededException" });
    local.db.streams.emptyReplies = 1;
    await local.client.deleteTable({ TableName });
    const pages = [];
    for (let next = await iterator(); next;) {
      const page = await read(next, 2);
      pages.push(ids(page.Records!));
      next = page.NextShardIterator;
    }
    assert.deepEqual(pages, ["", "ab", "", "cd"]);
  });

  it("pages the shard list, and lists children late", async () => {
    await enable();
    const [parent] = await shardIds();
    const children = local.db.streams.split(TableName, { lateBy: 1 });
    const filter = { ShardFilter: { Type: "CHILD_SHARDS", ShardId: parent } };
    assert.deepEqual(await shardIds(filter), []);
    assert.deepEqual(await shardIds(filter), children);
    local.db.streams.shardsPerPage = 2;
    const { Shards, LastEvaluatedShardId } = await list();
    assert.ok(Shards![0].SequenceNumberRange!.EndingSequenceNumber);
    assert.deepEqual(await shardIds({ ExclusiveStartShardId: LastEvaluatedShardId }), [children[1]]);
  });

  it("expires iterators and trims records and shards", async () => {
    await enable();
    await local.client.batchWriteItem({ RequestItems: { [TableName]: puts(3) } });
    const { SequenceNumber } = (await records())[0].dynamodb!;
    const oldest = await iterator();
    local.db.streams.trimRecords(TableName, { count: 2 });
    await assert.rejects(read(oldest), { name: "TrimmedDataAccessException" });
    await assert.rejects(iterator("AFTER_SEQUENCE_NUMBER", { SequenceNumber }), { name: "TrimmedDataAccessException" });
    assert.equal((await records()).length, 1);

    const child = local.db.streams.rollOver(TableName);
    local.db.streams.trimShards(TableName);
    assert.deepEqual(await shardIds(), [child]);
    await assert.rejects(read(oldest), { name: "ResourceNotFoundException" });
    const stale = await iterator();
    local.db.streams.expireIterators();
    await assert.rejects(read(stale), { name: "ExpiredIteratorException" });
  });

  it("deletes expired items in a sweep, and marks their records", async () => {
    const now = Math.floor(Date.now() / 1000);
    const expiries = [{ N: `${now - 1}` }, { N: `${now + 60}` }, { N: "1" }, { S: `${now - 1}` }];
    for (const [id, ttl] of expiries.entries()) await put(id, { ttl });
    await enable();
    const TimeToLiveSpecification = { Enabled: true, AttributeName: "ttl" };
    await local.client.updateTimeToLive({ TableName, TimeToLiveSpecification });
    assert.equal(await local.db.timeToLive.sweep(), 1);
    const [{ eventName, userIdentity }] = await records();
    assert.equal(eventName, "REMOVE");
    assert.deepEqual(userIdentity, { Type: "Service", PrincipalId: "dynamodb.amazonaws.com" });

    local.db.timeToLive.sweepEvery(5);
    for (const id of "ab") {
      await put(id, { ttl: expiries[0] });
      while ((await local.client.getItem({ TableName, Key: key(id) })).Item);
    }
  });
});
