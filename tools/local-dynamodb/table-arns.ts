import { REGION } from "../loopback";
import { ACCOUNT } from "./engine";
import { notFound } from "./errors";
import type { Json } from "./wire";

const ARN_PREFIX = `arn:aws:dynamodb:${REGION}:${ACCOUNT}:table/`;

/** Anything that is not an ARN passes unchanged, to be judged by the request's own validation. */
export function tableNameOf<T>(nameOrArn: T): T | string {
  if (typeof nameOrArn !== "string" || !nameOrArn.startsWith("arn:")) return nameOrArn;
  if (!nameOrArn.startsWith(ARN_PREFIX)) throw notFound(`Table: ${nameOrArn}`);
  return nameOrArn.slice(ARN_PREFIX.length);
}

/** Runs a request with its table ARNs replaced by names. A batch is answered under the names it used. */
export async function withTableNames(input: Json, run: (input: Json) => Promise<Json>): Promise<Json> {
  if (input.TableName) return run({ ...input, TableName: tableNameOf(input.TableName) });
  const given = Object.keys(input.RequestItems ?? {});
  if (given.every((table) => tableNameOf(table) === table)) return run(input);

  const reply = await run({ ...input, RequestItems: renameKeys(input.RequestItems as Json, tableNameOf) });
  const asGiven = (name: string): string => given.find((table) => tableNameOf(table) === name) ?? name;
  for (const field of ["Responses", "UnprocessedItems", "UnprocessedKeys"]) {
    if (reply[field]) reply[field] = renameKeys(reply[field] as Json, asGiven);
  }
  return reply;
}

function renameKeys(byTable: Json, rename: (table: string) => string): Json {
  return Object.fromEntries(Object.entries(byTable).map(([table, value]) => [rename(table), value]));
}
