import { DynamoError, describeValue, quote } from "../errors";
import { LIMITS } from "../limits";
import { base64Of } from "./binary";
import { isNumberText } from "./numbers";
import { checkedSet, storableNumber } from "./scalars";
import { isRecord, setAttribute, type TypedItem, type TypedValue } from "./typed";
import { tooDeep, tooLarge, ValueError } from "./value-error";

const isText = (value: unknown): value is string => typeof value === "string";
const isNumeric = (value: unknown): boolean => (isText(value) ? isNumberText(value) : Number.isFinite(value));
const isBytes = (value: unknown): boolean => base64Of(value) !== undefined;
const isArrayOf = (value: unknown, fits: (member: unknown) => boolean): boolean =>
  Array.isArray(value) && !value.includes(undefined) && value.every(fits);

function fitsTag(tag: string, content: unknown): boolean {
  switch (tag) {
    case "S":
      return isText(content);
    case "N":
      return isNumeric(content);
    case "M":
      return isRecord(content);
    case "L":
      return Array.isArray(content);
    case "BOOL":
      return typeof content === "boolean";
    case "NULL":
      return content === true;
    case "B":
      return isBytes(content);
    case "SS":
      return isArrayOf(content, isText);
    case "NS":
      return isArrayOf(content, isNumeric);
    case "BS":
      return isArrayOf(content, isBytes);
    default:
      return false;
  }
}

/** The name of the one property that a typed value has. */
export function soleTag(value: unknown): string {
  let tag: string | undefined;
  let tags = 0;
  if (typeof value === "object" && !Array.isArray(value) && !ArrayBuffer.isView(value)) for (tag in value) tags++;
  if (tag !== undefined && tags === 1) return tag;
  throw new ValueError("NOT_TYPED", `is ${describeValue(value)}, not a typed value like {"S": "text"}.`);
}

/**
 * Checks one level of typed JSON that came from a user rather than from DynamoDB, and returns it in wire form: the SDK
 * holds binary as bytes, and people write numbers without quotes.
 */
export function wireForm(value: unknown, tag = soleTag(value)): TypedValue {
  const content = (value as Record<string, unknown>)[tag];
  if (!fitsTag(tag, content)) {
    throw new ValueError(
      "NOT_TYPED",
      `holds ${describeValue(content)} under ${quote(tag)}, which is not a typed value.`,
    );
  }
  if (tag === "N" && !isText(content)) return { N: String(content) };
  if (tag === "B" && !isText(content)) return { B: base64Of(content) };
  if (tag === "NS") return { NS: (content as unknown[]).map(String) };
  if (tag === "BS") return { BS: (content as unknown[]).map(base64Of) as string[] };
  return value as TypedValue;
}

export function requireItem(value: unknown): Record<string, unknown> {
  if (isRecord(value)) return value;
  const remedy = isText(value) ? " Parse it first, with a JSON, CSV or Convert node." : "";
  throw new DynamoError("NOT_AN_ITEM", `An item must be an object, but this is ${describeValue(value)}.${remedy}`);
}

// Each value takes at least a byte, so counting them stops an enormous input early.
let valuesLeft = 0;

function storable(input: unknown, depth: number): TypedValue {
  if (depth > LIMITS.nesting) throw tooDeep();
  if (--valuesLeft < 0) throw tooLarge("far too large");
  const value = wireForm(input);
  if (value.N !== undefined) return { N: storableNumber(value.N) };
  if (value.M) return { M: storableMap(value.M, depth + 1) };
  if (value.SS) return { SS: checkedSet([...value.SS]) };
  if (value.NS) return { NS: checkedSet(value.NS.map(storableNumber)) };
  if (value.BS) return { BS: checkedSet(value.BS) };
  if (!value.L) return value;
  const members: TypedValue[] = [];
  try {
    for (const member of value.L) members.push(storable(member, depth + 1));
  } catch (error) {
    throw ValueError.at(members.length, error);
  }
  return { L: members };
}

function storableMap(map: Record<string, unknown>, depth: number): TypedItem {
  const checked: TypedItem = {};
  for (const name of Object.keys(map)) {
    try {
      if (map[name] !== undefined) setAttribute(checked, name, storable(map[name], depth));
    } catch (error) {
      throw ValueError.at(name, error);
    }
  }
  return checked;
}

/** A copy of a user's typed item in wire form, or an error naming the first value that DynamoDB would refuse. */
export function storableItem(item: unknown): TypedItem {
  valuesLeft = LIMITS.itemBytes;
  return storableMap(requireItem(item), 1);
}

export function storableValue(value: unknown): TypedValue {
  valuesLeft = LIMITS.itemBytes;
  return storable(value, 1);
}

/** Whether every attribute has the form of a typed value. A plain item never has: its key is not a map. */
export function looksTyped(item: unknown): boolean {
  if (!isRecord(item)) return false;
  try {
    storableItem(item);
    return true;
  } catch (error) {
    return (error as DynamoError).code !== "NOT_TYPED";
  }
}
