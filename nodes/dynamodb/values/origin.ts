import type { Census } from "./census";
import { Shape, type TypeMap, typeMapOf } from "./shape";
import type { PlainItem } from "./typed";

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

/** Finds the origin of the items on one message. */
export type Recall = (item: PlainItem) => Origin | undefined;

export function setOrigin(item: object, origin: Origin): void {
  (item as MarkedItem)[ORIGIN] = () => origin;
}

/** For items that no Decoder has marked, such as typed ones: a writer must still know that they are not whole. */
export function markPartial<Item extends object>(items: Item[], partOf: TableIdentity | undefined): Item[] {
  if (!partOf) return items;
  const untyped = new Shape();
  for (const item of items) setOrigin(item, { shape: untyped, ...originOf(item), partOf });
  return items;
}

/** The fuller knowledge of the node that made a type map. */
export class Source {
  readonly census: Census;
  readonly partOf: TableIdentity | undefined;
  /** Present when the message held one item. */
  readonly sole: Origin | undefined;
  readonly messageId: string | undefined;
  /** The map as it was made. */
  readonly generated: TypeMap;

  constructor(census: Census, partOf: TableIdentity | undefined, sole?: Origin, messageId?: string) {
    this.census = census;
    this.partOf = partOf;
    this.sole = sole;
    this.messageId = messageId;
    this.generated = sole ? (sole.types ??= typeMapOf(sole.shape)) : census.typeMap;
  }
}

type LinkedTypeMap = { [SOURCE]?: () => Source };

/** The value of `msg.dynamodb.types`. */
export function linkedTypeMap(source: Source): TypeMap {
  const types = { ...source.generated };
  (types as LinkedTypeMap)[SOURCE] = () => source;
  return types;
}

export function sourceOf(types: object): Source | undefined {
  return (types as LinkedTypeMap)[SOURCE]?.();
}
