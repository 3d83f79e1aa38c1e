import { DynamoError } from "../errors";
import { LIMITS } from "../limits";
import { storableNumber } from "../values/scalars";
import type { TypedItem, TypedValue, TypeName } from "../values/typed";
import { type Attributes, typedValueOf } from "./attributes";
import { type Condition, operandsOf } from "./condition";
import type { Operand } from "./operand";
import type { Step, WrittenPath } from "./path";
import { ExpressionError, expressionTooLong } from "./tokens";
import { UPDATE_VERBS, type UpdateAction } from "./update";

export interface ExpressionAttributes {
  ExpressionAttributeNames?: Record<string, string>;
  ExpressionAttributeValues?: TypedItem;
}

function optionsIn(list: TypedValue): TypedValue[] {
  const members = list.SS?.map((S) => ({ S })) ?? list.NS?.map((N) => ({ N })) ?? list.BS?.map((B) => ({ B }));
  return list.L ?? members ?? [list];
}

/**
 * Writes the expressions of one request. Every name gets an alias and every value a placeholder, so neither can change
 * the meaning of an expression, and only those in use are sent.
 */
export class ExpressionWriter {
  readonly #attributes: Attributes;
  readonly #keyTypes: ReadonlyMap<string, TypeName> | undefined;
  readonly #aliases = new Map<string, string>();
  readonly #names: Record<string, string> = {};
  readonly #values: TypedItem = {};
  readonly #placeholders = new Map<string, string>();
  #subject = "";

  /** With `keyTypes`, a value that is compared with a key attribute takes that attribute's type. */
  constructor(attributes: Attributes, keyTypes?: ReadonlyMap<string, TypeName>) {
    this.#attributes = attributes;
    this.#keyTypes = keyTypes;
  }

  /** Call this last. DynamoDB refuses an empty map, so those are left out. */
  get attributes(): ExpressionAttributes {
    return {
      ExpressionAttributeNames: this.#aliases.size > 0 ? this.#names : undefined,
      ExpressionAttributeValues: Object.keys(this.#values).length > 0 ? this.#values : undefined,
    };
  }

  condition(condition: Condition | undefined, subject: string): string | undefined {
    return condition && this.#expression(subject, () => this.#condition(condition));
  }

  projection(paths: Step[][]): string {
    return this.#expression("Projection", () => paths.map((path) => this.#path(path)).join(", "));
  }

  update(actions: UpdateAction[]): string {
    return this.#expression("Update", () =>
      UPDATE_VERBS.flatMap((verb) => {
        const clauses = actions.filter((action) => action.verb === verb).map((action) => this.#action(action));
        return clauses.length > 0 ? `${verb} ${clauses.join(", ")}` : [];
      }).join(" "),
    );
  }

  /** Replaces each `#name` by the name it stands for. */
  resolve(path: WrittenPath, subject = this.#subject): Step[] {
    return path.map((step) =>
      typeof step === "object"
        ? (this.#attributes.name(step.placeholder) ?? missing(subject, step.placeholder, step.offset))
        : step,
    );
  }

  /** The top-level attribute that an operand is, if it is one. */
  attributeName(operand: Operand | undefined, subject = this.#subject): string | undefined {
    return operand?.kind === "path" && operand.path.length === 1
      ? String(this.resolve(operand.path, subject)[0])
      : undefined;
  }

  #expression(subject: string, write: () => string): string {
    this.#subject = subject;
    const text = write();
    if (text.length > LIMITS.expressionBytes) throw expressionTooLong(subject);
    return text;
  }

  #condition(condition: Condition): string {
    // Brackets only where they are needed: DynamoDB refuses redundant ones.
    const nested = (part: Condition): string =>
      part.kind === "or" || (condition.kind === "not" && (part.kind === "and" || part.kind === "not"))
        ? `(${this.#condition(part)})`
        : this.#condition(part);
    if (condition.kind === "not") return `NOT ${nested(condition.part)}`;
    if ("parts" in condition) return condition.parts.map(nested).join(` ${condition.kind.toUpperCase()} `);

    const operands = operandsOf(condition);
    const takesKeyType = condition.kind !== "call" || condition.name === "begins_with";
    const keyType = takesKeyType ? (this.#keyTypeOf(operands[0]) ?? this.#keyTypeOf(operands[1])) : undefined;
    if (condition.kind === "inList") return this.#inList(condition.left, condition.list, keyType);
    const [first, ...rest] = operands.map((operand) => this.#operand(operand, keyType));
    switch (condition.kind) {
      case "compare":
        return `${first} ${condition.comparator} ${rest[0]}`;
      case "between":
        return `${first} BETWEEN ${rest.join(" AND ")}`;
      case "in":
        return `${first} IN (${rest.join(", ")})`;
      case "call":
        return `${condition.name}(${[first, ...rest].join(", ")})`;
    }
  }

  #inList(left: Operand, list: Operand, keyType: TypeName | undefined): string {
    const options = optionsIn(this.#valueOf(list, undefined) ?? { L: [] });
    if (options.length === 0 || options.length > LIMITS.inOperands) {
      throw new DynamoError(
        "INVALID_ATTRIBUTE",
        `${this.#subject}: IN takes 1 to ${LIMITS.inOperands} values, not ${options.length}.`,
      );
    }
    const written = options.map((value) => this.#operand({ kind: "literal", value }, keyType));
    return `${this.#operand(left)} IN (${written.join(", ")})`;
  }

  #action(action: UpdateAction): string {
    const target = this.#operand(action.target);
    if (action.verb === "REMOVE") return target;
    const value = this.#operand(action.value, this.#keyTypeOf(action.target));
    if (action.verb !== "SET") return `${target} ${value}`;
    return `${target} = ${value}${action.change ? ` ${action.change.sign} ${this.#operand(action.change.by)}` : ""}`;
  }

  #keyTypeOf(operand: Operand | undefined): TypeName | undefined {
    return this.#keyTypes?.get(this.attributeName(operand) ?? "");
  }

  #operand(operand: Operand, keyType?: TypeName): string {
    if (operand.kind === "path") return this.#path(this.resolve(operand.path));
    if (operand.kind === "call")
      return `${operand.name}(${operand.operands.map((each) => this.#operand(each)).join(", ")})`;
    const identity = operand.kind === "placeholder" ? `${operand.name} ${keyType}` : "";
    let placeholder = this.#placeholders.get(identity);
    if (!placeholder) {
      placeholder = unusedName(operand.kind === "placeholder" ? operand.name.slice(0, 40) : ":v", this.#values);
      this.#values[placeholder] = this.#valueOf(operand, keyType) as TypedValue;
      if (identity) this.#placeholders.set(identity, placeholder);
    }
    return placeholder;
  }

  #valueOf(operand: Operand, keyType: TypeName | undefined): TypedValue | undefined {
    if (operand.kind === "placeholder") {
      return this.#attributes.value(operand.name, keyType) ?? missing(this.#subject, operand.name, operand.offset);
    }
    if (operand.kind !== "literal") return undefined;
    const { S, N } = operand.value;
    if (keyType && (S ?? N) !== undefined) return typedValueOf(S ?? N, undefined, keyType);
    return N === undefined ? operand.value : { N: storableNumber(N) };
  }

  #path(path: Step[]): string {
    return path.reduce<string>((text, step) => {
      if (typeof step !== "string") return `${text}[${String(step)}]`;
      let alias = this.#aliases.get(step);
      if (!alias) {
        alias = unusedName(`#${step.replace(/\W/g, "_").slice(0, 12)}`, this.#names);
        this.#aliases.set(step, alias);
        this.#names[alias] = step;
      }
      return text ? `${text}.${alias}` : alias;
    }, "");
  }
}

function unusedName(wanted: string, used: object): string {
  let name = wanted;
  for (let suffix = 2; name in used; suffix++) name = `${wanted}${suffix}`;
  return name;
}

function missing(subject: string, placeholder: string, offset: number): never {
  throw new ExpressionError(
    "MISSING_PLACEHOLDER",
    subject,
    offset,
    `${placeholder} is not in the attributes table. Add a row for it.`,
  );
}
