function mix(state: number, value: number): number {
  const mixed = Math.imul(state ^ value, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}

function hashText(text: string, kind: number): number {
  let hash = kind;
  for (let index = 0; index < text.length; index++) hash = mix(hash, text.charCodeAt(index));
  return mix(hash, text.length);
}

function hash(value: unknown): number {
  if (typeof value === "string") return hashText(value, 1);
  if (typeof value !== "object" || value === null) return hashText(String(value), 2);
  if (value instanceof Uint8Array) return hash(Buffer.from(value).toString("base64"));
  if (Symbol.iterator in value) {
    return [...(value as Iterable<unknown>)].reduce<number>((state, member) => mix(state, hash(member)), 3);
  }
  return Object.entries(value).reduce((sum, [name, member]) => (sum + mix(hashText(name, 4), hash(member))) | 0, 5);
}

/**
 * A number to be summed over items, so that their order does not matter; nor does that of attributes. A Set counts as an
 * array and bytes as base64 text, which is where the pack's plain JSON and the DocumentClient's differ by design.
 */
export function digestOf(item: unknown): number {
  return hash(item) >>> 0;
}
