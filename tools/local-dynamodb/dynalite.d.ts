// dynalite ships no types. These cover the parts that the engine calls.

declare module "dynalite/db" {
  export type Callback<T = void> = (error?: Error | null, value?: T) => void;

  /** The part of the store that holds one table's items, one index's entries, or the table descriptions. */
  export interface Section<T> {
    get: (key: string, callback: Callback<T>) => void;
    put: (key: string, value: T, callback: Callback) => void;
    del: (key: string, callback: Callback) => void;
    createValueStream: (range: object) => AsyncIterable<T>;
  }

  type Item = import("./wire").Item;
  type Table = import("./wire").TableDescription;

  export interface Store {
    db: { close: () => Promise<void> };
    tableDb: Section<Table> & { awsRegion: string; awsAccountId: string };
    getItemDb: (table: string) => Section<Item>;
    getIndexDb: (kind: "Global" | "Local", table: string, index: string) => Section<Item>;
    deleteIndexDb: (kind: "Global" | "Local", table: string, index: string, callback: Callback) => void;
  }

  export function create(options: { createTableMs: number; updateTableMs: number; deleteTableMs: number }): Store;
  export function createKey(item: Item, table: Table): string;
  export function validateKey(key: Item, table: Table): Error | undefined;
  export function validateItem(item: Item, table: Table): Error | undefined;
  export function itemSize(item: Item): number;
  export function getIndexActions(
    indexes: import("./wire").IndexDescription[],
    oldItem: Item | null,
    newItem: Item | null,
    table: Table,
  ): { puts: { index: string; key: string; item: Item }[] };
}

declare module "dynalite/validations" {
  export function checkTypes(input: object, types: object): Record<string, unknown>;
  export function checkValidations(input: object, types: object, custom: unknown, store: object): void;
}
