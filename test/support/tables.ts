import type { Database } from "../../tools/create-table";

export { createTable, putItems } from "../../tools/create-table";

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
