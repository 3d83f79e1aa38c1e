import assert from "node:assert/strict";
import { key, TableName, useLocalDynamo } from "./fixture";

describe("local DynamoDB: transactions", () => {
  const local = useLocalDynamo();
  const account = (id: string, balance: number) => ({ ...key(id), balance: { N: String(balance) } });
  const add = (id: string, amount: number) => ({
    TableName,
    Key: key(id),
    UpdateExpression: "ADD balance :amount",
    ConditionExpression: "balance >= :least",
    ExpressionAttributeValues: { ":amount": { N: String(amount) }, ":least": { N: String(-amount) } },
    ReturnValuesOnConditionCheckFailure: "ALL_OLD" as const,
  });
  const transfer = (amount: number, ClientRequestToken?: string) =>
    local.client.transactWriteItems({
      TransactItems: [{ Update: add("b", amount) }, { Update: add("a", -amount) }],
      ClientRequestToken,
    });
  async function balances(ids = ["a", "b"]) {
    const TransactItems = ids.map((id) => ({ Get: { TableName, Key: key(id) } }));
    const { Responses } = await local.client.transactGetItems({ TransactItems });
    return Responses!.map(({ Item }) => Item && Number(Item.balance.N));
  }

  beforeEach(async () => {
    await local.client.putItem({ TableName, Item: account("a", 10) });
    await local.client.putItem({ TableName, Item: account("b", 0) });
  });

  it("applies nothing when one action fails, and gives a reason for each", async () => {
    await assert.rejects(transfer(11), {
      name: "TransactionCanceledException",
      CancellationReasons: [
        { Code: "None" },
        { Code: "ConditionalCheckFailed", Message: "The conditional request failed", Item: account("a", 10) },
      ],
    });
    assert.deepEqual(await balances(["b", "missing", "a"]), [0, undefined, 10]);
  });

  it("shows no reader half of a transaction", async () => {
    const transfers = Promise.allSettled(Array.from({ length: 20 }, () => transfer(1)));
    const scans = await Promise.all(Array.from({ length: 20 }, () => local.client.scan({ TableName })));
    for (const { Items } of scans) assert.equal(Number(Items![0].balance.N) + Number(Items![1].balance.N), 10);
    await transfers;
    assert.deepEqual(await balances(), [0, 10]);
  });

  it("applies a token once, and refuses it with other parameters", async () => {
    await transfer(1, "token");
    await transfer(1, "token");
    await assert.rejects(transfer(2, "token"), { name: "IdempotentParameterMismatchException" });
    assert.deepEqual(await balances(), [9, 1]);
  });

  it("leaves a checked item alone, and refuses two actions on one item", async () => {
    const ConditionCheck = { TableName, Key: key("a"), ConditionExpression: "attribute_exists(id)" };
    const checkAndDelete = (id: string) =>
      local.client.transactWriteItems({
        TransactItems: [{ ConditionCheck }, { Delete: { TableName, Key: key(id) } }],
        ReturnConsumedCapacity: "TOTAL",
      });
    await assert.rejects(checkAndDelete("a"), { name: "ValidationException" });
    assert.deepEqual((await checkAndDelete("b")).ConsumedCapacity, [{ TableName, CapacityUnits: 4 }]);
    assert.deepEqual(await balances(), [10, undefined]);
  });

  it("returns the stored item when a single write's condition fails", async () => {
    await assert.rejects(local.client.updateItem(add("a", -11)), {
      name: "ConditionalCheckFailedException",
      Item: account("a", 10),
    });
  });
});
