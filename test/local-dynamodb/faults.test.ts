import assert from "node:assert/strict";
import { seeded } from "../support/random";
import { key, puts, TableName, useLocalDynamo } from "./fixture";

describe("local DynamoDB: requests and faults", () => {
  const local = useLocalDynamo({ logLimit: 3 });
  const put = (id: string, abortSignal?: AbortSignal) =>
    local.client.putItem({ TableName, Item: key(id) }, { abortSignal });
  const stored = async () => (await local.db.call("Scan", { TableName })).Count;
  const outcome = (call: Promise<unknown>) =>
    call.then(
      () => "ok",
      (error) => error.name,
    );

  it("logs the latest requests as they were sent, and not direct calls", async () => {
    for (const id of "abc") await put(id);
    const update = {
      TableName,
      Key: key("d"),
      UpdateExpression: "SET n = :n",
      ExpressionAttributeValues: { ":n": { N: "01.50" } },
    };
    await local.client.updateItem(update);
    assert.equal(await stored(), 4);
    assert.deepEqual(
      local.db.requests.map(({ operation }) => operation),
      ["PutItem", "PutItem", "UpdateItem"],
    );
    assert.deepEqual(local.db.requests[2].input, update);
    assert.equal(local.db.openSockets, 1);
    await assert.rejects(local.db.call("Scan", { TableName: "missing" }), { name: "ResourceNotFoundException" });
  });

  it("strikes with failures in the order they were added", async () => {
    local.db.faults.add({ operation: "PutItem", skip: 1, times: 1 }, { error: "ThrottlingException" });
    local.db.faults.add({ when: ({ input }) => input.Item.id.S !== "a", times: 1 }, { error: "InternalServerError" });
    const outcomes = [];
    for (const id of "abcd") outcomes.push(await outcome(put(id)));
    assert.deepEqual(outcomes, ["ok", "ThrottlingException", "InternalServerError", "ok"]);
    assert.equal(await stored(), 2);
  });

  it("strikes by chance", async () => {
    const fault = local.db.faults.add({ chance: { probability: 0.5, random: seeded(1).next } }, { error: "Denied" });
    for (let id = 0; id < 20; id++) await outcome(put(String(id)));
    assert.ok(fault.hits > 0 && fault.hits < 20);
    assert.equal(await stored(), 20 - fault.hits);
  });

  it("does not apply unprocessed entries, and throttles a batch that has no others", async () => {
    local.db.faults.add({}, { unprocessed: 2 });
    const { UnprocessedItems } = await local.client.batchWriteItem({ RequestItems: { [TableName]: puts(5) } });
    assert.deepEqual(UnprocessedItems, { [TableName]: puts(5).slice(3) });
    await assert.rejects(local.client.batchWriteItem({ RequestItems: UnprocessedItems }), {
      name: "ProvisionedThroughputExceededException",
    });
    await assert.rejects(local.client.batchWriteItem({ RequestItems: { [TableName]: [...puts(9), ...puts(1)] } }), {
      name: "ValidationException",
    });
    assert.equal(await stored(), 3);

    const read = await local.client.batchGetItem({
      RequestItems: { [TableName]: { Keys: [0, 1, 2].map(key), ConsistentRead: true } },
    });
    assert.deepEqual(read.Responses, { [TableName]: [key(0)] });
    assert.deepEqual(read.UnprocessedKeys, { [TableName]: { Keys: [1, 2].map(key), ConsistentRead: true } });
  });

  for (const [connection, applied] of [
    ["reset-before", 0],
    ["reset-after", 1],
    ["cut-body", 1],
    ["stalled-body", 1],
    ["no-answer", 0],
  ] as const) {
    it(`fails a call by ${connection} with the write ${applied ? "applied" : "not applied"}`, async () => {
      local.db.faults.add({}, { connection });
      await assert.rejects(put("a", AbortSignal.timeout(200)));
      assert.equal(await stored(), applied);
    });
  }

  it("holds a request before or after it takes effect", async () => {
    for (const [stage, countWhileHeld] of [
      ["before", 0],
      ["after", 2],
    ] as const) {
      const hold = local.db.faults.hold({}, stage);
      const call = put(stage);
      await hold.arrived;
      assert.equal(await stored(), countWhileHeld);
      hold.release();
      await call;
    }
  });

  it("delays and rewrites replies, and counts requests in flight", async () => {
    local.db.faults.add({}, { latency: 200, rewrite: (reply) => (reply.Table.TableSizeBytes = 7) });
    const replies = await Promise.all([1, 2, 3].map(() => local.client.describeTable({ TableName })));
    assert.equal(replies[0].Table?.TableSizeBytes, 7);
    assert.equal(local.db.peakInFlight, 3);
  });

  it("refuses connections in an outage and comes back with its data", async () => {
    await local.db.call("PutItem", { TableName, Item: key("a") });
    const outage = await local.db.faults.outage();
    await assert.rejects(put("b"), { code: "ECONNREFUSED" });
    await outage.end();
    await put("c");
    assert.equal(await stored(), 2);
  });

  it("closes while requests are held or delayed", async () => {
    const delay = local.db.faults.add({ operation: "Scan" }, { latency: 600_000 });
    const hold = local.db.faults.hold({ operation: "PutItem" });
    const calls = Promise.all([assert.rejects(put("a")), assert.rejects(local.client.scan({ TableName }))]);
    await Promise.all([delay.struck, hold.arrived]);
    await local.db.close();
    await calls;
    assert.equal(local.db.openSockets, 0);
  });
});
