import { formatPath, readPath } from "../../dynamodb/expressions/path";
import { Tokens } from "../../dynamodb/expressions/tokens";
import { isNumberText } from "../../dynamodb/values/numbers";
import { isDynamic } from "../settings";

/** A condition as the builder shows it. It is never stored: see from-text.ts and to-text.ts. */

export interface Value {
  /** One of Node-RED's sources, "null", or "path" for another attribute. */
  source: string;
  text: string;
  /** A DynamoDB type that the value is converted to. */
  declared?: string;
  /** The name that it had in the attributes table. */
  placeholder?: string;
}

export interface Row {
  path: string;
  operator: string;
  values: Value[];
}

export interface Group {
  kind: "and" | "or";
  negated: boolean;
  parts: (Row | Group)[];
}

export const COMPARATORS = ["=", "<>", "<", "<=", ">", ">="];
export const NEGATABLE = ["between", "in", "begins_with", "contains", "attribute_type"];

/** "not " before an operator negates it, and "size " applies it to the attribute's size. */
export const OPERATORS = [
  ...COMPARATORS,
  "attribute_exists",
  "attribute_not_exists",
  ...NEGATABLE.flatMap((operator) => [operator, `not ${operator}`]),
  ...[...COMPARATORS, "between"].map((operator) => `size ${operator}`),
];

export const baseOf = (operator: string): string => operator.replace(/^(not|size) /, "");

export const isGroup = (part: Row | Group): part is Group => "parts" in part;

export const blankValue = (source = "str"): Value => ({ source, text: source === "bool" ? "true" : "" });

export const blankRow = (): Row => ({ path: "", operator: "=", values: [blankValue()] });

/** Gives a row another operator, and as many values as that takes. */
export function setOperator(row: Row, operator: string): void {
  const base = baseOf(operator);
  const kindOf = (each: string): string =>
    each.startsWith("size ") ? "size" : baseOf(each) === "attribute_type" ? "type" : "";
  const kind = kindOf(operator);
  const kept = kind === kindOf(row.operator) ? row.values : [];
  const count = base.endsWith("_exists") ? 0 : base === "between" ? 2 : base === "in" ? Math.max(1, kept.length) : 1;
  const fresh = (): Value =>
    kind === "type" ? { source: "str", text: "S" } : blankValue(kind === "size" ? "num" : kept[0]?.source);
  row.operator = operator;
  row.values = Array.from({ length: count }, (_, index) => kept[index] ?? fresh());
}

/** What was typed as a path, in the spelling of an expression. Text that is no path is taken as one name. */
export function pathText(typed: string): string {
  try {
    const tokens = new Tokens(typed, "");
    const path = readPath(tokens, "list");
    tokens.expectEnd("");
    return formatPath(path);
  } catch {
    return formatPath([typed.trim()]);
  }
}

/** Whether the values of an "in" row are one value that holds all the options. */
export function isList([first, second]: Value[]): boolean {
  if (!first || second) return false;
  return first.source === "json" || isDynamic(first.source) || /^(L|.S)$/.test(first.declared ?? "");
}

/** A blank value to compare an attribute of this type with. For a set, that is one of its members. */
export function blankValueFor(type: string): Value {
  if (type === "B" || type === "BS") return { ...blankValue(), declared: "B" };
  return blankValue(type === "N" || type === "NS" ? "num" : type === "BOOL" ? "bool" : "str");
}

/** The text "5" never equals the number 5, so a constant takes the type of the attribute that is chosen for it. */
export function suitedTo(type: string, value: Value): Value {
  if (value.declared || !["str", "num"].includes(value.source)) return value;
  if (!value.text) return blankValueFor(type);
  if (type === "S" || type === "SS") return { ...value, source: "str" };
  return (type === "N" || type === "NS") && isNumberText(value.text.trim()) ? { ...value, source: "num" } : value;
}
