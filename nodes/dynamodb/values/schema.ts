import type { Ajv, ErrorObject } from "ajv";
import { DynamoError, messageOf } from "../errors";
import { formatPath } from "../expressions/path";
import { isRecord } from "./typed";

/** Throws SCHEMA_VIOLATION, with the paths and reasons, for an item that does not fit. */
export type SchemaCheck = (item: unknown) => void;

const MOST_REASONS = 10;

function reasonFor({ instancePath, message, params }: ErrorObject): string {
  const steps = instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const path = formatPath(steps.map((step, index) => (index > 0 && /^\d+$/.test(step) ? Number(step) : step)));
  const detail: unknown = params.additionalProperty ?? params.allowedValues;
  return `${path || "the item"} ${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`;
}

// Required on first use: most flows have no schema, and should not pay for loading these.
function validatorFor(dialect: string): typeof Ajv {
  if (dialect.includes("2020")) return (require("ajv/dist/2020.js") as typeof import("ajv/dist/2020.js")).Ajv2020;
  if (dialect.includes("2019")) return (require("ajv/dist/2019.js") as typeof import("ajv/dist/2019.js")).Ajv2019;
  return (require("ajv") as typeof import("ajv")).Ajv;
}

/** Undefined for blank text. An unknown keyword or format is refused, since it would silently check nothing. */
export function compileSchema(text: string): SchemaCheck | undefined {
  if (!text.trim()) return undefined;
  try {
    const schema: unknown = JSON.parse(text);
    if (!isRecord(schema) || schema.$async) throw new Error("it must be a JSON object, without $async");
    const Validator = validatorFor(String(schema.$schema));
    const ajv = new Validator({ allErrors: true, ownProperties: true, strictTypes: false, strictTuples: false });
    (require("ajv-formats") as typeof import("ajv-formats")).default(ajv);
    const validate = ajv.compile(schema);
    return (item) => {
      if (validate(item)) return;
      const errors = validate.errors ?? [];
      const more = errors.length > MOST_REASONS ? `; and ${errors.length - MOST_REASONS} more` : "";
      const reasons = errors.slice(0, MOST_REASONS).map(reasonFor).join("; ");
      throw new DynamoError("SCHEMA_VIOLATION", `The item does not fit the schema: ${reasons}${more}.`);
    };
  } catch (error) {
    throw new DynamoError("INVALID_SETTINGS", `The schema is not a valid JSON Schema: ${messageOf(error)}.`);
  }
}
