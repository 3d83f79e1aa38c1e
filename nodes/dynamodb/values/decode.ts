import { LIMITS } from "../limits";
import { Census } from "./census";
import { plainNumber } from "./numbers";
import { linkedTypeMap, type MarkedItem, ORIGIN, type Origin, originOf, type TableIdentity } from "./origin";
import { hasRepeats } from "./scalars";
import { BIT, BROKEN_SET, Shape, shapeOfList, type TypeMap } from "./shape";
import { type PlainItem, setAttribute, type TypedItem, type TypedValue } from "./typed";
import { requireItem, wireForm } from "./typed-input";
import { tooDeep, tooLarge, ValueError } from "./value-error";

export interface DecoderOptions {
  binary?: "base64" | "buffer";
  keyNames?: string[];
  /** Set when the items lack attributes that this table holds. */
  partOf?: TableIdentity;
  /** The items come from a user, so they are checked and left untouched. DynamoDB's own are converted in place. */
  fromUser?: boolean;
}

const NOTHING_TO_REMEMBER = new Shape();
const LEAVES = Array.from({ length: 2 * BROKEN_SET }, (_, seen) => new Shape(seen));
const toBuffer = (base64: string): Buffer => Buffer.from(base64, "base64");

/** Turns the typed items of one source into plain JSON, and remembers the types that plain JSON cannot show. */
export class Decoder {
  readonly #census: Census;
  readonly #partOf: TableIdentity | undefined;
  readonly #asBuffers: boolean;
  readonly #fromUser: boolean;
  readonly #ordinaryMark: () => Origin;
  /** The second result of #value: the shape of what it just returned. */
  #shape: Shape | undefined;
  #valuesLeft = 0;

  constructor({ binary, keyNames, partOf, fromUser = false }: DecoderOptions = {}) {
    this.#census = new Census(keyNames);
    this.#partOf = partOf;
    this.#asBuffers = binary === "buffer";
    this.#fromUser = fromUser;
    this.#ordinaryMark = this.#markFor(NOTHING_TO_REMEMBER);
  }

  item(typed: TypedItem): PlainItem {
    const item = this.key(typed);
    if (this.#census.isMixed) this.#census.remember(item, shapeOf(item));
    return item;
  }

  /** Converts like item(), but does not stand for the item that has this key. */
  key(typed: TypedItem): PlainItem {
    this.#valuesLeft = LIMITS.itemBytes;
    const item = this.#map(this.#fromUser ? (requireItem(typed) as TypedItem) : typed, this.#census.root, 1);
    (item as MarkedItem)[ORIGIN] = this.#shape ? this.#markFor(this.#shape) : this.#ordinaryMark;
    return item;
  }

  items(typed: TypedItem[]): PlainItem[] {
    const items = typed.map((each) => this.key(each));
    if (this.#census.isMixed) for (const item of items) this.#census.remember(item, shapeOf(item));
    return items;
  }

  /** `msg.dynamodb.types` for a message that holds this one item. */
  typesOfOne(item: PlainItem, messageId: string): TypeMap {
    return linkedTypeMap({ census: this.#census, partOf: this.#partOf, sole: { messageId, shape: shapeOf(item) } });
  }

  /** `msg.dynamodb.types` for a message that holds any number of this source's items. */
  typesOfMany(): TypeMap {
    return linkedTypeMap({ census: this.#census, partOf: this.#partOf });
  }

  #markFor(shape: Shape): () => Origin {
    const origin = { shape, partOf: this.#partOf };
    return () => origin;
  }

  #map(map: TypedItem, path: Shape, depth: number): PlainItem {
    const plain: PlainItem = this.#fromUser ? {} : map;
    let shape: Shape | undefined;
    let name = "";
    try {
      for (name in map) {
        const value = this.#value(map[name] as TypedValue, this.#census.fieldOf(path, name), depth);
        setAttribute(plain, name, value);
        if (this.#shape) ((shape ??= new Shape()).fields ??= new Map()).set(name, this.#shape);
      }
    } catch (error) {
      throw ValueError.at(name, error);
    }
    this.#shape = shape;
    return plain;
  }

  #list(list: TypedValue[], path: Shape, depth: number): unknown[] {
    const plain: unknown[] = this.#fromUser ? [] : list;
    let shapes: (Shape | undefined)[] | undefined;
    let index = 0;
    try {
      for (; index < list.length; index++) {
        plain[index] = this.#value(list[index] as TypedValue, (path.members ??= new Shape()), depth);
        if (this.#shape) (shapes ??= [])[index] = this.#shape;
      }
    } catch (error) {
      throw ValueError.at(index, error);
    }
    this.#shape = shapes && shapeOfList(plain, shapes);
    return plain;
  }

  #value(input: TypedValue, path: Shape, depth: number): unknown {
    const value = this.#fromUser ? this.#checked(input, depth) : input;
    this.#shape = undefined;
    const { S: text } = value;
    if (text !== undefined) {
      if ((path.seen & BIT.S) === 0) this.#census.note(path, BIT.S);
      return text;
    }
    const { N: digits } = value;
    if (digits !== undefined) {
      const number = plainNumber(digits);
      if (typeof number === "string") this.#remember(path, BIT.N);
      return number;
    }
    if (value.M) return this.#map(value.M, path, depth + 1);
    if (value.L) {
      if ((path.seen & BIT.L) === 0) this.#census.note(path, BIT.L);
      return this.#list(value.L, path, depth + 1);
    }
    if (value.BOOL !== undefined) return value.BOOL;
    if (value.NULL) return null;
    if (value.B !== undefined) {
      this.#remember(path, BIT.B);
      return this.#asBuffers ? toBuffer(value.B) : value.B;
    }
    if (value.SS) return this.#set(value.SS, path, BIT.SS);
    if (value.NS) return this.#set(value.NS, path, BIT.NS).map(plainNumber);
    if (!value.BS) throw new ValueError("UNKNOWN_TYPE", "has a type that this version of the pack does not know.");
    const members = this.#set(value.BS, path, BIT.BS);
    return this.#asBuffers ? members.map(toBuffer) : members;
  }

  #set(members: string[], path: Shape, bit: number): string[] {
    const isBroken = this.#fromUser && (members.length === 0 || hasRepeats(members));
    this.#remember(path, isBroken ? bit | BROKEN_SET : bit);
    return this.#fromUser ? [...members] : members;
  }

  #remember(path: Shape, bits: number): void {
    if ((path.seen & bits) !== bits) this.#census.note(path, bits);
    this.#shape = LEAVES[bits];
  }

  #checked(input: unknown, depth: number): TypedValue {
    if (depth > LIMITS.nesting) throw tooDeep();
    if (--this.#valuesLeft < 0) throw tooLarge("far too large");
    return wireForm(input);
  }
}

function shapeOf(item: PlainItem): Shape {
  return originOf(item)?.shape ?? NOTHING_TO_REMEMBER;
}
