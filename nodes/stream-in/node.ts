import { DynamoError } from "../dynamodb/errors";
import { parseTableName } from "../dynamodb/tables/table";
import { dynamicSetting, isConstant } from "../runtime/evaluate";
import type { Red } from "../runtime/red";
import { type NodeContext, registerNode } from "../runtime/register-node";
import { Consumer } from "./consumer";
import { streamInFields, type StreamInSettings } from "./fields";
import { registerStreamRoutes } from "./routes";

function tableOf({ evaluator, settings }: NodeContext<StreamInSettings>): string {
  if (!isConstant(settings.tableType)) {
    throw new DynamoError(
      "INVALID_SETTINGS",
      "The table must be a name or an environment variable: there is no message.",
    );
  }
  // A stream's ARN is its table's with a label after it.
  const parse = (value: unknown): string =>
    parseTableName(typeof value === "string" ? value.replace(/\/stream\/.*/, "") : value);
  return dynamicSetting(evaluator, settings, "table", parse)({}) as string;
}

export function registerStreamIn(RED: Red): void {
  const consumers = new Map<string, Consumer>();
  registerStreamRoutes(RED, consumers);
  registerNode(RED, "stream-in", streamInFields, (context) => {
    const { id } = context.node;
    const consumer = new Consumer(context, tableOf(context));
    consumers.set(id, consumer);
    consumer.start();
    return {
      flush() {
        consumers.delete(id);
        return consumer.close();
      },
    };
  });
}
