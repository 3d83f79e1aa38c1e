import { getAttribute, type PlainItem } from "./typed";
import { isMixed, Shape, shapeSignature, type TypeMap, typeMapOf } from "./shape";

// Maps whose names differ in every item would otherwise make this grow with the table.
const MOST_NAMES_IN_A_MAP = 1000;
const MOST_PATHS = 20_000;
const MOST_IDENTITIES = 50_000;
const LONGEST_IDENTITY = 4096;
const MOST_IDENTITY_TEXT = 8_000_000;

/** One path in a census, with what makes reading the next value there cheap. */
export class CensusPath extends Shape {
  /** Undefined for the members of a list, and for the names of a map that had too many. */
  readonly name: string | undefined;
  /** The field that came first in the last map here, and the one that came after this one. */
  firstField: CensusPath | undefined = undefined;
  nextField: CensusPath | undefined = undefined;
  recentMaps: { fields: (string | Shape)[]; shape: Shape }[] | undefined = undefined;
  recentList: Shape | undefined = undefined;
  #quotedName: Uint8Array | undefined = undefined;

  constructor(name?: string) {
    super();
    this.name = name;
  }

  /** The name as JSON spells it. */
  get quotedName(): Uint8Array {
    return (this.#quotedName ??= new TextEncoder().encode(JSON.stringify(this.name)));
  }

  memberPath(): CensusPath {
    return (this.members ??= new CensusPath()) as CensusPath;
  }

  newMap(): PlainItem {
    if (!this.otherFields) return {};
    // Deleting makes V8 keep the object as a hash table, instead of making a hidden class for every new name.
    const table: PlainItem = { first: 0, second: 0 };
    delete table.first;
    delete table.second;
    return table;
  }
}

/**
 * Every type that one source has delivered at each path. It answers for items that have lost their own record of
 * types, as they do in a JSON node: a path that only ever had one type is safe, and a mixed one needs the item's key.
 */
export class Census {
  readonly root = new CensusPath();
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

  /** The path of a name in a map, which is expected after `previous` from now on. */
  fieldAfter(parent: CensusPath, previous: CensusPath | undefined, name: string): CensusPath {
    let field = parent.field(name) as CensusPath | undefined;
    if (!field) {
      const fields = (parent.fields ??= new Map());
      const hasRoom = fields.size < MOST_NAMES_IN_A_MAP && this.#paths++ < MOST_PATHS;
      field = new CensusPath(hasRoom ? name : undefined);
      if (hasRoom) fields.set(name, field);
      else parent.otherFields = field;
    }
    const expected = field.name === undefined ? undefined : field;
    if (previous) previous.nextField = expected;
    else parent.firstField = expected;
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
