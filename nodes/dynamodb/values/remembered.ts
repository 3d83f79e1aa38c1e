import { base64Of, isBase64 } from "./binary";
import { canonicalNumber } from "./numbers";
import { checkedSet, exactDigits, hasRepeats } from "./scalars";
import { BIT, BROKEN_SET, type Shape, shapeSignature, typeNames } from "./shape";
import type { TypedValue } from "./typed";
import { ValueError } from "./value-error";

function ambiguous(seen: number): ValueError {
  return new ValueError(
    "AMBIGUOUS_TYPE",
    `was read with more than one type (${typeNames(seen).join(", ")}), and this value no longer shows which it had. Declare its type in a rule, keep items out of JSON text on the way, or read and write typed JSON.`,
  );
}

/** The remembered type of a text, as long as the text still fits it. */
export function rememberedText(text: string, seen: number): TypedValue {
  const digits = seen & BIT.N ? canonicalNumber(text) : undefined;
  const isBytes = (seen & BIT.B) !== 0 && isBase64(text);
  if (digits === undefined && !isBytes) return { S: text };
  if (seen & BIT.S || (digits !== undefined && isBytes)) throw ambiguous(seen);
  return isBytes ? { B: text } : { N: text.startsWith("+") ? digits : text };
}

function digitsOf(member: unknown): string | undefined {
  const text = typeof member === "number" || typeof member === "string" ? String(member) : exactDigits(member);
  return text === undefined ? undefined : canonicalNumber(text);
}

const SETS = [
  { type: "SS", memberOf: (member: unknown) => (typeof member === "string" ? member : undefined) },
  { type: "NS", memberOf: digitsOf },
  { type: "BS", memberOf: base64Of },
] as const;

/** The remembered set type of an array, as long as the array is still such a set. */
export function rememberedSet(array: unknown[], seen: number): TypedValue | undefined {
  let found: TypedValue | undefined;
  for (const { type, memberOf } of SETS) {
    if ((seen & BIT[type]) === 0) continue;
    const converted = array.map(memberOf);
    if (converted.includes(undefined)) continue;
    const members = converted as string[];
    if (seen & BROKEN_SET) checkedSet(members);
    else if (members.length === 0 || hasRepeats(members)) continue;
    if (found || seen & BIT.L) throw ambiguous(seen);
    found = type === "SS" ? { SS: members } : type === "NS" ? { NS: members } : { BS: members };
  }
  return found;
}

function textOf(member: unknown): string {
  try {
    return JSON.stringify(member) ?? "";
  } catch {
    return "";
  }
}

/** For a list whose members differed in type: each member's own shape where its content identifies it. */
export function memberShapes(members: unknown[], list: Shape): (Shape | undefined)[] {
  const texts = Array.from(members, textOf);
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  const candidates = new Map<string, (Shape | undefined)[]>();
  for (const [text, count] of counts) {
    const shapes = list.membersByText?.get(text);
    if (!shapes) continue;
    // Equal members of different types can be told apart only by their order, and only while all are there.
    if (shapes.length === count) candidates.set(text, shapes.toReversed());
    else if (new Set(shapes.map(shapeSignature)).size === 1) candidates.set(text, Array(count).fill(shapes[0]));
  }
  return texts.map((text) => (candidates.has(text) ? candidates.get(text)?.pop() : list.members));
}
