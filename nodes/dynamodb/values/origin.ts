import type { Census } from "./census";
import { Shape, shapeFromTypeMap, type TypeMap, typeMapOf } from "./shape";
import { isRecord, type PlainItem } from "./typed";

export interface TableIdentity {
  name: string;
  id: string | undefined;
  /** The top-level attributes that were read only in part. */
  cut?: string[];
}

/** What is remembered about an item that a node delivered. */
export interface Origin {
  shape: Shape;
  /** The table that holds more attributes of this item than were read. */
  partOf: TableIdentity | undefined;
  /** Of the node that read it. */
  census?: Census;
  /** Worked out on first use, and shared by the items that share this origin. */
  types?: TypeMap;
}

/**
 * Items and type maps carry a function under these keys. A symbol is invisible in JSON but is copied by spreading and by
 * Node-RED's cloning, and a function is cloned by reference, at no cost.
 */
export const ORIGIN = Symbol.for("aws-dynamodb.origin");
const SOURCE = Symbol.for("aws-dynamodb.source");

export interface MarkedItem {
  [ORIGIN]?: () => Origin;
}

export function originOf(item: object): Origin | undefined {
  return (item as MarkedItem)[ORIGIN]?.();
}

/** For items that no Decoder has marked, such as typed ones: a writer must still know that they are not whole. */
export function markPartial<Item extends object>(items: Item[], partOf: TableIdentity | undefined): Item[] {
  if (!partOf) return items;
  const untyped = new Shape();
  for (const item of items) {
    const origin = { shape: untyped, ...originOf(item), partOf };
    (item as MarkedItem)[ORIGIN] = () => origin;
  }
  return items;
}

interface Source {
  census: Census;
  partOf: TableIdentity | undefined;
  /** Present when the message held one item. */
  sole: Origin | undefined;
  messageId: string | undefined;
}

/** The value of `msg.dynamodb.types`, linked to the fuller knowledge of the node that made it. */
export function linkedTypeMap(source: Source): TypeMap {
  const { sole, census } = source;
  const types = { ...(sole ? (sole.types ??= typeMapOf(sole.shape)) : census.typeMap) };
  (types as { [SOURCE]?: () => Source })[SOURCE] = () => source;
  return types;
}

/** Finds the origin of the items on one message. */
export type Recall = (item: PlainItem) => Origin | undefined;

/**
 * Merging two items keeps only one of their marks. An attribute that the marked item's source has never delivered takes
 * its type from another item on the message that has it.
 */
function withBorrowed(origin: Origin | undefined, lenders: Origin[]): Origin | undefined {
  let fields: Shape["fields"];
  for (const { census, shape } of lenders) {
    if (!shape.fields || (census && census === origin?.census)) continue;
    for (const [name, field] of shape.fields) {
      if (!(origin?.census?.root ?? origin?.shape)?.field(name))
        (fields ??= new Map(origin?.shape.fields)).set(name, field);
    }
  }
  if (!fields) return origin;
  const shape = Object.assign(new Shape(), { fields, otherFields: origin?.shape.otherFields });
  return { shape, partOf: origin?.partOf };
}

/**
 * An item's own mark is exact. Failing that, `types` (from the message) is asked. After a Join those are only the last
 * member's, so its sole item's shape counts only for a lone item on the very message that it was made for. `others` are
 * the origins of items elsewhere on the message.
 */
export function recallFrom(
  types: unknown,
  messageId: string | undefined,
  isLoneItem: boolean,
  others: Origin[] = [],
): Recall {
  const source = isRecord(types) ? (types as { [SOURCE]?: () => Source })[SOURCE]?.() : undefined;
  const lenders = isLoneItem ? others : others.map((other) => ({ ...other, shape: other.census?.root ?? other.shape }));
  if (!source) {
    let listed: Origin | undefined;
    const fromTypes = (): Origin | undefined =>
      isRecord(types) ? (listed ??= { shape: shapeFromTypeMap(types), partOf: undefined }) : undefined;
    return (item) => withBorrowed(originOf(item) ?? fromTypes(), lenders);
  }
  const { census, partOf, sole } = source;
  const fallback = isLoneItem && sole && source.messageId === messageId ? sole.shape : undefined;
  const all = [...lenders, { shape: fallback ?? census.root, partOf, census }];
  return (item) =>
    withBorrowed(originOf(item) ?? { shape: fallback ?? census.recall(item) ?? census.root, partOf, census }, all);
}
