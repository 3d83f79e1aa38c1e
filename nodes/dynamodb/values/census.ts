import { getAttribute, type PlainItem } from "./typed";
import { isMixed, Shape, shapeSignature, type TypeMap, typeMapOf } from "./shape";

// Maps whose names differ in every item would otherwise make this grow with the table.
const MOST_NAMES_IN_A_MAP = 1000;
const MOST_PATHS = 20_000;
const MOST_IDENTITIES = 50_000;
const LONGEST_IDENTITY = 4096;
const MOST_IDENTITY_TEXT = 8_000_000;

/**
 * Every type that one source has delivered at each path. It answers for items that have lost their own record of
 * types, as they do in a JSON node: a path that only ever had one type is safe, and a mixed one needs the item's key.
 */
export class Census {
  readonly root = new Shape();
  /** Some path has held two types that look alike in plain JSON. */
  isMixed = false;
  readonly #keyNames: string[] | undefined;
  #paths = 0;
  #identityText = 0;
  #typeMap: TypeMap | undefined;
  /** The census itself stands for a key that was seen with different shapes. */
  readonly #identities = new Map<string, Shape>();

  /** Without `keyNames`, an item is known by all of its content. */
  constructor(keyNames?: string[]) {
    this.#keyNames = keyNames;
  }

  get typeMap(): TypeMap {
    return (this.#typeMap ??= typeMapOf(this.root));
  }

  fieldOf(parent: Shape, name: string): Shape {
    const known = parent.field(name);
    if (known) return known;
    const fields = (parent.fields ??= new Map());
    const field = new Shape();
    if (fields.size < MOST_NAMES_IN_A_MAP && this.#paths++ < MOST_PATHS) fields.set(name, field);
    else parent.otherFields = field;
    return field;
  }

  note(path: Shape, bit: number): void {
    path.seen |= bit;
    this.isMixed ||= isMixed(path.seen);
    this.#typeMap = undefined;
  }

  remember(item: PlainItem, shape: Shape): void {
    const identity = this.#identityOf(item);
    if (identity === undefined) return;
    const earlier = this.#identities.get(identity);
    if (!earlier) {
      if (this.#identities.size >= MOST_IDENTITIES || this.#identityText >= MOST_IDENTITY_TEXT) this.#forgetOlderHalf();
      this.#identityText += identity.length;
    }
    const isContested = earlier && earlier !== shape && shapeSignature(earlier) !== shapeSignature(shape);
    this.#identities.set(identity, isContested ? this.root : shape);
  }

  recall(item: PlainItem): Shape | undefined {
    if (this.#identities.size === 0) return undefined;
    const shape = this.#identities.get(this.#identityOf(item) ?? "");
    return shape === this.root ? undefined : shape;
  }

  #identityOf(item: PlainItem): string | undefined {
    try {
      const identity = JSON.stringify(this.#keyNames?.map((name) => getAttribute(item, name)) ?? item);
      return identity.length <= LONGEST_IDENTITY ? identity : undefined;
    } catch {
      // A flow has put a BigInt or a cycle in it, so it is none of ours.
      return undefined;
    }
  }

  #forgetOlderHalf(): void {
    const kept = this.#identities.size / 2;
    for (const identity of this.#identities.keys()) {
      if (this.#identities.size <= kept) return;
      this.#identityText -= identity.length;
      this.#identities.delete(identity);
    }
  }
}
