import assert from "node:assert/strict";
import { type LocalDynamo, startLocalDynamo } from "../../tools/local-dynamodb/server";
import { DUMMY_CREDENTIALS, REGION } from "../../tools/loopback";
import { createTable, numberedItems } from "../support/tables";
import { type EditorServer, startNodeRed } from "./node-red";
import { createOrders, LONG_NUMBER } from "./orders";

const STORED = { accessKeyId: "stored-id", secretAccessKey: "stored-secret", sessionToken: "stored-token" };
const SERVER_SECRET = "only-the-server-knows";

describe("the editor's admin routes", () => {
  let db: LocalDynamo;
  let other: LocalDynamo;
  let nodeRed: EditorServer;
  let keyed: object;

  before(async function () {
    this.timeout(120_000);
    [db, other] = await Promise.all([startLocalDynamo(), startLocalDynamo()]);
    await createOrders(db);
    nodeRed = await startNodeRed({
      isGuarded: true,
      environment: { SERVER_SECRET, ENDPOINT: db.endpoint },
    });
    keyed = { region: REGION, endpoint: db.endpoint, auth: "keys" };
    await nodeRed.deploy([
      { id: "keyed", type: "aws-dynamodb-connection", ...keyed, credentials: STORED },
      { id: "ambient", type: "aws-dynamodb-connection", endpoint: "${ENDPOINT}" },
    ]);
  });
  beforeEach(async () => {
    await db.faults.clear();
    await other.faults.clear();
    db.requests.length = other.requests.length = 0;
  });
  after(() => Promise.all([nodeRed?.stop(), db?.close(), other?.close()]));

  const post = (route: string, body: object, headers: object = { authorization: "Bearer editor" }) =>
    fetch(`${nodeRed.url}/aws-dynamodb/${route}`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify({ connection: { id: "keyed", settings: keyed, credentials: {} }, ...body }),
    });
  const call = async (route: string, body: object = {}): Promise<any> => (await post(route, body)).json();
  const test = (id: string, settings: object, credentials = {}) =>
    call("test", { connection: { id, settings, credentials } });
  const scan = (settings: object, samples = {}) =>
    call("scan/preview", { settings: { table: "orders", ...settings }, samples });
  const signedBy = (local: LocalDynamo) =>
    /Credential=([^/]+)/.exec(String(local.requests[0]?.headers.authorization))?.[1];

  it("refuse a read-only user, and send nothing to DynamoDB", async () => {
    const previews = ["scan", "query", "batch-write", "convert"].map((node) => `${node}/preview`);
    for (const route of [
      "test",
      "tables",
      "describe",
      "sample",
      "draft-schema",
      "draft-types",
      "scan/forget",
      ...previews,
    ]) {
      assert.equal((await post(route, { table: "orders" }, {})).status, 401, route);
    }
    assert.equal(db.requests.length, 0);
  });

  it("take only JSON", async () => {
    assert.equal(
      (await post("tables", {}, { authorization: "Bearer editor", "content-type": "text/plain" })).status,
      415,
    );
  });

  it("use the stored keys with the deployed endpoint", async () => {
    assert.equal((await test("keyed", keyed, { secretAccessKey: "__PWRD__" })).result.tables, 1);
    assert.equal(signedBy(db), STORED.accessKeyId);
  });

  it("keep stored keys from an endpoint or a role that the request changed", async () => {
    const typedPair = { accessKeyId: "typed", secretAccessKey: "typed" };
    for (const change of [{ endpoint: other.endpoint }, { roleArn: "arn:aws:iam::123456789012:role/other" }]) {
      for (const credentials of [{}, typedPair]) {
        assert.equal((await test("keyed", { ...keyed, ...change }, credentials)).error.code, "STORED_SECRET");
      }
    }
    assert.equal(db.requests.length + other.requests.length, 0);
    await test("keyed", { ...keyed, endpoint: other.endpoint }, { ...typedPair, sessionToken: "" });
    assert.equal(signedBy(other), "typed");
  });

  it("keep the server's own credentials from an endpoint that is not deployed", async () => {
    assert.equal((await test("ambient", { endpoint: other.endpoint })).result.usedStandIn, true);
    assert.equal(signedBy(other), "editor");
    other.faults.add({}, { error: "UnrecognizedClientException" });
    assert.equal((await test("ambient", { endpoint: other.endpoint })).error.code, "DEPLOY_FIRST");
    assert.equal((await test("ambient", { endpoint: "${ENDPOINT}" })).result.usedStandIn, false);
    assert.equal(signedBy(db), DUMMY_CREDENTIALS.accessKeyId);
  });

  it("read no environment variable that a request names, except a region", async () => {
    const replies = [
      await test("new", { ...keyed, region: "${SERVER_SECRET}" }, STORED),
      await test("new", keyed, { ...STORED, accessKeyId: "${SERVER_SECRET}" }),
      await scan({ table: "SERVER_SECRET", tableType: "env" }),
      await scan({ table: '$env("SERVER_SECRET")', tableType: "jsonata" }),
      await scan({ filter: "a = :a", attributes: [{ name: ":a", value: "SERVER_SECRET", valueType: "env" }] }),
      await scan({ table: "name", tableType: "msg" }, { "msg:name": { value: "SERVER_SECRET", type: "env" } }),
    ];
    assert.ok(replies.every(({ error }) => error));
    assert.ok(!JSON.stringify(replies).includes(SERVER_SECRET));
    assert.equal(db.requests.length, 0);
    assert.equal((await test("new", { ...keyed, region: "${AWS_REGION}" }, STORED)).result.tables, 1);
  });

  it("list tables past the first hundred", async () => {
    await Promise.all(Array.from({ length: 105 }, (_, index) => createTable(other, `table-${index}`)));
    const { result } = await call("tables", {
      connection: { id: "new", settings: { endpoint: other.endpoint }, credentials: {} },
    });
    assert.equal(new Set(result).size, 105);
    const tested = (await test("new", { endpoint: other.endpoint })).result;
    assert.deepEqual([tested.tables, tested.hasMoreTables], [100, true]);
  });

  it("preview at most 50 items, with every digit, and the request that was sent", async () => {
    const { result } = await scan({});
    assert.deepEqual([result.items.length, result.examined, result.isComplete], [50, 50, false]);
    assert.deepEqual(result.request, db.requests.find(({ operation }) => operation === "Scan")?.input);
    const [item] = (await scan({ filter: `serial = ${LONG_NUMBER}`, projection: "serial" })).result.items;
    assert.deepEqual(item, { plain: { serial: LONG_NUMBER }, typed: { serial: { N: LONG_NUMBER } } });
  });

  it("stop a preview whose filter matches nothing", async () => {
    await createTable(db, "large", { items: numberedItems(2100) });
    const { result } = await scan({ table: "large", filter: "n < 0" });
    assert.deepEqual([result.matched, result.examined, result.isComplete], [0, 2000, false]);
  });

  it("preview one segment, within the limit", async () => {
    const { result } = await scan({ totalSegments: 4, segments: "2-3", limit: 3, consistent: true });
    assert.deepEqual(result.segment, { number: 2, total: 4 });
    assert.ok(result.items.length <= 3);
    assert.deepEqual(
      [...new Set(db.requests.filter(({ operation }) => operation === "Scan").map(({ input }) => input.Segment))],
      [2],
    );
  });

  it("preview a Query by a sample payload, also without permission to describe the table", async () => {
    db.faults.add({ operation: "DescribeTable" }, { error: "AccessDeniedException" });
    const samples = { "msg:payload": { type: "json", value: '{"customer": "bo"}' } };
    assert.equal((await call("query/preview", { settings: { table: "orders" }, samples })).result.matched, 30);
  });

  it("show what BatchWrite would store or refuse, and write nothing", async () => {
    const value = JSON.stringify([{ customer: "x", placed: "7", note: "n".repeat(1500) }, { customer: "x" }]);
    const samples = { "msg:payload": { type: "json", value } };
    const [stored, refused] = (await call("batch-write/preview", { settings: { table: "orders" }, samples })).result
      .items;
    assert.deepEqual([stored.typed.placed, stored.bytes, stored.writeUnits], [{ N: "7" }, 1521, 2]);
    assert.equal(refused.problem.code, "MISSING_KEY");
    const { result } = await call("batch-write/preview", {
      settings: { table: "orders", operation: "delete" },
      samples,
    });
    assert.deepEqual(result.request.RequestItems.orders, [
      { DeleteRequest: { Key: { customer: { S: "x" }, placed: { N: "7" } } } },
    ]);
    assert.ok(db.requests.every(({ operation }) => operation.startsWith("Describe")));
  });

  it("preview a conversion, also to values that JSON cannot hold", async () => {
    const samples = { "msg:payload": { type: "json", value: '{"Item": {"tags": {"SS": ["a"]}}}' } };
    const { result } = await call("convert/preview", { settings: {}, samples });
    assert.deepEqual([JSON.parse(result.text), result.types], [{ tags: ["a"] }, { tags: "SS" }]);
    assert.equal(
      (await call("convert/preview", { settings: { to: "sdk" }, samples })).result.text,
      "{ tags: Set(1) { 'a' } }",
    );
  });
});
