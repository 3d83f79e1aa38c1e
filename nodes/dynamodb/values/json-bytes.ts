import { DynamoError } from "../errors";
import { shortNumberAt } from "./numbers";

const code = (character: string): number => character.charCodeAt(0);

export const OPEN_MAP = code("{");
export const CLOSE_MAP = code("}");
export const OPEN_LIST = code("[");
export const CLOSE_LIST = code("]");
export const COLON = code(":");
const QUOTE = code('"');
const BACKSLASH = code("\\");
const COMMA = code(",");
const SPACE = code(" ");
const FIRST_NON_ASCII = 0x80;

// V8 copies a slice this short. A longer one would keep the whole reply alive for as long as a flow keeps the text.
const LONGEST_COPIED_SLICE = 12;
const LITERAL = /true|false|null|-?\d[\d.eE+-]*/y;

/** A reading position in JSON text. It makes no objects of its own, which is most of what JSON.parse spends its time on. */
export class JsonBytes {
  #at = 0;
  readonly #bytes: Buffer;
  /** One character for each byte. */
  readonly #latin1: string;
  /** The next one at or after #at, or the end. */
  #nextBackslash = -1;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.#latin1 = bytes.toString("latin1");
  }

  /** The next byte that is not white space, without passing it. */
  peek(): number | undefined {
    let byte = this.#bytes[this.#at];
    while (byte !== undefined && byte <= SPACE) byte = this.#bytes[++this.#at];
    return byte;
  }

  expect(byte: number): void {
    if (this.#bytes[this.#at] !== byte && this.peek() !== byte) throw this.malformed();
    this.#at++;
  }

  /** Passes the opening bracket, and the closing one if it follows at once. Returns whether there is a member. */
  open(opening: number, closing: number): boolean {
    this.expect(opening);
    if (this.peek() !== closing) return true;
    this.#at++;
    return false;
  }

  /** Passes the comma or the closing bracket after a member. Returns whether there is another. */
  more(closing: number): boolean {
    const byte = this.peek();
    if (byte !== COMMA && byte !== closing) throw this.malformed();
    this.#at++;
    return byte === COMMA;
  }

  /** Passes exactly these bytes, if they come next. */
  accept(expected: Uint8Array): boolean {
    const bytes = this.#bytes;
    this.peek();
    const at = this.#at;
    for (let index = 0; index < expected.length; index++) if (bytes[at + index] !== expected[index]) return false;
    this.#at = at + expected.length;
    return true;
  }

  /** A string of up to four letters, as one number: see `packed`. */
  shortWord(): number {
    this.expect(QUOTE);
    const bytes = this.#bytes;
    let word = 0;
    for (let at = this.#at, end = at + 4; at <= end; at++) {
      const byte = bytes[at] as number;
      if (byte === QUOTE) {
        this.#at = at + 1;
        return word;
      }
      word = (word << 8) | byte;
    }
    return 0;
  }

  text(): string {
    this.expect(QUOTE);
    const bytes = this.#bytes;
    const start = this.#at;
    for (let at = start, end = start + LONGEST_COPIED_SLICE; at <= end; at++) {
      const byte = bytes[at] as number;
      if (byte === QUOTE) {
        this.#at = at + 1;
        return this.#latin1.slice(start, at);
      }
      if (byte === BACKSLASH || byte >= FIRST_NON_ASCII) break;
    }
    const end = this.#latin1.indexOf('"', start);
    if (end < 0) throw this.malformed();
    if (this.#nextBackslash < start) this.#nextBackslash = this.#find("\\", start);
    if (this.#nextBackslash < end) return this.#escapedText(start);
    this.#at = end + 1;
    return bytes.toString(undefined, start, end);
  }

  /** A string that holds a number: the number itself where that is surely exact, otherwise the text. */
  numberText(): number | string {
    if (this.peek() !== QUOTE) throw this.malformed();
    const bytes = this.#bytes;
    const start = this.#at + 1;
    let end = start;
    while (end < bytes.length && bytes[end] !== QUOTE) end++;
    const number = shortNumberAt(this.#latin1, start, end);
    if (number === undefined) return this.text();
    this.#at = end + 1;
    return number;
  }

  /** true, false, null or a number. */
  literal(): unknown {
    this.peek();
    LITERAL.lastIndex = this.#at;
    if (!LITERAL.test(this.#latin1)) throw this.malformed();
    const first = this.#latin1[this.#at];
    const start = this.#at;
    this.#at = LITERAL.lastIndex;
    return first === "t"
      ? true
      : first === "f"
        ? false
        : first === "n"
          ? null
          : Number(this.#latin1.slice(start, this.#at));
  }

  isAtText(): boolean {
    return this.peek() === QUOTE;
  }

  malformed(): DynamoError {
    return new DynamoError(
      "BAD_REPLY",
      `The reply is not DynamoDB's JSON (at byte ${this.#at}). Check the endpoint, and any proxy.`,
    );
  }

  #find(character: string, from: number): number {
    const found = this.#latin1.indexOf(character, from);
    return found < 0 ? this.#latin1.length : found;
  }

  #escapedText(start: number): string {
    const bytes = this.#bytes;
    let end = start;
    while (end < bytes.length && bytes[end] !== QUOTE) end += bytes[end] === BACKSLASH ? 2 : 1;
    try {
      const text = JSON.parse(bytes.toString(undefined, start - 1, end + 1)) as string;
      this.#at = end + 1;
      return text;
    } catch {
      throw this.malformed();
    }
  }
}

export function packed(word: string): number {
  return Buffer.from(word).readUIntBE(0, word.length);
}
