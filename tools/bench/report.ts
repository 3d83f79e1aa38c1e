import { cpus, totalmem, type } from "node:os";
import { dirname, join } from "node:path";
import { MEGABYTE } from "./data/dataset";

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2;
}

export const whole = (value: number): string => Math.round(value).toLocaleString("en-US");
export const megabytes = (bytes: number): string => `${whole(bytes / MEGABYTE)} MB`;
export const verdict = (isMet: boolean): string => (isMet ? "met" : "**missed**");

export function duration(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toFixed(Math.abs(ms) < 10 ? 2 : 0)} ms`;
}

export function printLine(cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

export function printHead(title: string, note: string, columns: string[]): void {
  console.log(`\n### ${title}\n\n${note}\n`);
  printLine(columns);
  printLine(columns.map(() => "---"));
}

/** Prints the lines that `measure` gives. A failure takes their place and sets the exit code; other lines go on. */
export async function printMeasured(title: string, measure: () => Promise<string[][]>): Promise<void> {
  try {
    for (const cells of await measure()) printLine([title, ...cells]);
  } catch (error) {
    process.exitCode = 1;
    printLine([title, `**failed**: ${(error as Error).message.replace(/[|\n]/g, " ")}`]);
  }
}

export function describeMachine(): string {
  const versionIn = (manifest: string): string => (require(manifest) as { version: string }).version;
  const nodeRed = join(dirname(require.resolve(process.env.NODE_RED_PATH || "node-red")), "..", "package.json");
  return [
    `${cpus().length} cores of ${cpus()[0]?.model.trim()}, ${whole(totalmem() / 2 ** 30)} GB, ${type()} ${process.arch}`,
    `Node.js ${process.versions.node}`,
    `Node-RED ${versionIn(nodeRed)}`,
    `AWS SDK ${versionIn("@aws-sdk/client-dynamodb/package.json")}`,
    `@shelf/dynamodb-parallel-scan ${versionIn("@shelf/dynamodb-parallel-scan/package.json")}.`,
  ].join("; ");
}
