import { isAnyArrayBuffer } from "node:util/types";

export function isBinary(value: unknown): value is ArrayBufferView | ArrayBuffer {
  return ArrayBuffer.isView(value) || isAnyArrayBuffer(value);
}

export function toBase64(bytes: ArrayBufferView | ArrayBuffer): string {
  const buffer = ArrayBuffer.isView(bytes)
    ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
    : Buffer.from(bytes);
  return buffer.toString("base64");
}

// The last character before padding must have no spare bits, or the text would read back differently.
const BASE64 = /^[A-Za-z0-9+/]*(?:[AQgw]==|[AEIMQUYcgkosw048]=)?$/;

export function isBase64(text: string): boolean {
  return text.length % 4 === 0 && BASE64.test(text);
}

/** Base64 for anything that stands for bytes: that text, binary data, or a Buffer that went through JSON. */
export function base64Of(value: unknown): string | undefined {
  if (typeof value === "string") return isBase64(value) ? value : undefined;
  if (isBinary(value)) return toBase64(value);
  const { type, data } = (value ?? {}) as { type?: unknown; data?: unknown };
  const isBytes = type === "Buffer" && Array.isArray(data) && data.every((byte) => byte === (byte & 255));
  return isBytes ? Buffer.from(data).toString("base64") : undefined;
}
