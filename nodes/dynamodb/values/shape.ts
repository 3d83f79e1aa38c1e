import { ANY_MEMBER, ANY_NAME, formatPath, parsePath, type Step } from "../expressions/path";
import { getAttribute, isRecord } from "./typed";

/** The types that plain JSON cannot tell apart: three that look like text and four that look like an array. */
export const BIT = { S: 1, N: 2, B: 4, L: 8, SS: 16, NS: 32, BS: 64 } as const;
/** Marks a set that DynamoDB would refuse, so that it is refused on the way back too instead of becoming a list. */
export const BROKEN_SET = 128;

const TEXT_BITS = BIT.S | BIT.N | BIT.B;
const ARRAY_BITS = BIT.L | BIT.SS | BIT.NS | BIT.BS;
const EVIDENT_BITS = BIT.S | BIT.L;

/** The remembered types at one path and below it. */
export class Shape {
  /** Which of BIT were seen here. */
  seen: number;
  fields: Map<string, Shape> | undefined = undefined;
  /** Stands for the names of a map that had too many to list. */
  otherFields: Shape | undefined = undefined;
  members: Shape | undefined = undefined;
  /** Where the members of a list differ in type: their shapes by their JSON text, in order of appearance. */
  membersByText: Map<string, (Shape | undefined)[]> | undefined = undefined;

  constructor(seen = 0) {
    this.seen = seen;
  }

  field(name: string): Shape | undefined {
    return this.fields?.get(name) ?? this.otherFields;
  }
}

const hasSeveralBits = (bits: number): boolean => (bits & (bits - 1)) !== 0;

export function isMixed(seen: number): boolean {
  return hasSeveralBits(seen & TEXT_BITS) || hasSeveralBits(seen & ARRAY_BITS);
}

export function typeNames(seen: number): string[] {
  return Object.entries(BIT).flatMap(([name, bit]) => (seen & bit ? [name] : []));
}

function childAt(shape: Shape, step: Step): Shape {
  if (step === ANY_NAME) return (shape.otherFields ??= new Shape());
  if (typeof step !== "string") return (shape.members ??= new Shape());
  let child = (shape.fields ??= new Map()).get(step) as Shape | undefined;
  if (!child) shape.fields.set(step, (child = new Shape()));
  return child;
}

function mergeInto(target: Shape, source: Shape): Shape {
  target.seen |= source.seen;
  source.fields?.forEach((field, name) => mergeInto(childAt(target, name), field));
  if (source.otherFields) mergeInto(childAt(target, ANY_NAME), source.otherFields);
  if (source.members) mergeInto(childAt(target, ANY_MEMBER), source.members);
  return target;
}

/** Notes in `merged` where `value` holds ordinary text or a list. Returns whether any path it visited is mixed. */
function noteEvident(merged: Shape, value: unknown, own: Shape | undefined): boolean {
  let mixed = own?.membersByText !== undefined;
  if (!own?.seen && merged.seen) merged.seen |= typeof value === "string" ? BIT.S : Array.isArray(value) ? BIT.L : 0;
  if (Array.isArray(value)) {
    // A list with a shape has been through this already.
    const { members } = merged;
    if (members && !own?.seen) for (const each of value) mixed = noteEvident(members, each, own?.members) || mixed;
  } else if (merged.fields && isRecord(value)) {
    for (const [name, field] of merged.fields) {
      mixed = noteEvident(field, getAttribute(value, name), own?.fields?.get(name)) || mixed;
    }
  }
  return mixed || isMixed(merged.seen);
}

/** Positions are not trusted, since flows sort and filter lists: members share a shape, or are known by content. */
export function shapeOfList(members: unknown[], shapes: (Shape | undefined)[]): Shape {
  const list = new Shape();
  const merged = (list.members = new Shape());
  for (const shape of shapes) if (shape) mergeInto(merged, shape);
  let mixed = false;
  members.forEach((member, index) => (mixed = noteEvident(merged, member, shapes[index]) || mixed));
  if (!mixed) return list;
  const byText = (list.membersByText = new Map<string, (Shape | undefined)[]>());
  members.forEach((member, index) => {
    const text = JSON.stringify(member);
    const same = byText.get(text);
    if (same) same.push(shapes[index]);
    else byText.set(text, [shapes[index]]);
  });
  return list;
}

/** Paths and their types as `msg.dynamodb.types` shows them: `{"tags": "SS", "lines[*].code": "S|B"}`. */
export type TypeMap = Record<string, string>;

const LABELS = Array.from({ length: 2 * BROKEN_SET }, (_, seen) => typeNames(seen).join("|"));

function listTypes(shape: Shape, path: string, types: TypeMap): void {
  if (shape.seen & ~EVIDENT_BITS) types[path] = LABELS[shape.seen] as string;
  const prefix = path && `${path}.`;
  if (shape.otherFields) {
    const all = mergeInto(new Shape(), shape.otherFields);
    shape.fields?.forEach((field) => mergeInto(all, field));
    listTypes(all, `${prefix}*`, types);
  } else if (shape.fields) {
    for (const [name, field] of shape.fields) listTypes(field, prefix + formatPath([name]), types);
  }
  if (shape.members) listTypes(shape.members, `${path}[*]`, types);
}

export function typeMapOf(shape: Shape | undefined): TypeMap {
  const types: TypeMap = {};
  if (shape) listTypes(shape, "", types);
  return types;
}

export function shapeFromTypeMap(types: Record<string, unknown>): Shape {
  const root = new Shape();
  for (const [path, label] of Object.entries(types)) {
    const shape = parsePath(path).reduce(childAt, root);
    for (const name of String(label).split("|")) shape.seen |= getAttribute<number>(BIT, name) ?? 0;
  }
  return root;
}

/** Equal for shapes that give the same types. */
export function shapeSignature(shape: Shape | undefined): string {
  return JSON.stringify(shape, (_name, value: unknown) => (value instanceof Map ? [...value] : value)) ?? "";
}
