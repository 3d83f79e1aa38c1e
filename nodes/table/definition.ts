import { describeValue, quote } from "../dynamodb/errors";
import { type Definition, type IndexDefinition, invalidDefinition } from "../dynamodb/tables/definition";
import type { KeyAttribute } from "../dynamodb/tables/table";
import { isRecord } from "../dynamodb/values/typed";
import type { SettingsOf } from "../runtime/fields";
import { parseSettings } from "../runtime/settings";
import { definitionFields, type IndexRow, indexFields, namesIn } from "./fields";

const KEY_TYPES = ["S", "N", "B"] as const;
/** What a description holds beyond a definition. */
const FACTS = ["name", "arn", "status", "streamArn", "itemCount", "sizeBytes", "createdAt"];

/** One type serves all the names of a multi-attribute key. */
function keysFrom(names: string[], typeText: string): KeyAttribute[] {
  const types = namesIn(typeText.toUpperCase());
  return names.map((name, index) => {
    const type = KEY_TYPES.find((each) => each === types[types.length === 1 ? 0 : index]);
    if (type) return { name, type };
    throw invalidDefinition(`The key attribute ${quote(name)} needs the type S, N or B, not ${quote(typeText)}.`);
  });
}

function indexFrom(row: IndexRow): IndexDefinition {
  const { name, scope, projection, readUnits, writeUnits, ...keys } = parseSettings(indexFields, { ...row });
  const partitionKey = keysFrom(namesIn(keys.partitionKey), keys.partitionType);
  const sortKey = keysFrom(namesIn(keys.sortKey), keys.sortType);
  const included = projection === "INCLUDE" ? namesIn(keys.include) : [];
  const refuse = (problem: string): never => {
    throw invalidDefinition(`Index ${quote(name)} needs ${problem}.`);
  };
  if (!/^[\w.-]{3,255}$/.test(name)) refuse('a name of 3 to 255 letters, digits, "_", "-" and "."');
  if (scope === "global" && partitionKey.length === 0) refuse("a partition key");
  if (scope === "local" && sortKey.length !== 1) refuse("one sort key");
  if (projection === "INCLUDE" && included.length === 0) refuse("the attributes to include");
  return { name, scope, partitionKey, sortKey, projection, included, readUnits, writeUnits };
}

export function definitionFrom(settings: SettingsOf<typeof definitionFields>): Definition {
  const { partitionKey, sortKey, billing, readUnits, writeUnits, stream, ttlAttribute, deletionProtection } = settings;
  const indexes = settings.indexes.map(indexFrom);
  const repeat = indexes.find(({ name }, index) => indexes.findIndex((other) => other.name === name) !== index);
  if (repeat) throw invalidDefinition(`Two indexes are called ${quote(repeat.name)}.`);
  if (settings.ttl === "on" && !ttlAttribute) throw invalidDefinition("TTL needs the name of its attribute.");
  return {
    partitionKey: keysFrom(partitionKey ? [partitionKey] : [], settings.partitionType),
    sortKey: keysFrom(sortKey ? [sortKey] : [], settings.sortType),
    indexes,
    removeIndexes: namesIn(settings.removeIndexes),
    billing,
    readUnits,
    writeUnits,
    stream,
    ttl: settings.ttl === "keep" && ttlAttribute ? "on" : settings.ttl,
    ttlAttribute,
    deletionProtection,
  };
}

/** Puts a message's values as the dialog would hold them, and refuses a member that would be ignored. */
function asSettings(given: unknown, known: string[], subject: string): Record<string, unknown> {
  if (!isRecord(given)) throw invalidDefinition(`${subject} must be an object, but is ${describeValue(given)}.`);
  const entries = Object.entries(given).map(([name, value]): [string, unknown] => {
    if (!known.includes(name) && !FACTS.includes(name)) {
      throw invalidDefinition(`${subject} has no setting ${quote(name)}. It takes ${known.join(", ")}.`);
    }
    if (typeof value === "boolean") return [name, value ? "on" : "off"];
    if (!Array.isArray(value)) return [name, value];
    if (name !== "indexes") return [name, value.join(",")];
    return [name, value.map((index) => asSettings(index, Object.keys(indexFields), "An index"))];
  });
  return Object.fromEntries(entries);
}

export function definitionInMessage(given: unknown): Definition {
  const settings = asSettings(given, Object.keys(definitionFields), "The definition");
  return definitionFrom(parseSettings(definitionFields, settings));
}
