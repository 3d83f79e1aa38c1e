import { plainNumber } from "./numbers";
import { type PlainItem, setAttribute, type TypedItem, type TypedValue } from "./typed";

type Util = typeof import("@aws-sdk/util-dynamodb");
let util: Util | undefined;

const bytesOf = (base64: string): Uint8Array => new Uint8Array(Buffer.from(base64, "base64"));

/** As util-dynamodb gives numbers, except that a NumberValue stands in where it would round or throw. */
function sdkNumber(digits: string): unknown {
  const number = plainNumber(digits);
  if (typeof number === "number") return number;
  util ??= require("@aws-sdk/util-dynamodb") as Util;
  return /^-?\d+$/.test(digits) ? BigInt(digits) : util.NumberValueImpl.from(digits);
}

function sdkValue(value: TypedValue): unknown {
  if (value.N !== undefined) return sdkNumber(value.N);
  if (value.M) return toSdkItem(value.M);
  if (value.L) return value.L.map(sdkValue);
  if (value.B !== undefined) return bytesOf(value.B);
  if (value.SS) return new Set(value.SS);
  if (value.NS) return new Set(value.NS.map(sdkNumber));
  if (value.BS) return new Set(value.BS.map(bytesOf));
  return value.S ?? value.BOOL ?? null;
}

/** The forms that the SDK's DocumentClient takes and gives: Set, Uint8Array, BigInt and NumberValue. */
export function toSdkItem(item: TypedItem): PlainItem {
  const converted: PlainItem = {};
  for (const name of Object.keys(item)) setAttribute(converted, name, sdkValue(item[name] as TypedValue));
  return converted;
}
