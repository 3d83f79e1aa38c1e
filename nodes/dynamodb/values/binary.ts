import { isAnyArrayBuffer } from "node:util/types";

export function isBinary(value: unknown): value is ArrayBufferView | ArrayBuffer {
  return typeof value === "object" && (ArrayBuffer.isView(value) || isAnyArrayBuffer(value));
}

export function toBase64(bytes: ArrayBufferView | ArrayBuffer): string {
  if (Buffer.isBuffer(bytes)) return bytes.toString("base64");
  const buffer = ArrayBuffer.isView(bytes)
    ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
    : Buffer.from(bytes);
  return buffer.toString("base64");
}

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const NOT_A_DIGIT = 64;
// A table is three times as fast as a regular expression on random data.
const DIGITS = Uint8Array.from({ length: 128 }, (_, code) => (ALPHABET.indexOf(String.fromCharCode(code)) + 65) % 65);

/** Strict, so that the text reads back the same: padded, and with no spare bits in the last digit. */
export function isBase64(text: string): boolean {
  if (text.length % 4 !== 0) return false;
  const padding = text.endsWith("==") ? 2 : text.endsWith("=") ? 1 : 0;
  let allBits = 0;
  let digit = 0;
  for (let at = 0, end = text.length - padding; at < end; at++)
    allBits |= digit = DIGITS[text.charCodeAt(at)] ?? NOT_A_DIGIT;
  return allBits < NOT_A_DIGIT && digit % 4 ** padding === 0;
}

/** Base64 for anything that stands for bytes: that text, binary data, or a Buffer that went through JSON. */
export function base64Of(value: unknown): string | undefined {
  if (typeof value === "string") return isBase64(value) ? value : undefined;
  if (isBinary(value)) return toBase64(value);
  const { type, data } = (value ?? {}) as { type?: unknown; data?: unknown };
  const isBytes = type === "Buffer" && Array.isArray(data) && data.every((byte) => byte === (byte & 255));
  return isBytes ? Buffer.from(data).toString("base64") : undefined;
}
