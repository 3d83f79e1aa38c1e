import { withOldImage } from "../dynamodb/streams/image-types";
import { originOf, type Recall } from "../dynamodb/values/origin";
import type { Shape } from "../dynamodb/values/shape";
import { isRecord } from "../dynamodb/values/typed";
import { recallFor } from "./messages";
import type { Message } from "./red";

const STEP = /\[\s*(["'])(.*?)\1\s*\]|[^.[\]]+/g;
const IMAGES = ["newImage", "oldImage", "keys"];

/** Finds the remembered types of the items in the payload, the images of a change among them. */
export function payloadRecall(message: Message): Recall {
  const { payload, dynamodb, _msgid } = message;
  return withOldImage(recallFor(message, payload), dynamodb?.types, _msgid, payload);
}

/** Makes the function that finds the remembered types of one property of a message, such as `payload.tags`. */
export function shapeAt(property: string): (message: Message) => Shape | undefined {
  const steps = [...property.replace(/^msg\./, "").matchAll(STEP)].map(([whole, , quoted]) => quoted ?? whole);
  return (message) => {
    let value: unknown = message;
    let shape: Shape | undefined;
    let isPayloadItem = false;
    for (const step of steps) {
      const parent = value;
      if (typeof parent !== "object" || parent === null) return undefined;
      value = (parent as Record<string, unknown>)[step];
      if (value === undefined) return undefined;
      shape = Array.isArray(parent) ? shape?.members : shape?.field(step);
      isPayloadItem =
        parent === message ? step === "payload" : isPayloadItem && (Array.isArray(parent) || IMAGES.includes(step));
      if (!isRecord(value)) continue;
      shape = (isPayloadItem ? payloadRecall(message) : originOf)(value)?.shape ?? shape;
    }
    return shape;
  };
}
