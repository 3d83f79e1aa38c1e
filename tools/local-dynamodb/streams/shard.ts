import { randomBytes } from "node:crypto";
import { invalid, ServiceError } from "../errors";
import type { Json } from "../wire";
import type { StreamRecord } from "./records";

const MAX_PAGE_BYTES = 1024 * 1024;

/** The part of the partition keys' hashes, between 0 and 1, that a shard takes. */
export interface HashRange {
  from: number;
  to: number;
}

export interface IteratorRequest {
  ShardIteratorType?: string;
  SequenceNumber?: string;
  Timestamp?: number;
}

let lastIdTime = 0;

/** Ids sort in order of creation, which paging through a listing relies on. */
function nextShardId(): string {
  lastIdTime = Math.max(lastIdTime + 1, Date.now());
  return `shardId-${String(lastIdTime).padStart(20, "0")}-${randomBytes(4).toString("hex")}`;
}

/** A position in a shard is the sequence number after which reading goes on. */
export class Shard {
  readonly id = nextShardId();
  readonly records: StreamRecord[] = [];
  closed: { sequence: bigint; seconds: number } | undefined;
  /** How many more DescribeStream calls leave this shard out. */
  unlistedFor = 0;
  private trimmedThrough = 0n;

  constructor(
    readonly range: HashRange,
    private readonly start: bigint,
    readonly parentId?: string,
  ) {}

  describe(): Json {
    return {
      ShardId: this.id,
      ParentShardId: this.parentId,
      SequenceNumberRange: {
        StartingSequenceNumber: String(this.start),
        EndingSequenceNumber: this.closed && String(this.closed.sequence),
      },
    };
  }

  positionFor({ ShardIteratorType: type, SequenceNumber, Timestamp }: IteratorRequest): bigint {
    switch (type) {
      case "TRIM_HORIZON":
        return this.positionBefore(0);
      case "LATEST":
        return this.positionBefore(this.records.length);
      case "AT_SEQUENCE_NUMBER":
        return this.checkSequence(SequenceNumber) - 1n;
      case "AFTER_SEQUENCE_NUMBER":
        return this.checkSequence(SequenceNumber);
      case "AT_TIMESTAMP":
        if (typeof Timestamp !== "number") throw invalid("Must specify a timestamp for AT_TIMESTAMP");
        if (Timestamp > Date.now() / 1000) throw invalid("The timestamp must not be in the future");
        return this.positionBefore(this.firstIndex(({ seconds }) => seconds >= Timestamp));
      default:
        throw invalid(`Invalid ShardIteratorType: ${type}`);
    }
  }

  read(position: bigint, limit: number): { records: StreamRecord[]; finished: boolean } {
    if (position < this.trimmedThrough) throw trimmed();
    const first = this.firstIndex(({ sequence }) => sequence > position);
    const records: StreamRecord[] = [];
    let bytes = 0;
    for (const record of this.records.slice(first, first + limit)) {
      if ((bytes += record.bytes) > MAX_PAGE_BYTES) break;
      records.push(record);
    }
    return { records, finished: this.closed !== undefined && first + records.length === this.records.length };
  }

  trim(count: number): void {
    this.trimmedThrough = this.records.splice(0, count).at(-1)?.sequence ?? this.trimmedThrough;
  }

  trimOlderThan(cutoffSeconds: number): void {
    this.trim(this.firstIndex(({ seconds }) => seconds >= cutoffSeconds));
  }

  private positionBefore(index: number): bigint {
    return this.records[index - 1]?.sequence ?? this.trimmedThrough;
  }

  private checkSequence(text = ""): bigint {
    if (!/^\d{21,40}$/.test(text)) throw invalid("Must specify a sequence number of 21 to 40 digits");
    const sequence = BigInt(text);
    if (sequence < this.start || (this.closed && sequence > this.closed.sequence)) {
      throw invalid(`Invalid SequenceNumber for shard ${this.id}`);
    }
    if (sequence <= this.trimmedThrough) throw trimmed();
    return sequence;
  }

  /** A binary search: `reached` must hold for every record after the first for which it does. */
  private firstIndex(reached: (record: StreamRecord) => boolean): number {
    let [low, high] = [0, this.records.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (reached(this.records[middle]!)) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

function trimmed(): ServiceError {
  return new ServiceError("TrimmedDataAccessException", "The requested position is older than the shard's trim point.");
}
