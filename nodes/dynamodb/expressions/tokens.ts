import { DynamoError, quote } from "../errors";
import { LIMITS } from "../limits";

export interface Token {
  kind: "word" | "quotedName" | "text" | "namePlaceholder" | "valuePlaceholder" | "symbol" | "end";
  /** Without its quotes. */
  text: string;
  start: number;
  end: number;
}

/** An error at one place in an expression. `position` counts characters from 1. */
export class ExpressionError extends DynamoError {
  readonly position: number;

  constructor(code: string, subject: string, offset: number, problem: string) {
    super(code, `${subject}, position ${offset + 1}: ${problem}`);
    this.position = offset + 1;
  }
}

// A dash, "#" or ":" inside a word belongs to the name, so unit-price and State#Date need no quotes.
export const WORD = /[\p{L}\p{N}_$@][\p{L}\p{M}\p{N}_$@]*(?:(?:-+|[#:/])[\p{L}\p{M}\p{N}_$@]+)*/u;

// Word processors and chat tools turn straight quotes into curly ones.
const PATTERNS: [Token["kind"], RegExp][] = [
  ["namePlaceholder", /(#\w+)/y],
  ["valuePlaceholder", /(:\w+)/y],
  ["word", /(\d+(?:\.\d+)?[eE][+-]?\d+|\d+\.\d+)(?![\p{L}\p{N}_])/uy],
  ["word", new RegExp(`(${WORD.source})`, "uy")],
  ["quotedName", /`((?:[^`]|``)*)`/y],
  ["text", /"((?:[^"]|"")*)"|'((?:[^']|'')*)'|[“„]([^“”]*)[“”]|[‘‚]([^‘’]*)[‘’]/y],
  ["symbol", /(<=|>=|<>|!=|==|[=<>()[\],.+*-])/y],
];

// Aliases can be shorter than the names they replace, so the text may be longer than what DynamoDB takes.
const LONGEST_SOURCE = 4 * LIMITS.expressionBytes;

/** Hands out the tokens of one expression, and words its errors. */
export class Tokens {
  readonly source: string;
  readonly #subject: string;
  readonly #tokens: Token[] = [];
  #next = 0;

  /** `subject` names the expression in errors: "Filter". */
  constructor(source: string, subject: string) {
    this.source = source;
    this.#subject = subject;
    if (source.length > LONGEST_SOURCE) throw expressionTooLong(subject);
    const space = /[\s\u200B]*/y;
    for (let start = 0; ;) {
      space.lastIndex = start;
      start += space.exec(source)?.[0].length ?? 0;
      const token = start < source.length ? this.#read(start) : { kind: "end" as const, text: "", start, end: start };
      this.#tokens.push(token);
      if (token.kind === "end") return;
      start = token.end;
    }
  }

  peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#next + ahead, this.#tokens.length - 1)] as Token;
  }

  take(): Token {
    const token = this.peek();
    this.#next++;
    return token;
  }

  /** Whether the token is this symbol, or this keyword in any letter case. */
  is(text: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return (token.kind === "symbol" || token.kind === "word") && token.text.toUpperCase() === text;
  }

  accept(text: string): boolean {
    const found = this.is(text);
    if (found) this.#next++;
    return found;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.unexpected(`"${text}"`);
  }

  expectEnd(expected: string): void {
    if (this.peek().kind !== "end") throw this.unexpected(expected);
  }

  unexpected(expected: string, advice = ""): ExpressionError {
    const { kind, start, end } = this.peek();
    const found = kind === "end" ? "the end" : quote(this.source.slice(start, end));
    return this.error(start, `expected ${expected}, but found ${found}.${advice}`);
  }

  error(offset: number, problem: string): ExpressionError {
    return new ExpressionError("EXPRESSION_SYNTAX", this.#subject, offset, problem);
  }

  #read(start: number): Token {
    for (const [kind, pattern] of PATTERNS) {
      pattern.lastIndex = start;
      const match = pattern.exec(this.source);
      if (!match) continue;
      const content = match.slice(1).find((group) => group !== undefined) ?? "";
      const mark = match[0].charAt(0);
      const text = "`\"'".includes(mark) ? content.replaceAll(mark + mark, mark) : content;
      return { kind, text, start, end: pattern.lastIndex };
    }
    const character = String.fromCodePoint(this.source.codePointAt(start) ?? 0);
    if (/[`"'“„‘‚]/.test(character)) throw this.error(start, "this quote is never closed.");
    const advice = "&|".includes(character) ? "Write AND or OR." : "Put backticks around a name that holds it.";
    throw this.error(start, `${quote(character)} has no meaning here. ${advice}`);
  }
}

export function expressionTooLong(subject: string): DynamoError {
  return new DynamoError(
    "EXPRESSION_TOO_LONG",
    `${subject} is longer than the ${LIMITS.expressionBytes} bytes that DynamoDB allows for an expression.`,
  );
}
