import { createHash } from "node:crypto";
import { mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DynamoError, messageOf } from "../errors";
import {
  checkVersion,
  damaged,
  type Entry,
  FORMAT_VERSION,
  isEntry,
  mayReplace,
  type Stamp,
  type Storage,
} from "./storage";

/** Returns whether it changed anything. */
type Change = (entries: Map<string, Entry>) => boolean;

// By path: a node that is still closing and the one that replaces it must take turns too.
const lastTurns = new Map<string, Promise<unknown>>();

/** Keeps a set in one JSON file, replaced as a whole. Changes that arrive during a write share the next one. */
export class FileStorage implements Storage {
  readonly place: string;
  readonly isShared = false;
  readonly #name: string;
  readonly #path: string;
  #batch: { changes: Change[]; results: Promise<boolean[]> } | undefined;

  constructor(directory: string, name: string) {
    // The hash keeps apart names that differ in case or punctuation only.
    const hash = createHash("sha256").update(name).digest("hex").slice(0, 12);
    this.#name = name;
    this.#path = join(directory, `${name.replace(/[^\w-]+/g, "-").slice(0, 80)}-${hash}.json`);
    this.place = `the file "${this.#path}"`;
  }

  async list(): Promise<Entry[]> {
    return [...(await this.#inTurn(() => this.#read())).values()];
  }

  async get(id: string): Promise<Entry | undefined> {
    return (await this.#inTurn(() => this.#read())).get(id);
  }

  put(entry: Entry, expected: Stamp | undefined): Promise<boolean> {
    return this.#change((entries) => {
      const isAllowed = mayReplace(entries.get(entry.id), entry, expected);
      if (isAllowed) entries.set(entry.id, entry);
      return isAllowed;
    });
  }

  async delete(id: string): Promise<void> {
    await this.#change((entries) => entries.delete(id));
  }

  clear(): Promise<void> {
    this.#batch = undefined;
    return this.#inTurn(() => rm(this.#path, { force: true }));
  }

  async #change(change: Change): Promise<boolean> {
    const changes: Change[] = [];
    const batch = (this.#batch ??= { changes, results: this.#inTurn(() => this.#apply(changes)) });
    const index = batch.changes.push(change) - 1;
    return (await batch.results)[index] ?? false;
  }

  async #apply(changes: Change[]): Promise<boolean[]> {
    if (this.#batch?.changes === changes) this.#batch = undefined;
    const entries = await this.#read();
    const results = changes.map((change) => change(entries));
    if (results.includes(true)) await this.#write([...entries.values()]);
    return results;
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = (lastTurns.get(this.#path) ?? Promise.resolve()).then(work).catch((error: unknown) => {
      if (error instanceof DynamoError) throw error;
      throw new DynamoError(
        "CHECKPOINT_UNAVAILABLE",
        `The checkpoint in ${this.place} cannot be used: ${messageOf(error)}. Check the folder's permissions and free space, or keep checkpoints in a table.`,
      );
    });
    const forget = (): boolean => lastTurns.get(this.#path) === turn && lastTurns.delete(this.#path);
    const turn: Promise<unknown> = result.then(forget, forget);
    lastTurns.set(this.#path, turn);
    return result;
  }

  async #read(): Promise<Map<string, Entry>> {
    let content: { version?: unknown; entries?: unknown } | null;
    try {
      content = JSON.parse(await readFile(this.#path, "utf8"));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return new Map();
      throw error instanceof SyntaxError ? damaged(this.place, "it is not JSON") : error;
    }
    checkVersion(this.place, content?.version);
    const entries = content?.entries;
    if (!Array.isArray(entries) || !entries.every(isEntry)) throw damaged(this.place, "an entry is incomplete");
    return new Map(entries.map((entry) => [entry.id, entry]));
  }

  async #write(entries: Entry[]): Promise<void> {
    const directory = dirname(this.#path);
    const draft = `${this.#path}.tmp`;
    await mkdir(directory, { recursive: true });
    await synced(draft, "w", JSON.stringify({ version: FORMAT_VERSION, name: this.#name, entries }));
    await rename(draft, this.#path);
    // Windows cannot sync a directory.
    if (process.platform !== "win32") await synced(directory, "r");
  }
}

async function synced(path: string, flags: string, content?: string): Promise<void> {
  const file = await open(path, flags, 0o600);
  try {
    if (content) await file.writeFile(content);
    await file.sync();
  } finally {
    await file.close();
  }
}
