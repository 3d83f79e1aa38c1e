import { DynamoError } from "../dynamodb/errors";
import { parseCondition } from "../dynamodb/expressions/condition";
import { parseUpdate } from "../dynamodb/expressions/update";
import type { ItemWrite } from "../dynamodb/items/item-write";
import { ItemWriter, type WriteOutcome } from "../dynamodb/items/item-writer";
import { parseTableName } from "../dynamodb/tables/table";
import { asText, attributesSetting, dynamicSetting, gettersOf } from "../runtime/evaluate";
import type { SettingsOf } from "../runtime/fields";
import { flush, predecessorOf } from "../runtime/flush";
import { InOrder } from "../runtime/in-order";
import { expirySetting, itemOptions } from "../runtime/item-options";
import { setFacts } from "../runtime/messages";
import { addressSetting, forgetFacts, Target, trafficOf } from "../runtime/operation-settings";
import type { Message, Red, Send } from "../runtime/red";
import { type Behaviour, closingTimeMs, type NodeContext, registerNode } from "../runtime/register-node";
import { writerStatus } from "../runtime/status";
import { writeFields } from "./fields";

/** An expression that the dialog says is there must be: without it the write would do something else. */
function expressionText(subject: string, setting: string, value: unknown): string {
  const text = asText(subject)(value);
  if (text.trim() || !setting) return text;
  throw new DynamoError("INVALID_SETTINGS", `${subject} is blank.`);
}

function start(context: NodeContext<SettingsOf<typeof writeFields>>): Behaviour {
  const { RED, node, settings, evaluator } = context;
  const { operation, returnValues, missingValues, binary, exactlyOnce } = settings;
  const specOf = gettersOf({
    table: dynamicSetting(evaluator, settings, "table", parseTableName),
    address: addressSetting(evaluator, settings),
    condition: dynamicSetting(evaluator, settings, "condition", (value) =>
      parseCondition(expressionText("The condition", settings.condition, value), "Condition"),
    ),
    update:
      operation === "update"
        ? dynamicSetting(evaluator, settings, "update", (value) =>
            parseUpdate(expressionText("The update", settings.update, value)),
          )
        : () => [],
    attributes: attributesSetting(evaluator, settings.attributes),
    expiresAt: operation === "delete" ? () => undefined : expirySetting(evaluator, settings),
  });
  const target = new Target(RED, settings.target);
  let unmet = 0;
  const traffic = trafficOf(context, (trouble) => {
    const { stored, failed, waiting } = writer.queue;
    return writerStatus({ stored: stored - unmet, failed, waiting }, trouble, "done");
  });
  const options = { ...itemOptions(settings), operation, returnValues, missingValues, binary, exactlyOnce };
  const writer: ItemWriter = new ItemWriter(context.connect(), options, traffic);
  const inOrder = new InOrder(predecessorOf(node));

  const prepare = async (message: Message): Promise<ItemWrite> => {
    const { address, ...spec } = await specOf(message);
    forgetFacts(message, "item", "skipped");
    return writer.prepare({ operation, ...address, ...spec });
  };
  const report = (message: Message, send: Send, table: string, outcome: WriteOutcome): void => {
    const { isConditionMet, item, skipped } = outcome;
    if (!isConditionMet) {
      unmet++;
      setFacts(message, { item: item?.value });
    } else if (item) target.put(message, item, table);
    if (skipped.length > 0) setFacts(message, { skipped });
    traffic.showProgress();
    send(isConditionMet ? [message, null] : [null, message]);
  };
  return {
    input: (message, send) =>
      inOrder.run(prepare(message), async (write) => {
        if (returnValues !== "none") target.check(message);
        report(message, send, write.spec.table, await writer.write(write));
      }),
    flush: () => flush(node, writer.queue, inOrder.idle, closingTimeMs(RED)),
  };
}

export function registerWrite(RED: Red): void {
  registerNode(RED, "write", writeFields, start);
}
