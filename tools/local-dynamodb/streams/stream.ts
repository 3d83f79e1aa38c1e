import { createHash } from "node:crypto";
import { notFound } from "../errors";
import { keyOf, type TableDescription } from "../wire";
import { changesNothing, recordOf, type Change } from "./records";
import { Shard, type HashRange } from "./shard";

const RETENTION_SECONDS = 24 * 60 * 60;

// Just short of 22 digits, so that a reader that compares sequence numbers as text fails within a few records.
const FIRST_SEQUENCE = 10n ** 21n - 5000n;

/** One table's changes from the time its stream was enabled, spread over shards by partition key. */
export class Stream {
  readonly label: string;
  readonly arn: string;
  /** Oldest first. */
  shards: Shard[];
  private open: Shard[];
  private sequence = FIRST_SEQUENCE;

  constructor(
    readonly table: TableDescription,
    readonly viewType: string,
    readonly createdAt: Date,
    shardCount: number,
  ) {
    this.label = createdAt.toISOString().slice(0, -1);
    this.arn = `${table.TableArn}/stream/${this.label}`;
    this.open = divide({ from: 0, to: 1 }, shardCount).map((range) => new Shard(range, this.nextSequence()));
    this.shards = [...this.open];
  }

  get enabled(): boolean {
    return this.open.length > 0;
  }

  shard(id: unknown): Shard {
    const shard = this.shards.find((candidate) => candidate.id === id);
    if (!shard) throw notFound(`Shard: ${String(id)}`);
    return shard;
  }

  append(change: Change): void {
    if (changesNothing(change)) return;
    const keys = keyOf((change.newItem ?? change.oldItem)!, this.table.KeySchema);
    const partitionKey = JSON.stringify(keys[this.table.KeySchema[0]!.AttributeName]);
    const hash = createHash("sha1").update(partitionKey).digest().readUInt32BE() / 2 ** 32;
    const shard = this.open.find(({ range }) => range.from <= hash && hash < range.to)!;
    shard.records.push(recordOf(change, keys, this.viewType, this.nextSequence()));
  }

  /** Closes a shard and hands its keys on to new ones. */
  split(parent: Shard, childCount: number): Shard[] {
    if (parent.closed) throw new Error(`${parent.id} is closed already`);
    this.close(parent);
    const children = divide(parent.range, childCount).map((range) => new Shard(range, this.nextSequence(), parent.id));
    this.shards.push(...children);
    this.open.push(...children);
    return children;
  }

  disable(): void {
    for (const shard of this.open) this.close(shard);
  }

  applyRetention(): void {
    const cutoff = Date.now() / 1000 - RETENTION_SECONDS;
    this.shards = this.shards.filter(({ closed }) => !closed || closed.seconds >= cutoff);
    for (const shard of this.shards) shard.trimOlderThan(cutoff);
  }

  private close(shard: Shard): void {
    shard.closed = { sequence: this.nextSequence(), seconds: Date.now() / 1000 };
    this.open = this.open.filter((other) => other !== shard);
  }

  /** The steps are uneven, but the same in every run. */
  private nextSequence(): bigint {
    return (this.sequence += 100n + (this.sequence % 887n));
  }
}

function divide({ from, to }: HashRange, count: number): HashRange[] {
  const bound = (index: number): number => (index === count ? to : from + ((to - from) * index) / count);
  return Array.from({ length: count }, (_, index) => ({ from: bound(index), to: bound(index + 1) }));
}
