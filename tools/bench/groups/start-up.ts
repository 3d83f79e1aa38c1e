import { gzipSync } from "node:zlib";
import type { Browser } from "playwright-core";
import { duration, median, megabytes, printHead, printLine, whole } from "../report";
import type { NodeRedProcess } from "../workshop";
import type { Group } from "./group";

const kilobytes = (bytes: number): string => `${whole(bytes / 1024)} KB`;

const FIGURES = {
  startMs: { title: "Node-RED's start", show: duration },
  startCpuMs: { title: "CPU time of the start", show: duration },
  idleBytes: { title: "Resident memory after it", show: megabytes },
  editorBytes: { title: "Nodes and their texts, as the editor fetches them", show: kilobytes },
  zippedBytes: { title: "The same, gzipped", show: kilobytes },
  editorMs: { title: "The editor's first load in Chromium", show: duration },
};

type Figures = Record<keyof typeof FIGURES, number>;

async function download(url: string, accept: string): Promise<Buffer> {
  const response = await fetch(url, { headers: { accept, "accept-language": "en-US" } });
  if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
  return Buffer.from(await response.arrayBuffer());
}

async function loadEditor(browser: Browser, url: string): Promise<number> {
  const page = await browser.newPage();
  await page.goto(url);
  const readyAt = await page.waitForFunction(
    `RED.workspaces.active() && !$("#red-ui-loading-progress").is(":visible") && performance.now()`,
  );
  const ms = Number(await readyAt.jsonValue());
  await page.close();
  return ms;
}

async function figuresOf({ url, startUp }: NodeRedProcess, browser: Browser | undefined): Promise<Figures> {
  const editorMs = browser ? await loadEditor(browser, url) : NaN;
  const nodes = Buffer.concat([
    await download(`${url}/nodes`, "text/html"),
    await download(`${url}/nodes/messages?lng=en-US`, "application/json"),
  ]);
  return {
    startMs: startUp.elapsedMs,
    startCpuMs: startUp.cpuMs,
    idleBytes: startUp.idleBytes,
    editorMs,
    editorBytes: nodes.length,
    zippedBytes: gzipSync(nodes).length,
  };
}

export const startUp: Group = async ({ workshop, runs = 5 }) => {
  // Loaded only now: it is large, and this process's size is the least peak that its children can report.
  const { findBrowser, launchBrowser } = await import("../../browser");
  const browser = findBrowser() ? await launchBrowser() : undefined;
  const measure = (hasPack: boolean): Promise<Figures> =>
    workshop.launch(async (launcher) => figuresOf(await launcher.nodeRed({ hasPack }), browser));
  const pairs: { bare: Figures; packed: Figures }[] = [];
  try {
    // Warms the browser and the operating system's file cache.
    await measure(true);
    while (pairs.length < runs) pairs.push({ bare: await measure(false), packed: await measure(true) });
  } finally {
    await browser?.close();
  }

  const columns = ["With no flows", "Without the pack", "With it", "Added"];
  printHead("Start-up and the editor's load", `Medians of ${pairs.length} alternating starts.`, columns);
  for (const name of Object.keys(FIGURES) as (keyof Figures)[]) {
    const { title, show } = FIGURES[name];
    const bare = median(pairs.map((pair) => pair.bare[name]));
    const packed = median(pairs.map((pair) => pair.packed[name]));
    printLine([
      title,
      ...(Number.isNaN(bare) ? ["not measured: no Chromium"] : [bare, packed, packed - bare].map(show)),
    ]);
  }
};
