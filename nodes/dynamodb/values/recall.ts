import { type Origin, originOf, type Recall, setOrigin, sourceOf } from "./origin";
import { Shape, shapeFromTypeMap, shapeSignature } from "./shape";
import { isRecord, type PlainItem } from "./typed";

function withFields(origin: Origin | undefined, fields: Shape["fields"]): Origin | undefined {
  if (!fields) return origin;
  const shape = Object.assign(new Shape(), { fields, otherFields: origin?.shape.otherFields });
  return { shape, partOf: origin?.partOf };
}

/**
 * Merging two items keeps only one of their marks. An attribute that the marked item's source has never delivered takes
 * its type from another item on the message that has it.
 */
function withBorrowed(origin: Origin | undefined, lenders: readonly Origin[]): Origin | undefined {
  let fields: Shape["fields"];
  for (const { census, shape } of lenders) {
    if (!shape.fields || (census && census === origin?.census)) continue;
    for (const [name, field] of shape.fields) {
      if (!(origin?.census?.root ?? origin?.shape)?.field(name))
        (fields ??= new Map(origin?.shape.fields)).set(name, field);
    }
  }
  return withFields(origin, fields);
}

/** The attributes for which `types` says something that no node of ours put there. */
function setByHand(types: Record<string, unknown>, generated: Record<string, string> | undefined): Shape["fields"] {
  let edited: Record<string, unknown> | undefined;
  for (const path in types) if (types[path] !== generated?.[path]) (edited ??= {})[path] = types[path];
  const fields = edited && shapeFromTypeMap(edited).fields;
  if (!fields) return undefined;
  const all = shapeFromTypeMap(types);
  for (const name of fields.keys()) fields.set(name, all.field(name) as Shape);
  return fields;
}

/** For an item that has lost its mark. */
function fromMessage(item: PlainItem, types: unknown, messageId: string | undefined): Origin | undefined {
  if (!isRecord(types)) return undefined;
  const source = sourceOf(types);
  if (!source) return { shape: shapeFromTypeMap(types), partOf: undefined };
  const { census, partOf } = source;
  if (!census.isMixed) return { shape: census.root, partOf, census };
  // After a Join, the types are the last member's, so its item's shape counts only on the message that it was made for.
  const sole = messageId !== undefined && source.messageId === messageId ? source.sole?.shape : undefined;
  const byKey = census.recall(item);
  const isContested = sole && byKey && sole !== byKey && shapeSignature(sole) !== shapeSignature(byKey);
  return { shape: (!isContested && (sole ?? byKey)) || census.root, partOf, census };
}

/**
 * An item's own mark is exact. Failing that, `types` (from the message) is asked. `others` are the origins of items
 * elsewhere on the message.
 */
export function recallFrom(
  types: unknown,
  messageId: string | undefined,
  isLoneItem: boolean,
  others?: Origin[],
): Recall {
  let known: { lenders: Origin[]; byHand: Shape["fields"]; unlinked: Origin | undefined } | undefined;
  return (item) => {
    const own = originOf(item);
    const source = isRecord(types) ? sourceOf(types) : undefined;
    const byHand = known ? known.byHand : isRecord(types) ? setByHand(types, source?.generated) : undefined;
    if (own && !others && !byHand && (!source || own.census === source.census)) return own;
    known ??= {
      byHand,
      unlinked: source ? undefined : fromMessage(item, types, undefined),
      lenders: [
        ...(others ?? []),
        ...(source ? [source.sole ?? { census: source.census, partOf: source.partOf, shape: source.census.root }] : []),
      ].map((lender) => (isLoneItem ? lender : { ...lender, shape: lender.census?.root ?? lender.shape })),
    };
    const found = own ?? known.unlinked ?? fromMessage(item, types, isLoneItem ? messageId : undefined);
    const origin = withBorrowed(found, known.lenders);
    return byHand && found !== known.unlinked
      ? withFields(origin, new Map([...(origin?.shape.fields ?? []), ...byHand]))
      : origin;
  };
}

/** Before an item leaves the message that knows about it: marks it, and lets its key stand for it from now on. */
export function pin(item: PlainItem, recall: Recall): void {
  const own = originOf(item);
  const origin = recall(item);
  if (origin && origin !== own && Object.isExtensible(item)) setOrigin(item, origin);
  if (own) own.census?.remember(item, own.shape);
}
