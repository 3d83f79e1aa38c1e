import { ANY_MEMBER, formatPath, type Step } from "../expressions/path";
import { type TypedItem, type TypedValue, type TypeName, typeOf } from "../values/typed";

export interface SampledPath {
  /** As it is written in a rule or a projection, with [*] for the members of a list. */
  path: string;
  /** The most frequent first. */
  types: TypeName[];
}

// A map whose names are ids would otherwise bury the other attributes.
const MOST_PATHS = 500;

/** Every value in the items, by its path, level after level. */
export function valuesByPath(items: TypedItem[]): Map<string, TypedValue[]> {
  const found = new Map<string, TypedValue[]>();
  const inMap = (path: Step[], map: TypedItem): [Step[], TypedValue][] =>
    Object.entries(map).map(([name, value]) => [[...path, name], value]);
  const waiting = items.flatMap((item) => inMap([], item));
  for (const [path, value] of waiting) {
    const text = formatPath(path);
    if (!found.has(text) && found.size >= MOST_PATHS) continue;
    const values = found.get(text) ?? [];
    values.push(value);
    found.set(text, values);
    for (const inner of inMap(path, value.M ?? {})) waiting.push(inner);
    for (const member of value.L ?? []) waiting.push([[...path, ANY_MEMBER], member]);
  }
  return found;
}

export function sampledPaths(items: TypedItem[]): SampledPath[] {
  return Array.from(valuesByPath(items), ([path, values]) => {
    const counts = new Map<TypeName, number>();
    for (const type of values.map(typeOf)) counts.set(type, (counts.get(type) ?? 0) + 1);
    return { path, types: [...counts].sort((a, b) => b[1] - a[1]).map(([type]) => type) };
  }).sort((a, b) => a.path.localeCompare(b.path));
}
