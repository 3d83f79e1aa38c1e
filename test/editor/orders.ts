import type { LocalDynamo } from "../../tools/local-dynamodb/server";
import { createTable } from "../support/tables";

export const LONG_NUMBER = "12345678901234567890123456789012345678";

/** 120 orders of 4 customers. Every third is open, and every twentieth has `flagged`. */
export function createOrders(db: LocalDynamo) {
  const items = Array.from({ length: 120 }, (_, index) => ({
    customer: { S: ["ada", "bo", "cy", "di"][index % 4] },
    placed: { N: String(1000 + index) },
    status: { S: ["open", "paid", "shipped"][index % 3] },
    total: { N: String(index * 2.5) },
    serial: { N: index === 7 ? LONG_NUMBER : String(index) },
    tags: { SS: ["web", index % 2 ? "gift" : "bulk"] },
    address: { M: { city: { S: index % 2 ? "Oslo" : "Lima" } } },
    lines: { L: [{ M: { sku: { S: `sku-${index % 5}` } } }] },
    ...(index % 20 === 0 && { flagged: { S: "yes" } }),
  }));
  return createTable(db, "orders", {
    keys: "customer,placed:N",
    global: { "by-status": "status,placed:N", "by-flag": ["flagged", { ProjectionType: "KEYS_ONLY" }] },
    items,
  });
}
