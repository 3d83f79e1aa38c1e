import { promisify } from "node:util";
import { getIndexActions } from "dynalite/db";
import type { Engine } from "./engine";
import { invalid, notFound, unsupported } from "./errors";
import type { AttributeDefinition, IndexDescription, Item, TableDescription } from "./wire";

export function refuseMultiAttributeKeys({ KeySchema = [] }: Partial<IndexDescription>): void {
  if (KeySchema.length > 2 || KeySchema[1]?.KeyType === "HASH") throw unsupported("multi-attribute index keys");
}

/** Fills a new index from the table's items and enters it in `table`, which the caller saves. */
export async function addGlobalIndex(
  engine: Engine,
  table: TableDescription,
  request: IndexDescription,
  definitions: AttributeDefinition[] = [],
): Promise<void> {
  refuseMultiAttributeKeys(request);
  const onDemand = table.BillingModeSummary?.BillingMode === "PAY_PER_REQUEST";
  if (!onDemand && !request.ProvisionedThroughput) {
    throw invalid(`ProvisionedThroughput must be specified for index: ${request.IndexName}`);
  }
  if (indexesOf(table).some(({ IndexName }) => IndexName === request.IndexName)) {
    throw invalid(`Attempting to create an index which already exists: ${request.IndexName}`);
  }
  const keys = keyDefinitions(table, request, definitions);
  table.AttributeDefinitions.push(...keys.filter(({ AttributeName }) => !definitionIn(table, AttributeName)));
  // dynalite knows the rules for an index only as part of a new table.
  engine.validate("CreateTable", {
    TableName: table.TableName,
    KeySchema: table.KeySchema,
    AttributeDefinitions: table.AttributeDefinitions,
    GlobalSecondaryIndexes: [request],
    ...(onDemand
      ? { BillingMode: "PAY_PER_REQUEST" }
      : { ProvisionedThroughput: { ReadCapacityUnits: 1, WriteCapacityUnits: 1 } }),
  });

  await backfill(engine, table, request, keys);
  (table.GlobalSecondaryIndexes ??= []).push({
    ...request,
    IndexArn: `${table.TableArn}/index/${request.IndexName}`,
    IndexStatus: "ACTIVE",
    IndexSizeBytes: 0,
    ItemCount: 0,
    ProvisionedThroughput: {
      ReadCapacityUnits: 0,
      WriteCapacityUnits: 0,
      NumberOfDecreasesToday: 0,
      ...(request.ProvisionedThroughput as object | undefined),
    },
  });
}

/** Drops an index's entries and takes it out of `table`, which the caller saves. */
export async function removeGlobalIndex(engine: Engine, table: TableDescription, name: string): Promise<void> {
  const indexes = table.GlobalSecondaryIndexes ?? [];
  const others = indexes.filter(({ IndexName }) => IndexName !== name);
  if (others.length === indexes.length) throw notFound(`Index: ${name}`);
  await promisify(engine.store.deleteIndexDb)("Global", table.TableName, name);
  table.GlobalSecondaryIndexes = others.length > 0 ? others : undefined;
  const keys = [table, ...indexesOf(table)].flatMap(({ KeySchema }) => KeySchema.map((key) => key.AttributeName));
  table.AttributeDefinitions = table.AttributeDefinitions.filter(({ AttributeName }) => keys.includes(AttributeName));
}

async function backfill(
  engine: Engine,
  table: TableDescription,
  index: IndexDescription,
  keys: AttributeDefinition[],
): Promise<void> {
  const entries: { key: string; item: Item }[] = [];
  for await (const item of engine.items(table.TableName)) {
    // AWS leaves such an item out of the index, but dynalite would crash on the next write to it.
    if (keys.some(({ AttributeName: name, AttributeType: type }) => item[name] && !(type in item[name]))) {
      throw unsupported("adding an index while an item holds its key attribute with another type");
    }
    entries.push(...getIndexActions([index], null, item, table).puts);
  }
  const put = promisify(engine.store.getIndexDb("Global", table.TableName, index.IndexName).put);
  await Promise.all(entries.map(({ key, item }) => put(key, item)));
}

function keyDefinitions(
  table: TableDescription,
  { KeySchema = [] }: Partial<IndexDescription>,
  definitions: AttributeDefinition[],
): AttributeDefinition[] {
  return KeySchema.map(({ AttributeName: name }) => {
    const given = definitions.find(({ AttributeName }) => AttributeName === name);
    if (!given) throw invalid(`Some index key attributes are not defined in AttributeDefinitions: ${name}`);
    if ((definitionIn(table, name) ?? given).AttributeType !== given.AttributeType) {
      throw invalid(`Attributes cannot be redefined with another type: ${name}`);
    }
    return given;
  });
}

function definitionIn(table: TableDescription, name: string): AttributeDefinition | undefined {
  return table.AttributeDefinitions.find(({ AttributeName }) => AttributeName === name);
}

function indexesOf(table: TableDescription): IndexDescription[] {
  return [...(table.GlobalSecondaryIndexes ?? []), ...(table.LocalSecondaryIndexes ?? [])];
}
