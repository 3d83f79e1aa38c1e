import { marshall } from "@aws-sdk/util-dynamodb";

const numbered = (prefix: string, number: number, digits: number): string =>
  `${prefix}-${String(number).padStart(digits, "0")}`;
const nth = <Choice>(choices: Choice[], index: number): Choice => choices[index % choices.length] as Choice;

const FIRST_ORDER_AT = Date.UTC(2025, 0, 1, 8);
const ORDER_INTERVAL_MS = 437 * 60_000;
const STATUSES = ["delivered", "shipped", "delivered", "pending", "delivered", "cancelled", "delivered"];
const CENTS_BY_SKU = Object.entries({ "000101": 850, "000102": 1275, "000215": 2490, "000330": 399, "004410": 5900 });

function order(index: number): object {
  const lines = Array.from({ length: 1 + (index % 3) }, (_, line) => {
    const [sku, cents] = nth(CENTS_BY_SKU, Math.floor(index / 7) + line * 2);
    return { sku, quantity: 1 + ((index + line) % 11), price: cents / 100 };
  });
  return {
    customerId: numbered("customer", 1 + (index % 40), 2),
    orderId: numbered("order", 1 + index, 4),
    placedAt: new Date(FIRST_ORDER_AT + index * ORDER_INTERVAL_MS).toISOString(),
    status: nth(STATUSES, index),
    total: Number(lines.reduce((sum, { quantity, price }) => sum + quantity * price, 0).toFixed(2)),
    lines,
    shipping: { method: nth(["standard", "express", "pick-up"], Math.floor(index / 2)), zone: 1 + (index % 4) },
    // Few orders have these: they make an index sparse, and a CSV's columns uneven.
    ...(index % 9 === 4 && { tags: new Set(index % 2 ? ["gift", "fragile"] : ["gift"]) }),
    ...(index % 83 === 6 && { complaint: nth(["damaged", "late", "wrong item"], index) }),
  };
}

export const ORDERS = Array.from({ length: 1000 }, (_, index) => marshall(order(index)));

/** The orders name 40 customers. The last is missing here, so that a lookup can miss. */
export const CUSTOMERS = Array.from({ length: 39 }, (_, index) =>
  marshall({
    customerId: numbered("customer", 1 + index, 2),
    tier: nth(["basic", "basic", "plus", "premium"], index),
    country: nth(["BR", "CA", "DE", "IN", "JP"], index),
  }),
);

export const STOCK = CENTS_BY_SKU.map(([sku], index) => marshall({ sku, available: 5 + index * 10 }));

export const ACCOUNTS = [100, 50, 0].map((balance, index) =>
  marshall({ accountId: numbered("account", 1 + index, 1), balance }),
);

const LONG_NUMBER = "12345678901234567890123456789012345678";

/** In plain JSON the first two items look the same, though most of their types differ. */
export const ALL_TYPES = [
  {
    id: { S: "all-ten" },
    text: { S: "crème brûlée ☕" },
    number: { N: "19.99" },
    longNumber: { N: LONG_NUMBER },
    bytes: { B: "AP8Q" },
    flag: { BOOL: true },
    nothing: { NULL: true },
    textSet: { SS: ["blue", "green"] },
    numberSet: { NS: ["1", "2.5"] },
    byteSet: { BS: ["AP8Q", "AQI="] },
    list: { L: [{ S: "00120" }, { N: "3" }, { SS: ["nested"] }] },
    map: { M: { width: { N: "2" }, checksum: { B: "3q0=" } } },
  },
  {
    id: { S: "look-alike" },
    text: { S: "crème brûlée ☕" },
    number: { N: "19.99" },
    longNumber: { S: LONG_NUMBER },
    bytes: { S: "AP8Q" },
    flag: { BOOL: true },
    nothing: { NULL: true },
    textSet: { L: [{ S: "blue" }, { S: "green" }] },
    numberSet: { L: [{ N: "1" }, { N: "2.5" }] },
    byteSet: { SS: ["AP8Q", "AQI="] },
    list: { L: [{ S: "00120" }, { N: "3" }, { L: [{ S: "nested" }] }] },
    map: { M: { width: { N: "2" }, checksum: { S: "3q0=" } } },
  },
  { id: { S: "empties" }, text: { S: "" }, list: { L: [] }, map: { M: {} } },
];
