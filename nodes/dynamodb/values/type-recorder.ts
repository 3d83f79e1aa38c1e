import type { Census, CensusPath } from "./census";
import { plainNumber } from "./numbers";
import { BIT, BROKEN_SET, Shape, shapeOfList } from "./shape";

const LEAVES = Array.from({ length: 2 * BROKEN_SET }, (_, seen) => new Shape(seen));
const MOST_RECENT_SHAPES = 4;
const toBuffer = (base64: string): Buffer => Buffer.from(base64, "base64");

/**
 * The rules for typed → plain, whether the typed value is an object or bytes: each method gives the plain value, notes
 * its type in the census, and leaves in `shape` what must be remembered about it.
 */
export class TypeRecorder {
  readonly census: Census;
  /** The walker clears this before each value. */
  shape: Shape | undefined = undefined;
  readonly #asBuffers: boolean;
  /** Names and shapes, in turn, of the maps that are being read. */
  readonly #fields: (string | Shape)[] = [];

  constructor(census: Census, asBuffers: boolean) {
    this.census = census;
    this.#asBuffers = asBuffers;
  }

  text(text: string, path: CensusPath): string {
    if ((path.seen & BIT.S) === 0) this.census.note(path, BIT.S);
    return text;
  }

  number(value: number | string, path: CensusPath): number | string {
    const number = typeof value === "string" ? plainNumber(value) : value;
    if (typeof number === "string") this.#remember(path, BIT.N);
    return number;
  }

  binary(base64: string, path: CensusPath): string | Buffer {
    this.#remember(path, BIT.B);
    return this.#asBuffers ? toBuffer(base64) : base64;
  }

  /** Takes `members` over. */
  set(type: "SS" | "NS" | "BS", members: (string | number)[], path: CensusPath, isBroken = false): unknown[] {
    this.#remember(path, BIT[type] | (isBroken ? BROKEN_SET : 0));
    if (type === "NS") return members.map((member) => (typeof member === "string" ? plainNumber(member) : member));
    return type === "BS" && this.#asBuffers ? (members as string[]).map(toBuffer) : members;
  }

  list(members: unknown[], shapes: (Shape | undefined)[] | undefined, path: CensusPath): unknown[] {
    if ((path.seen & BIT.L) === 0) this.census.note(path, BIT.L);
    const shared = shapes?.[0];
    if (shared && members.every((_, index) => shapes[index] === shared)) {
      if (path.recentList?.members !== shared) (path.recentList = new Shape()).members = shared;
      this.shape = path.recentList;
    } else this.shape = shapes && shapeOfList(members, shapes);
    return members;
  }

  /** Gives the mark to pass to endMap. */
  startMap(): number {
    return this.#fields.length;
  }

  /** Call after each value of a map. */
  field(name: string): void {
    if (this.shape) this.#fields.push(name, this.shape);
  }

  /** Most items of a table have one of a few shapes, so those are shared instead of built again. */
  endMap(start: number, path: CensusPath): void {
    const fields = this.#fields;
    const count = fields.length - start;
    this.shape = undefined;
    if (count === 0) return;
    const recent = (path.recentMaps ??= []);
    let found = recent.find(
      (each) => each.fields.length === count && each.fields.every((part, index) => part === fields[start + index]),
    );
    if (!found) {
      const shape = new Shape();
      shape.fields = new Map();
      for (let index = start; index < fields.length; index += 2)
        shape.fields.set(fields[index] as string, fields[index + 1] as Shape);
      if (recent.unshift((found = { fields: fields.slice(start), shape })) > MOST_RECENT_SHAPES) recent.pop();
    }
    this.shape = found.shape;
    while (fields.length > start) fields.pop();
  }

  /** After an item that could not be read. */
  abandonMaps(): void {
    this.#fields.length = 0;
  }

  #remember(path: CensusPath, bits: number): void {
    if ((path.seen & bits) !== bits) this.census.note(path, bits);
    this.shape = LEAVES[bits];
  }
}
