import { randomUUID } from "node:crypto";
import { itemSize } from "dynalite/db";
import { REGION } from "../../loopback";
import type { AttributeValue, Item, Json } from "../wire";

export const VIEW_TYPES = ["KEYS_ONLY", "NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES"];

export interface Change {
  oldItem: Item | undefined;
  newItem: Item | undefined;
  /** True for a deletion by time to live. */
  expired: boolean;
}

export interface StreamRecord {
  sequence: bigint;
  seconds: number;
  bytes: number;
  wire: Json;
}

export function recordOf(change: Change, keys: Item, viewType: string, sequence: bigint): StreamRecord {
  const { oldItem, newItem, expired } = change;
  const NewImage = viewType.includes("NEW") ? newItem : undefined;
  const OldImage = viewType.includes("OLD") ? oldItem : undefined;
  const seconds = Math.floor(Date.now() / 1000);
  const bytes = itemSize(keys) + itemSize(NewImage ?? {}) + itemSize(OldImage ?? {});
  const wire = {
    eventID: randomUUID().replaceAll("-", ""),
    eventName: !newItem ? "REMOVE" : oldItem ? "MODIFY" : "INSERT",
    eventVersion: "1.1",
    eventSource: "aws:dynamodb",
    awsRegion: REGION,
    userIdentity: expired ? { Type: "Service", PrincipalId: "dynamodb.amazonaws.com" } : undefined,
    dynamodb: {
      ApproximateCreationDateTime: seconds,
      Keys: keys,
      NewImage,
      OldImage,
      SequenceNumber: String(sequence),
      SizeBytes: bytes,
      StreamViewType: viewType,
    },
  };
  return { sequence, seconds, bytes, wire };
}

export function changesNothing({ oldItem, newItem }: Change): boolean {
  return oldItem && newItem ? canonical({ M: oldItem }) === canonical({ M: newItem }) : oldItem === newItem;
}

/** Equal for equal values, whatever the order of their attributes and set members. */
function canonical(value: AttributeValue): string {
  if (value.L) return `[${value.L.map(canonical).join()}]`;
  if (value.M) {
    const members = Object.entries(value.M).map(([name, member]) => JSON.stringify(name) + canonical(member));
    return `{${members.sort().join()}}`;
  }
  return JSON.stringify({ ...value, SS: value.SS?.toSorted(), NS: value.NS?.toSorted(), BS: value.BS?.toSorted() });
}
