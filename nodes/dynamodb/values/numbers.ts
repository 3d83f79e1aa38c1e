import { LIMITS } from "../limits";

const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;
const SHORT_AND_CANONICAL = /^(?:0|-?[1-9]\d{0,14}|-?(?:0|[1-9]\d{0,14})\.\d{0,14}[1-9])$/;

/** The value is 0.`digits` × 10^`point`, and `digits` has no zero at either end. */
interface Decimal {
  sign: string;
  digits: string;
  point: number;
}

function parseDecimal(text: string): Decimal | undefined {
  const match = NUMBER.exec(text);
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", exponent = "0"] = match;
  const all = whole + fraction;
  let start = 0;
  let end = all.length;
  while (all[start] === "0") start++;
  while (end > start && all[end - 1] === "0") end--;
  if (start === end) return { sign: "", digits: "", point: 0 };
  return {
    sign: sign === "-" ? "-" : "",
    digits: all.slice(start, end),
    point: whole.length - start + Number(exponent),
  };
}

export function isNumberText(text: string): boolean {
  return NUMBER.test(text);
}

export function significantDigits(text: string): number {
  return parseDecimal(text)?.digits.length ?? 0;
}

/** The spelling that DynamoDB gives back: no exponent and no spare zeros. Undefined if it cannot store the number. */
export function canonicalNumber(text: string): string | undefined {
  if (SHORT_AND_CANONICAL.test(text)) return text;
  const decimal = parseDecimal(text);
  if (!decimal) return undefined;
  const { sign, digits, point } = decimal;
  if (!digits) return "0";
  const exponent = point - 1;
  if (digits.length > LIMITS.numberDigits) return undefined;
  if (exponent < LIMITS.smallestExponent || exponent > LIMITS.largestExponent) return undefined;
  if (point <= 0) return `${sign}0.${"0".repeat(-point)}${digits}`;
  if (point >= digits.length) return sign + digits.padEnd(point, "0");
  return `${sign}${digits.slice(0, point)}.${digits.slice(point)}`;
}

/** A JavaScript number where that is exact and safe, and otherwise the digits as they came. */
export function plainNumber(text: string): number | string {
  const number = Number(text);
  const size = Math.abs(number);
  if (!(size <= Number.MAX_SAFE_INTEGER)) return text;
  // Any 15 digits survive a double.
  if ((text.length <= 15 && size > 1e-130) || text === "0") return number;
  const shortest = String(number);
  if (shortest === text) return number;
  return canonicalNumber(shortest) === (canonicalNumber(text) ?? text) ? number : text;
}

/** A number whose digits a double would change. It has the same face as the SDK's NumberValue. */
export class ExactNumber {
  readonly value: string;

  constructor(value: string) {
    this.value = value;
  }

  toAttributeValue(): { N: string } {
    return { N: this.value };
  }

  toJSON(): string {
    return this.value;
  }
}
