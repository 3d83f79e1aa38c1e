import { writeFile } from "node:fs/promises";
import { join } from "node:path";

export async function buildEditor(dist: string): Promise<void> {
  await writeFile(join(dist, "aws-dynamodb.html"), "");
}
