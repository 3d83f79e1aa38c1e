import type { CensusPath } from "./census";
import { CLOSE_LIST, CLOSE_MAP, COLON, type JsonBytes, OPEN_LIST, OPEN_MAP, packed } from "./json-bytes";
import type { Shape } from "./shape";
import type { TypeRecorder } from "./type-recorder";
import { type PlainItem, setAttribute, TYPE_NAMES } from "./typed";

const [S, N, B, BOOL, NULL, SS, NS, BS, L, M] = TYPE_NAMES.map(packed);

/** Reads typed JSON straight from the bytes of a reply, so the `{"S": …}` around each value is never built. */
export class WireWalker {
  readonly #recorder: TypeRecorder;
  readonly #json: JsonBytes;
  /** The members of the lists being read. An array cut from here has no spare room, and V8 never makes it in the old heap. */
  readonly #members: unknown[] = [];

  constructor(recorder: TypeRecorder, json: JsonBytes) {
    this.#recorder = recorder;
    this.#json = json;
  }

  item(): PlainItem {
    return this.#map(this.#recorder.census.root);
  }

  #map(path: CensusPath): PlainItem {
    const json = this.#json;
    const recorder = this.#recorder;
    const plain = path.newMap();
    const start = recorder.startMap();
    let field: CensusPath | undefined;
    for (let hasMore = json.open(OPEN_MAP, CLOSE_MAP); hasMore; hasMore = json.more(CLOSE_MAP)) {
      // Items mostly list their attributes in the same order, and comparing bytes is cheaper than making a string.
      const expected: CensusPath | undefined = field ? field.nextField : path.firstField;
      let name: string;
      if (expected && json.accept(expected.quotedName)) {
        field = expected;
        name = expected.name as string;
      } else {
        name = json.text();
        field = recorder.census.fieldAfter(path, field, name);
        name = field.name ?? name;
      }
      json.expect(COLON);
      setAttribute(plain, name, this.#value(field));
      recorder.field(name);
    }
    recorder.endMap(start, path);
    return plain;
  }

  #list(path: CensusPath): unknown[] {
    const json = this.#json;
    const recorder = this.#recorder;
    const members = this.#members;
    const start = members.length;
    let shapes: (Shape | undefined)[] | undefined;
    for (let hasMore = json.open(OPEN_LIST, CLOSE_LIST); hasMore; hasMore = json.more(CLOSE_LIST)) {
      const member = this.#value(path.memberPath());
      const index = members.push(member) - 1 - start;
      if (recorder.shape) (shapes ??= [])[index] = recorder.shape;
    }
    return recorder.list(members.splice(start), shapes, path);
  }

  #set(type: "SS" | "NS" | "BS", path: CensusPath): unknown[] {
    const json = this.#json;
    const members = this.#members as (string | number)[];
    const start = members.length;
    for (let hasMore = json.open(OPEN_LIST, CLOSE_LIST); hasMore; hasMore = json.more(CLOSE_LIST)) {
      members.push(type === "NS" ? json.numberText() : json.text());
    }
    return this.#recorder.set(type, members.splice(start), path);
  }

  #value(path: CensusPath): unknown {
    const json = this.#json;
    json.expect(OPEN_MAP);
    const tag = json.shortWord();
    json.expect(COLON);
    const value = this.#content(tag, path);
    json.expect(CLOSE_MAP);
    return value;
  }

  #content(tag: number, path: CensusPath): unknown {
    const json = this.#json;
    const recorder = this.#recorder;
    recorder.shape = undefined;
    switch (tag) {
      case S:
        return recorder.text(json.text(), path);
      case N:
        return recorder.number(json.numberText(), path);
      case M:
        return this.#map(path);
      case L:
        return this.#list(path);
      case BOOL:
        return json.literal();
      case NULL:
        json.literal();
        return null;
      case B:
        return recorder.binary(json.text(), path);
      case SS:
        return this.#set("SS", path);
      case NS:
        return this.#set("NS", path);
      case BS:
        return this.#set("BS", path);
      default:
        throw json.malformed();
    }
  }
}
