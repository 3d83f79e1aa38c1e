import { registerAck } from "./ack/node";
import { registerBatchWrite } from "./batch-write/node";
import { registerBatchWritePreview } from "./batch-write/preview";
import { registerConnection } from "./connection/node";
import { registerConvert } from "./convert/node";
import { registerConvertPreview } from "./convert/preview";
import { registerGet } from "./get/node";
import { registerQuery } from "./query/node";
import { registerAdminRoutes } from "./runtime/admin/routes";
import type { Red } from "./runtime/red";
import { registerScanForget } from "./scan/forget";
import { registerScan } from "./scan/node";
import { registerStreamIn } from "./stream-in/node";
import { registerTable } from "./table/node";
import { registerTransact } from "./transact/node";
import { registerWrite } from "./write/node";

export default function register(RED: Red): void {
  registerConnection(RED);
  registerScan(RED);
  registerQuery(RED);
  registerBatchWrite(RED);
  registerStreamIn(RED);
  registerConvert(RED);
  registerGet(RED);
  registerWrite(RED);
  registerTransact(RED);
  registerTable(RED);
  registerAck(RED);
  registerAdminRoutes(RED);
  registerBatchWritePreview(RED);
  registerConvertPreview(RED);
  registerScanForget(RED);
}
