import { cp, mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { buildEditor } from "../build/editor";
import { buildRuntime, ROOT } from "../build/runtime";

/** A new, empty folder under the project's ignored .cache. The caller removes it. */
export async function scratchFolder(prefix: string): Promise<string> {
  await mkdir(join(ROOT, ".cache"), { recursive: true });
  return mkdtemp(join(ROOT, ".cache", `${prefix}-`));
}

/**
 * Builds the pack into a Node-RED user directory, laid out as npm would install it. The directory must lie inside the
 * project, whose node_modules supply the dependencies.
 */
export async function stagePack(userDir: string, { editor }: { editor: boolean }): Promise<void> {
  const folder = join(userDir, "node_modules", "@dynamodb-flows", "node-red-dynamodb");
  await buildRuntime(join(folder, "dist"));
  await cp(join(ROOT, "package.json"), join(folder, "package.json"));
  if (!editor) return;
  await buildEditor(join(folder, "dist"));
  await cp(join(ROOT, "examples"), join(folder, "examples"), { recursive: true });
}
