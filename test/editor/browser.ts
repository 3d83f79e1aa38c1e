import assert from "node:assert/strict";
import type { Browser } from "playwright-core";
import { findBrowser, launchBrowser, NO_BROWSER } from "../../tools/browser";
import { type LocalDynamo, startLocalDynamo } from "../../tools/local-dynamodb/server";
import { REGION } from "../../tools/loopback";
import { ENDPOINT_VARIABLE } from "../../tools/sandbox/examples";
import { type EditorPage, openEditor } from "./editor-page";
import { type EditorServer, startNodeRed } from "./node-red";
import { createOrders } from "./orders";

export interface Stage {
  db: LocalDynamo;
  nodeRed: EditorServer;
  browser: Browser;
  editor: EditorPage;
  /** Adds a node that reads or writes `orders` through a connection that is not deployed, and gives its id. */
  addNode(name: string, settings?: object): Promise<string>;
}

/**
 * A suite with a Node-RED, a local DynamoDB and one editor page, in which every test fails on a console error. Without a
 * browser it is skipped, with the reason in its title, or fails if REQUIRE_TOOLS is 1.
 */
export function describeInBrowser(title: string, define: (stage: Stage) => void, { isGuarded = false } = {}) {
  describe(title, function () {
    if (!findBrowser() && process.env.REQUIRE_TOOLS !== "1") return void it(`is skipped. ${NO_BROWSER}`);
    this.timeout(120_000);
    let count = 0;
    const stage = {
      async addNode(name, settings) {
        const id = `node-${++count}`;
        const connection = `${id}-connection`;
        await stage.editor.add([
          { id: connection, type: "aws-dynamodb-connection", region: REGION, endpoint: stage.db.endpoint },
          {
            id,
            type: `aws-dynamodb-${name}`,
            x: 200,
            y: 40 * count,
            wires: [],
            connection,
            table: "orders",
            ...settings,
          },
        ]);
        return id;
      },
    } as Stage;

    before(async () => {
      stage.db = await startLocalDynamo();
      await createOrders(stage.db);
      stage.nodeRed = await startNodeRed({ isGuarded, environment: { [ENDPOINT_VARIABLE]: stage.db.endpoint } });
      stage.browser = await launchBrowser();
      stage.editor = await openEditor(stage.browser, stage.nodeRed.url);
    });
    afterEach(async function () {
      const errors = stage.editor.errors.splice(0);
      await stage.db.faults.clear();
      if (this.currentTest?.state === "failed") stage.editor = await openEditor(stage.browser, stage.nodeRed.url);
      else if (await stage.editor.form.count()) await stage.editor.cancel();
      assert.deepEqual(errors, []);
    });
    after(() => Promise.all([stage.browser?.close(), stage.nodeRed?.stop(), stage.db?.close()]));
    define(stage);
  });
}
