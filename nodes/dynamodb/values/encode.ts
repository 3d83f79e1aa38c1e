import { isBoxedPrimitive, isDate, isMap, isSet } from "node:util/types";
import { describeValue } from "../errors";
import { LIMITS } from "../limits";
import { base64Of, isBinary, toBase64 } from "./binary";
import { asDeclared, isoText, mismatch, unpacked } from "./declared";
import { originOf } from "./origin";
import { memberShapes, rememberedSet, rememberedText } from "./remembered";
import type { Rules } from "./rules";
import { checkedSet, exactDigits, numberText, storableNumber } from "./scalars";
import { BIT, type Shape } from "./shape";
import { isRecord, setAttribute, type TypedItem, type TypedValue } from "./typed";
import { requireItem } from "./typed-input";
import { tooDeep, tooLarge, ValueError } from "./value-error";

const SET_BITS = BIT.SS | BIT.NS | BIT.BS;

// Each value takes at least a byte, so counting them stops an enormous input early.
let valuesLeft = 0;

/** Plain JSON to a typed item. A rule wins, then the remembered shape, then the value itself; looks never count. */
export function encodeItem(item: unknown, rules?: Rules, shape?: Shape): TypedItem {
  valuesLeft = LIMITS.itemBytes;
  const record = requireItem(isMap(item) ? recordOf(item) : item);
  return encodeMap(record, rules, shape ?? originOf(record)?.shape, 1);
}

export function encodeValue(value: unknown, rules?: Rules, shape?: Shape): TypedValue {
  valuesLeft = LIMITS.itemBytes;
  return encode(value, rules, shape, 1);
}

function encodeMap(
  map: Record<string, unknown>,
  rules: Rules | undefined,
  shape: Shape | undefined,
  depth: number,
): TypedItem {
  const typed: TypedItem = {};
  for (const name of Object.keys(map)) {
    const value = map[name];
    if (value === undefined) continue;
    try {
      setAttribute(typed, name, encode(value, rules?.field(name), shape?.field(name), depth));
    } catch (error) {
      throw ValueError.at(name, error);
    }
  }
  return typed;
}

function encodeList(list: unknown[], rules: Rules | undefined, shape: Shape | undefined, depth: number): TypedValue[] {
  if (list.length > valuesLeft) throw tooLarge("far too large");
  const ownShapes = shape?.membersByText && memberShapes(list, shape);
  const typed: TypedValue[] = [];
  let index = 0;
  try {
    for (; index < list.length; index++) {
      // As in JSON, a gap becomes null, so that later members keep their positions.
      typed.push(
        encode(list[index] ?? null, rules?.member(index), ownShapes ? ownShapes[index] : shape?.members, depth),
      );
    }
  } catch (error) {
    throw ValueError.at(index, error);
  }
  return typed;
}

function encode(value: unknown, rules: Rules | undefined, shape: Shape | undefined, depth: number): TypedValue {
  if (depth > LIMITS.nesting) throw tooDeep();
  if (--valuesLeft < 0) throw tooLarge("far too large");
  if (rules?.type !== undefined && (value !== null || rules.isKey)) return encodeDeclared(value, rules, shape, depth);
  switch (typeof value) {
    case "string":
      return shape ? rememberedText(value, shape.seen) : { S: value };
    case "number":
      return { N: numberText(value) };
    case "boolean":
      return { BOOL: value };
    case "bigint":
      return { N: storableNumber(value.toString()) };
    case "object":
      if (value === null) return { NULL: true };
      if (!Array.isArray(value)) return encodeObject(value, rules, shape, depth);
      return (
        (shape && shape.seen & SET_BITS && rememberedSet(value, shape.seen)) || {
          L: encodeList(value, rules, shape, depth + 1),
        }
      );
    default:
      throw unsupported(value);
  }
}

function encodeDeclared(value: unknown, rules: Rules, shape: Shape | undefined, depth: number): TypedValue {
  const { type = "S", isKey } = rules;
  if (type !== "L" && type !== "M") return asDeclared(value, type, isKey);
  const content = isMap(value) ? recordOf(value) : unpacked(value);
  if (type === "L" && Array.isArray(content)) return { L: encodeList(content, rules, shape, depth + 1) };
  if (type === "M" && isRecord(content)) {
    return { M: encodeMap(content, rules, originOf(content)?.shape ?? shape, depth + 1) };
  }
  throw mismatch(value, type, isKey);
}

function encodeObject(value: object, rules: Rules | undefined, shape: Shape | undefined, depth: number): TypedValue {
  if (ArrayBuffer.isView(value)) return { B: toBase64(value) };
  if (isRecord(value)) {
    if (value.constructor !== Object) {
      const digits = exactDigits(value);
      if (digits !== undefined) return { N: storableNumber(digits) };
      // Classes such as a decimal, a moment or an id keep their meaning there, not in their fields.
      if (typeof value.toJSON === "function") return encode((value.toJSON as () => unknown)(), rules, shape, depth);
    }
    const bytes = shape && shape.seen & BIT.B && !shape.fields ? base64Of(value) : undefined;
    if (bytes !== undefined) return { B: bytes };
    // A whole item can be nested in a new one.
    return { M: encodeMap(value, rules, originOf(value)?.shape ?? shape, depth + 1) };
  }

  if (isSet(value)) return encodeSet(value);
  if (isDate(value)) return { S: isoText(value) };
  if (isBinary(value)) return { B: toBase64(value) };
  if (isMap(value)) return { M: encodeMap(recordOf(value), rules, shape, depth + 1) };
  if (isBoxedPrimitive(value)) return encode(value.valueOf(), rules, shape, depth);
  throw unsupported(value);
}

function digitsOf(member: unknown): string | undefined {
  if (typeof member === "number") return numberText(member);
  const digits = exactDigits(member);
  return digits && storableNumber(digits);
}

function encodeSet(set: ReadonlySet<unknown>): TypedValue {
  if ((valuesLeft -= set.size) < 0) throw tooLarge("far too large");
  const [first] = set;
  const type = typeof first === "string" ? "SS" : isBinary(first) ? "BS" : "NS";
  const members: string[] = [];
  for (const each of set) {
    const member = type === "SS" ? each : type === "NS" ? digitsOf(each) : isBinary(each) && toBase64(each);
    if (typeof member !== "string") {
      throw new ValueError(
        "INVALID_SET",
        "is a Set whose members are not all text, all numbers or all binary. Use an array.",
      );
    }
    members.push(member);
  }
  // A Set has told texts apart already.
  return type === "SS" ? { SS: members } : type === "NS" ? { NS: checkedSet(members) } : { BS: checkedSet(members) };
}

function recordOf(map: ReadonlyMap<unknown, unknown>): Record<string, unknown> {
  if ([...map.keys()].some((name) => typeof name !== "string")) {
    throw new ValueError("UNSUPPORTED_VALUE", "is a Map with a key that is not text.");
  }
  return Object.fromEntries(map as ReadonlyMap<string, unknown>);
}

function unsupported(value: unknown): ValueError {
  return new ValueError("UNSUPPORTED_VALUE", `is ${describeValue(value)}, which DynamoDB has no type for.`);
}
