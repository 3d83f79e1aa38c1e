export interface Database {
  call(operation: string, input: object): Promise<unknown>;
}

/** Keys are written "id", "id:N" or "customer,placed:N". */
const parseKeys = (keys: string): [string, string][] =>
  keys.split(",").map((key) => [...key.split(":"), "S"] as [string, string]);
const schemaOf = (keys: string): object[] =>
  parseKeys(keys).map(([AttributeName], index) => ({ AttributeName, KeyType: index === 0 ? "HASH" : "RANGE" }));

export interface TableOptions {
  keys?: string;
  /** Index name to its keys, or to its keys and projection. */
  global?: Record<string, string | [string, object]>;
  local?: Record<string, string | [string, object]>;
  items?: object[];
  /** Further members of the CreateTable request. */
  extra?: object;
}

export async function createTable(db: Database, name: string, options: TableOptions = {}): Promise<void> {
  const { keys = "id", global, local, items = [], extra } = options;
  const indexes = (byName: TableOptions["global"]): object[] | undefined =>
    byName &&
    Object.entries(byName).map(([IndexName, index]) => {
      const [indexKeys, Projection] = typeof index === "string" ? [index, { ProjectionType: "ALL" }] : index;
      return { IndexName, KeySchema: schemaOf(indexKeys), Projection };
    });
  const allKeys = [keys, ...Object.values({ ...global, ...local }).map((index) => [index].flat()[0] as string)];
  const types = new Map(allKeys.flatMap(parseKeys).map(([attribute, type]) => [attribute, type]));
  await db.call("CreateTable", {
    TableName: name,
    KeySchema: schemaOf(keys),
    AttributeDefinitions: [...types].map(([AttributeName, AttributeType]) => ({ AttributeName, AttributeType })),
    BillingMode: "PAY_PER_REQUEST",
    GlobalSecondaryIndexes: indexes(global),
    LocalSecondaryIndexes: indexes(local),
    ...extra,
  });
  await putItems(db, name, items);
}

export async function putItems(db: Database, table: string, items: object[]): Promise<void> {
  for (let start = 0; start < items.length; start += 25) {
    const requests = items.slice(start, start + 25).map((Item) => ({ PutRequest: { Item } }));
    await db.call("BatchWriteItem", { RequestItems: { [table]: requests } });
  }
}
