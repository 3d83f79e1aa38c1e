import { significantDigits } from "./numbers";
import type { TypedItem, TypedValue } from "./typed";

const textSize = (text: string): number => Buffer.byteLength(text);
const numberSize = (digits: string): number => 1 + Math.ceil(significantDigits(digits) / 2);
const binarySize = (base64: string): number => Buffer.byteLength(base64, "base64");

function sum<T>(values: T[], sizeOf: (value: T) => number): number {
  return values.reduce((total, value) => total + sizeOf(value), 0);
}

export function valueSize(value: TypedValue): number {
  if (value.S !== undefined) return textSize(value.S);
  if (value.N !== undefined) return numberSize(value.N);
  if (value.B !== undefined) return binarySize(value.B);
  if (value.M) return 3 + Object.keys(value.M).length + itemSize(value.M);
  if (value.L) return 3 + value.L.length + sum(value.L, valueSize);
  if (value.SS) return sum(value.SS, textSize);
  if (value.NS) return sum(value.NS, numberSize);
  return value.BS ? sum(value.BS, binarySize) : 1;
}

/** In bytes, by DynamoDB's published rules. The service can count a few more for numbers. */
export function itemSize(item: TypedItem): number {
  return sum(Object.entries(item), ([name, value]) => textSize(name) + valueSize(value));
}

export function writeUnits(bytes: number): number {
  return Math.max(1, Math.ceil(bytes / 1024));
}
