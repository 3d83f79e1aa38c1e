import { Engine } from "./engine";
import { unsupported } from "./errors";
import { Gate } from "./gate";
import { withTableNames } from "./table-arns";
import type { Json } from "./wire";

/** The service without HTTP or faults: sends each operation to the part that implements it. */
export class Database {
  private readonly gate = new Gate();
  private readonly engine = Engine.inMemory();

  /** May change `input`. */
  execute(operation: string, input: Json): Promise<Json> {
    return withTableNames(input, (named) => this.route(operation, named));
  }

  /** Fails as a batch would, without applying it. */
  async rehearse(operation: string, input: Json): Promise<void> {
    await withTableNames(input, (named) => this.gate.shared(() => this.engine.staged().engine.run(operation, named)));
  }

  close(): Promise<void> {
    return this.gate.exclusive(() => this.engine.close());
  }

  private async route(operation: string, input: Json): Promise<Json> {
    switch (operation) {
      case "CreateTable":
      case "UpdateTable":
      case "DeleteTable":
        return { TableDescription: await this.gate.exclusive(() => this.engine.changeTable(operation, input)) };
      case "Scan":
      case "Query":
      case "GetItem":
      case "PutItem":
      case "UpdateItem":
      case "DeleteItem":
      case "BatchGetItem":
      case "BatchWriteItem":
      case "DescribeTable":
      case "DescribeTimeToLive":
      case "ListTables":
        return this.gate.shared(() => this.engine.run(operation, input));
      default:
        throw unsupported(operation);
    }
  }
}
