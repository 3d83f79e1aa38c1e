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
    const origin = { shape: originOf(item)?.shape ?? untyped, partOf };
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
 * An item's own mark is exact. Failing that, `types` (from the message) is asked. After a Join those are only the last
 * member's, so its sole item's shape counts only for a lone item on the very message that it was made for.
 */
export function recallFrom(types: unknown, messageId: string | undefined, isLoneItem: boolean): Recall {
  if (!isRecord(types)) return originOf;
  const source = (types as { [SOURCE]?: () => Source })[SOURCE]?.();
  if (!source) {
    let listed: Origin | undefined;
    return (item) => originOf(item) ?? (listed ??= { shape: shapeFromTypeMap(types), partOf: undefined });
  }
  const { census, partOf, sole } = source;
  const fallback = isLoneItem && sole && source.messageId === messageId ? sole.shape : undefined;
  return (item) => originOf(item) ?? { shape: fallback ?? census.recall(item) ?? census.root, partOf };
}
