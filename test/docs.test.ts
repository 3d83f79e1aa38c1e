import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Attributes } from "../nodes/dynamodb/expressions/attributes";
import { parseCondition } from "../nodes/dynamodb/expressions/condition";
import { ExpressionWriter } from "../nodes/dynamodb/expressions/expression-writer";
import { parseProjection } from "../nodes/dynamodb/expressions/projection";
import { parseUpdate } from "../nodes/dynamodb/expressions/update";
import { LIMITS } from "../nodes/dynamodb/limits";
import { encodeItem } from "../nodes/dynamodb/values/encode";
import { Rules } from "../nodes/dynamodb/values/rules";
import { ROOT } from "../tools/build/runtime";

const read = (page) => readFileSync(join(ROOT, page), "utf8");
const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const snippets = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)\\n\`\`\`$`, "gms"))].map(([, text]) => text as string);

describe("the manual", () => {
  it("links only to pages and headings that exist", () => {
    for (const page of PAGES) {
      for (const [, file, heading] of read(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
        const target = file ? join(dirname(page), file) : page;
        assert.ok(existsSync(join(ROOT, target)), `${page} links to ${target}`);
        if (heading)
          assert.match(
            read(target),
            new RegExp(`^#+ ${heading.replaceAll("-", ".")}$`, "im"),
            `${page} links to ${heading}`,
          );
      }
    }
  });

  it("shows expressions that work with the attributes it shows", () => {
    const page = "docs/expressions.md";
    const rows = [...JSON.parse(snippets(page, "json")[0] as string), { name: ":amount", value: 1 }];
    const writer = new ExpressionWriter(new Attributes(rows.map((row) => ({ type: "", ...row }))));
    const conditions = snippets(page, "condition").join("\n").split("\n");
    assert.equal(
      conditions
        .map((text) => writer.condition(parseCondition(text, "Filter"), "Filter"))
        .at(-1)
        ?.startsWith("NOT #status IN ("),
      true,
    );
    assert.match(writer.update(parseUpdate(snippets(page, "update").join("\n"))), /^SET .* REMOVE .* ADD .* DELETE /);
    assert.equal(parseProjection(snippets(page, "projection").join()).length, 5);
  });

  it("shows type rules that work", () => {
    const rules = Rules.from(JSON.parse(snippets("docs/values.md", "json")[0] as string));
    assert.deepEqual(encodeItem({ tags: ["a"], lines: [{ price: "1.50" }], "f.x": "AP8Q" }, rules), {
      tags: { SS: ["a"] },
      lines: { L: [{ M: { price: { N: "1.5" } } }] },
      "f.x": { B: "AP8Q" },
    });
  });

  it("states the limits that the code has", () => {
    const { smallestExponent: _, largestExponent: __, batchWriteItems: ___, allAtOnceBytes, ...counts } = LIMITS;
    for (const limit of [...Object.values(counts), allAtOnceBytes / 2 ** 20]) {
      assert.match(read("docs/limits.md"), new RegExp(`\\b${limit.toLocaleString("en-US")}\\b`));
    }
  });

  it("names only error codes that exist", () => {
    const files = readdirSync(join(ROOT, "nodes"), { recursive: true, encoding: "utf8" }).filter((name) =>
      name.endsWith(".ts"),
    );
    const source = files.map((name) => read(join("nodes", name))).join();
    const notCodes = /^(AWS|NODE|HTTPS?|NO_PROXY|OUTAGE|SANDBOX|MOTO|CHROMIUM|DYNAMODB)/;
    for (const page of PAGES) {
      for (const [, code = ""] of read(page).matchAll(/`([A-Z]+_[A-Z_]+)`/g)) {
        assert.ok(notCodes.test(code) || source.includes(code), `${page} names ${code}`);
      }
    }
  });
});
