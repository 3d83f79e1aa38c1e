import type { Engine } from "./engine";
import { invalid, ServiceError } from "./errors";
import type { Gate } from "./gate";
import { keyOf, type Item, type Json } from "./wire";

// AWS ignores a time further back than this, taking it for a mistake.
const FIVE_YEARS_SECONDS = 5 * 365.25 * 24 * 60 * 60;

/** Expired items stay readable until a sweep, as on AWS. No sweep runs unless asked for. */
export class TimeToLive {
  /** How long after a change to a table's setting another is refused. On AWS it is up to an hour. */
  cooldownMs = 0;
  private readonly settings = new Map<string, { attribute: string | undefined; changedAt: number }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly gate: Gate,
  ) {}

  /** Deletes the items that have expired, and resolves with their number. */
  sweep(): Promise<number> {
    return this.gate.shared(async () => {
      let deleted = 0;
      for (const [table, { attribute }] of this.settings) {
        if (attribute) deleted += await this.sweepTable(table, attribute);
      }
      return deleted;
    });
  }

  /** Sweeps with a pause of `ms` between sweeps; 0 stops that. */
  sweepEvery(ms: number): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (ms <= 0) return;
    const timer = setTimeout(() => {
      void this.sweep().then(() => this.timer === timer && timer.refresh());
    }, ms).unref();
    this.timer = timer;
  }

  async describe(input: Json): Promise<Json> {
    const { TableName } = await this.engine.table(input.TableName);
    const AttributeName = this.settings.get(TableName)?.attribute;
    return { TimeToLiveDescription: { TimeToLiveStatus: AttributeName ? "ENABLED" : "DISABLED", AttributeName } };
  }

  async update(input: Json): Promise<Json> {
    const { TableName } = await this.engine.table(input.TableName);
    const { Enabled, AttributeName } = (input.TimeToLiveSpecification ?? {}) as Json;
    if (typeof Enabled !== "boolean" || typeof AttributeName !== "string" || !AttributeName) {
      throw invalid("TimeToLiveSpecification requires Enabled and AttributeName");
    }
    const { attribute, changedAt = -Infinity } = this.settings.get(TableName) ?? {};
    if (attribute && attribute !== AttributeName) {
      throw invalid(`TimeToLive is active on a different AttributeName: current AttributeName is ${attribute}`);
    }
    if (Enabled === Boolean(attribute)) throw invalid(`TimeToLive is already ${Enabled ? "enabled" : "disabled"}`);
    if (Date.now() - changedAt < this.cooldownMs) {
      throw invalid("Time to live has been modified multiple times within a fixed interval");
    }
    this.settings.set(TableName, { attribute: Enabled ? AttributeName : undefined, changedAt: Date.now() });
    return { TimeToLiveSpecification: { Enabled, AttributeName } };
  }

  forget(table: string): void {
    this.settings.delete(table);
  }

  private async sweepTable(TableName: string, attribute: string): Promise<number> {
    const { KeySchema } = await this.engine.table(TableName);
    const now = Date.now() / 1000;
    const expired: Item[] = [];
    for await (const item of this.engine.items(TableName)) {
      const expiry = Number(item[attribute]?.N);
      if (expiry <= now && expiry > now - FIVE_YEARS_SECONDS) expired.push(item);
    }

    let deleted = 0;
    for (const item of expired) {
      try {
        await this.engine.run("DeleteItem", {
          TableName,
          Key: keyOf(item, KeySchema),
          // The item may have been given a new expiry since it was read.
          ConditionExpression: "#expiry = :expiry",
          ExpressionAttributeNames: { "#expiry": attribute },
          ExpressionAttributeValues: { ":expiry": item[attribute] },
        });
        deleted++;
      } catch (error) {
        if (ServiceError.from(error).name !== "ConditionalCheckFailedException") throw error;
      }
    }
    return deleted;
  }
}
