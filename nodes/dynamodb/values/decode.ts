import { Census } from "./census";
import { CLOSE_LIST, CLOSE_MAP, COLON, JsonBytes, OPEN_LIST, OPEN_MAP } from "./json-bytes";
import { ObjectWalker } from "./object-walker";
import { linkedTypeMap, type MarkedItem, ORIGIN, type Origin, originOf, Source, type TableIdentity } from "./origin";
import { Shape, type TypeMap } from "./shape";
import { TypeRecorder } from "./type-recorder";
import { getAttribute, type PlainItem, setAttribute, type TypedItem } from "./typed";
import { WireWalker } from "./wire-walker";

export interface DecoderOptions {
  binary?: "base64" | "buffer";
  keyNames?: string[];
  /** Set when the items lack attributes that this table holds. */
  partOf?: TableIdentity;
  /** To share with other decoders of the same table, whose items a flow may gather into one message. */
  census?: Census;
}

/** Items of a reply that are still bytes, with commas between them. */
export interface Portion {
  bytes: Buffer;
  count: number;
}

/** Where a reply holds items or keys, each alone or in an array: `{Items: "item"}`. "portions" is for an array. */
export type Layout = "item" | "key" | "portions" | { [property: string]: Layout };

const PORTION_BYTES = 100_000;
const NOTHING_TO_REMEMBER = new Shape();

/** Turns the typed items of one source into plain JSON, and remembers the types that plain JSON cannot show. */
export class Decoder {
  readonly #census: Census;
  readonly #recorder: TypeRecorder;
  readonly #objects: ObjectWalker;
  readonly #partOf: TableIdentity | undefined;
  #mark: () => Origin;

  constructor({ binary, keyNames, partOf, census }: DecoderOptions = {}) {
    this.#census = census ?? new Census(keyNames);
    this.#recorder = new TypeRecorder(this.#census, binary === "buffer");
    this.#objects = new ObjectWalker(this.#recorder);
    this.#partOf = partOf;
    this.#mark = this.#markFor(NOTHING_TO_REMEMBER);
  }

  item(typed: TypedItem): PlainItem {
    const item = this.key(typed);
    if (this.#census.isMixed) this.#rememberAll([item]);
    return item;
  }

  /** Converts like item(), but does not stand for the item that has this key. */
  key(typed: TypedItem): PlainItem {
    return this.#marked(this.#objects.item(typed));
  }

  items(typed: TypedItem[]): PlainItem[] {
    return this.#rememberAll(typed.map((each) => this.key(each)));
  }

  /** Parses a reply from DynamoDB, with plain items where `layout` says. Several times as fast as parsing it first. */
  reply<Reply>(body: Buffer, layout: Layout): Reply {
    const json = new JsonBytes(body);
    const wire = new WireWalker(this.#recorder, json);
    const items: PlainItem[] = [];
    const read = (place: Layout | undefined): unknown => {
      const next = json.peek();
      if (place === "portions") return portionsOf(json, body);
      if (next === OPEN_LIST) {
        const list: unknown[] = [];
        for (let hasMore = json.open(OPEN_LIST, CLOSE_LIST); hasMore; hasMore = json.more(CLOSE_LIST))
          list.push(read(place));
        return list;
      }
      if (next !== OPEN_MAP) return json.isAtText() ? json.text() : json.literal();
      if (typeof place === "string") {
        const item = wire.item();
        // A key gets no mark, which would replace its item's in {...newImage, ...keys}.
        if (place === "item") items.push(this.#marked(item));
        return item;
      }
      const record: PlainItem = {};
      for (let hasMore = json.open(OPEN_MAP, CLOSE_MAP); hasMore; hasMore = json.more(CLOSE_MAP)) {
        const name = json.text();
        json.expect(COLON);
        setAttribute(record, name, read(place && getAttribute(place, name)));
      }
      return record;
    };
    this.#recorder.abandonMaps();
    if (json.peek() !== OPEN_MAP) throw json.malformed();
    const reply = read(layout);
    if (json.peek() !== undefined) throw json.malformed();
    this.#rememberAll(items);
    return reply as Reply;
  }

  /** Items that are made only as they are needed die young, which is cheap for the garbage collector. */
  portion({ bytes, count }: Portion): PlainItem[] {
    const json = new JsonBytes(bytes);
    const wire = new WireWalker(this.#recorder, json);
    const items = [this.#marked(wire.item())];
    while (items.length < count && json.more(CLOSE_LIST)) items.push(this.#marked(wire.item()));
    return this.#rememberAll(items);
  }

  /** `msg.dynamodb.types` for a message that holds this one item. */
  typesOfOne(item: PlainItem, messageId: string): TypeMap {
    const sole = originOf(item) ?? this.#markFor(NOTHING_TO_REMEMBER)();
    return linkedTypeMap(new Source(this.#census, this.#partOf, sole, messageId));
  }

  /** `msg.dynamodb.types` for a message that holds any number of this source's items. */
  typesOfMany(): TypeMap {
    return linkedTypeMap(new Source(this.#census, this.#partOf));
  }

  #marked(item: PlainItem): PlainItem {
    const shape = this.#recorder.shape ?? NOTHING_TO_REMEMBER;
    if (this.#mark().shape !== shape) this.#mark = this.#markFor(shape);
    (item as MarkedItem)[ORIGIN] = this.#mark;
    return item;
  }

  #markFor(shape: Shape): () => Origin {
    const origin: Origin = { shape, partOf: this.#partOf, census: this.#census };
    return () => origin;
  }

  /** All at once, since it may be the last of them that shows the types to be mixed. */
  #rememberAll(items: PlainItem[]): PlainItem[] {
    if (this.#census.isMixed) for (const item of items) this.#census.remember(item, (originOf(item) as Origin).shape);
    return items;
  }
}

function portionsOf(json: JsonBytes, body: Buffer): Portion[] {
  const portions: Portion[] = [];
  for (let hasMore = json.open(OPEN_LIST, CLOSE_LIST); hasMore;) {
    const start = json.position;
    let count = 0;
    for (; hasMore && json.position - start < PORTION_BYTES; count++) {
      json.skipMap();
      hasMore = json.more(CLOSE_LIST);
    }
    portions.push({ bytes: body.subarray(start, json.position), count });
  }
  return portions;
}
