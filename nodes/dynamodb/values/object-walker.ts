import { LIMITS } from "../limits";
import type { CensusPath } from "./census";
import { shortNumber } from "./numbers";
import { hasRepeats } from "./scalars";
import type { Shape } from "./shape";
import type { TypeRecorder } from "./type-recorder";
import { type PlainItem, setAttribute, type TypedItem, type TypedValue } from "./typed";
import { requireItem, soleTag, wireContent } from "./typed-input";
import { tooDeep, tooLarge, ValueError } from "./value-error";

/** Reads typed JSON that is held as objects. It may come from a user, so it is checked, and left as it was. */
export class ObjectWalker {
  readonly #recorder: TypeRecorder;
  #valuesLeft = 0;

  constructor(recorder: TypeRecorder) {
    this.#recorder = recorder;
  }

  item(typed: unknown): PlainItem {
    this.#valuesLeft = LIMITS.itemBytes;
    try {
      return this.#map(requireItem(typed), this.#recorder.census.root, 1);
    } catch (error) {
      this.#recorder.abandonMaps();
      throw error;
    }
  }

  #map(map: Record<string, unknown>, path: CensusPath, depth: number): PlainItem {
    if (depth > LIMITS.nesting && Object.keys(map).length > 0) throw tooDeep();
    const recorder = this.#recorder;
    const plain = path.newMap();
    const start = recorder.startMap();
    let field: CensusPath | undefined;
    let name = "";
    try {
      for (name in map) {
        const expected: CensusPath | undefined = field ? field.nextField : path.firstField;
        field = expected?.name === name ? expected : recorder.census.fieldAfter(path, field, name);
        setAttribute(plain, name, this.#value(map[name], field, depth));
        recorder.field(name);
      }
    } catch (error) {
      throw ValueError.at(name, error);
    }
    recorder.endMap(start, path);
    return plain;
  }

  #list(list: unknown[], path: CensusPath, depth: number): unknown[] {
    if (depth > LIMITS.nesting && list.length > 0) throw tooDeep();
    const recorder = this.#recorder;
    const members: unknown[] = [];
    let shapes: (Shape | undefined)[] | undefined;
    try {
      for (const member of list) {
        const index = members.push(this.#value(member, path.memberPath(), depth)) - 1;
        if (recorder.shape) (shapes ??= [])[index] = recorder.shape;
      }
    } catch (error) {
      throw ValueError.at(members.length, error);
    }
    return recorder.list(members, shapes, path);
  }

  #value(input: unknown, path: CensusPath, depth: number): unknown {
    if (--this.#valuesLeft < 0) throw tooLarge("far too large");
    const recorder = this.#recorder;
    recorder.shape = undefined;
    const tag = soleTag(input);
    // Most values are text or a short number, and need no further check.
    if (tag === "S" && typeof (input as TypedValue).S === "string")
      return recorder.text((input as TypedValue).S as string, path);
    const number = tag === "N" ? shortNumber((input as TypedValue).N) : undefined;
    if (number !== undefined) return number;
    const content = wireContent(input, tag);
    switch (tag) {
      case "M":
        return this.#map(content as TypedItem, path, depth + 1);
      case "L":
        return this.#list(content as unknown[], path, depth + 1);
      case "N":
        return recorder.number(content as string, path);
      case "B":
        return recorder.binary(content as string, path);
      case "SS":
      case "NS":
      case "BS": {
        const members = content as string[];
        return recorder.set(tag, members, path, members.length === 0 || hasRepeats(members));
      }
      default:
        return tag === "NULL" ? null : content;
    }
  }
}
