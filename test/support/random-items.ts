import type { seeded } from "./random";

type Random = ReturnType<typeof seeded>;

const NAMES = [
  "a",
  "b",
  "c",
  "name",
  "f.x",
  "l[0]",
  "*",
  "`",
  "__type",
  "constructor",
  "toJSON",
  "é",
  "S",
  "with space",
  "and",
];
// Texts that could pass for a number or for base64.
const TEXTS = ["", "a", "AP8Q", "test", "00120", "12", "1e5", "9007199254740993", "€ 😀", '"\\\n', "true"];

/** Spelt as DynamoDB gives numbers back. */
function number(random: Random) {
  const count = random.pick([1, 2, 5, 15, 16, 17, 18, 25, 38]);
  const digits = random
    .many(count, count, (index) => random.int(index === 0 || index === count - 1 ? 1 : 0, 9))
    .join("");
  const point = random.pick([count, count, random.int(1, count), random.int(-129, 126)]);
  const text =
    point <= 0
      ? `0.${"0".repeat(-point)}${digits}`
      : point >= count
        ? digits.padEnd(point, "0")
        : `${digits.slice(0, point)}.${digits.slice(point)}`;
  return random.pick([text, text, `-${text}`, "0", "12", "9007199254740993"]);
}

const binary = (random: Random) =>
  random.pick(["AP8Q", "test", Buffer.from(random.many(0, 5, () => random.int(0, 255))).toString("base64")]);
const distinct = (random: Random, make: () => string) => [...new Set(random.many(1, 3, make))];

function randomValue(random: Random, depth: number): object {
  const makers = [
    () => ({ S: random.pick(TEXTS) }),
    () => ({ N: number(random) }),
    () => ({ B: binary(random) }),
    () => ({ BOOL: random.next() < 0.5 }),
    () => ({ NULL: true }),
    () => ({ SS: distinct(random, () => random.pick(TEXTS)) }),
    () => ({ NS: distinct(random, () => number(random)) }),
    () => ({ BS: distinct(random, () => binary(random)) }),
  ];
  const nested = [
    () => ({ L: random.many(0, 4, () => randomValue(random, depth + 1)) }),
    () => ({ M: randomItem(random, depth + 1) }),
  ];
  return random.pick(depth < 4 ? [...makers, ...nested, ...nested, ...nested] : makers)();
}

/** A typed item of all ten types, with awkward names and values that look alike in plain JSON. */
export function randomItem(random: Random, depth = 0): Record<string, any> {
  const names = random.next() < 0.5 ? NAMES : NAMES.slice(0, 2);
  return Object.fromEntries(random.many(0, 5, () => [random.pick(names), randomValue(random, depth)]));
}
