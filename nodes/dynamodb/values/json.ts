import { DynamoError, messageOf } from "../errors";
import { ExactNumber, plainNumber } from "./numbers";

const MAY_HOLD_LONG_NUMBER = /[\d.]{16}|\d[eE][+-]?\d{2}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
// Random, so that no text in the data can pose as a number.
const MARK = `${Math.random()}:`;

/** JSON.parse, except that a number which a double would round comes back as an ExactNumber. */
export function parseExactJson(text: string): unknown {
  try {
    // Parsed as it is first, so that a syntax error is reported at its true position.
    const parsed: unknown = JSON.parse(text);
    if (!MAY_HOLD_LONG_NUMBER.test(text)) return parsed;
    let isRounded = false;
    const marked = text.replace(STRING_OR_NUMBER, (token) => {
      if (token.startsWith('"') || typeof plainNumber(token) === "number") return token;
      isRounded = true;
      return `"${MARK}${token}"`;
    });
    if (!isRounded) return parsed;
    return JSON.parse(marked, (_name, value: unknown) =>
      typeof value === "string" && value.startsWith(MARK) ? new ExactNumber(value.slice(MARK.length)) : value,
    );
  } catch (error) {
    throw new DynamoError("INVALID_JSON", `The text is not valid JSON: ${messageOf(error)}.`);
  }
}
