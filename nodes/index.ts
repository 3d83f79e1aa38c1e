import { registerAck } from "./ack/node";
import { registerBatchWrite } from "./batch-write/node";
import { registerConnection } from "./connection/node";
import { registerConvert } from "./convert/node";
import { registerQuery } from "./query/node";
import type { Red } from "./runtime/red";
import { registerScan } from "./scan/node";

export default function register(RED: Red): void {
  registerConnection(RED);
  registerScan(RED);
  registerQuery(RED);
  registerBatchWrite(RED);
  registerConvert(RED);
  registerAck(RED);
}
