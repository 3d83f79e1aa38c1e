interface Database {
  call(operation: string, input: object): Promise<any>;
}

/** Keys are written "id", "id:N" or "customer,placed:N". */
const parseKeys = (keys: string) => keys.split(",").map((key) => [...key.split(":"), "S"] as [string, string]);
const schemaOf = (keys: string) =>
  parseKeys(keys).map(([AttributeName], index) => ({ AttributeName, KeyType: index === 0 ? "HASH" : "RANGE" }));

interface TableOptions {
  keys?: string;
  /** Index name to its keys, or to its keys and projection. */
  global?: Record<string, string | [string, object]>;
  local?: Record<string, string | [string, object]>;
  items?: object[];
  /** Further members of the CreateTable request. */
  extra?: object;
}

export async function createTable(db: Database, name: string, options: TableOptions = {}) {
  const { keys = "id", global, local, items = [], extra } = options;
  const indexes = (byName: TableOptions["global"]) =>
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

export async function putItems(db: Database, table: string, items: object[]) {
  for (let start = 0; start < items.length; start += 25) {
    const requests = items.slice(start, start + 25).map((Item) => ({ PutRequest: { Item } }));
    await db.call("BatchWriteItem", { RequestItems: { [table]: requests } });
  }
}

/** Puts attributes and the members of sets in order, since DynamoDB keeps neither. */
export function normalised(value: any): any {
  if (Array.isArray(value)) return value.map(normalised);
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(
    entries.map(([name, inner]) => [
      name,
      /^[SNB]S$/.test(name) && Array.isArray(inner) ? inner.toSorted() : normalised(inner),
    ]),
  );
}

/** Typed items in an order that depends only on their content. */
export const inOrder = (items: object[]) =>
  items
    .map((item) => JSON.stringify(normalised(item)))
    .sort()
    .map((text) => JSON.parse(text));

export async function tableContents(db: Database, table: string) {
  const items = [];
  let ExclusiveStartKey;
  do {
    const page: any = await db.call("Scan", { TableName: table, ExclusiveStartKey });
    items.push(...page.Items);
    ExclusiveStartKey = page.LastEvaluatedKey;
  } while (ExclusiveStartKey);
  return inOrder(items);
}

/** Typed items with ids "item-0000"… and a number `n`. */
export const numberedItems = (count: number, more: (index: number) => object = () => ({})) =>
  Array.from({ length: count }, (_, index) => ({
    id: { S: `item-${String(index).padStart(4, "0")}` },
    n: { N: String(index) },
    ...more(index),
  }));
