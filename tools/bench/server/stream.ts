import { REGION } from "../../loopback";
import { type Dataset, idOf, TABLE, typedKey } from "../data/dataset";
import { SERIAL } from "../data/shapes";
import { Templates } from "../data/templates";
import { KEY_SCHEMA, type Operations, parsed, STREAM_ARN, STREAM_LABEL } from "./table";

const SHARDS = 16;
const MOST_RECORDS = 1000;
const SHARD_PREFIX = "shardId-00000001700000000000-";
const SEQUENCE_PREFIX = "1000000000000";

interface IteratorInput {
  ShardId: string;
  ShardIteratorType: "TRIM_HORIZON" | "LATEST" | "AT_SEQUENCE_NUMBER" | "AFTER_SEQUENCE_NUMBER";
  SequenceNumber?: string;
}

export function recordTemplates({ samples, itemBytes }: Dataset): Templates {
  const anHourAgo = Math.floor(Date.now() / 1000) - 3600;
  return new Templates(
    samples.map((item) => ({
      awsRegion: REGION,
      dynamodb: {
        ApproximateCreationDateTime: anHourAgo,
        Keys: typedKey(SERIAL),
        NewImage: item,
        SequenceNumber: SEQUENCE_PREFIX + SERIAL,
        SizeBytes: Math.round(itemBytes),
        StreamViewType: "NEW_IMAGE",
      },
      eventID: SERIAL.padStart(32, "e"),
      eventName: "INSERT",
      eventSource: "aws:dynamodb",
      eventVersion: "1.1",
    })),
  );
}

/** A stream of open shards that share one INSERT for each of `count` items. An iterator is "next serial:end serial". */
export function streamOperations({ itemsPerPage }: Dataset, records: Templates, count: number): Operations {
  const boundary = (shard: number): number => Math.floor((count * shard) / SHARDS);
  const stream = { StreamArn: STREAM_ARN, StreamLabel: STREAM_LABEL, TableName: TABLE };
  return {
    ListStreams: () => ({ Streams: [stream] }),
    DescribeStream: () => ({
      StreamDescription: {
        ...stream,
        StreamStatus: "ENABLED",
        StreamViewType: "NEW_IMAGE",
        CreationRequestDateTime: Date.parse(`${STREAM_LABEL}Z`) / 1000,
        KeySchema: KEY_SCHEMA,
        Shards: Array.from({ length: SHARDS }, (_, shard) => ({
          ShardId: SHARD_PREFIX + idOf(shard),
          SequenceNumberRange: { StartingSequenceNumber: SEQUENCE_PREFIX + idOf(boundary(shard)) },
        })),
      },
    }),
    GetShardIterator: parsed(({ ShardId, ShardIteratorType, SequenceNumber = "" }: IteratorInput) => {
      const shard = Number(ShardId.slice(SHARD_PREFIX.length));
      const serial = Number(SequenceNumber.slice(SEQUENCE_PREFIX.length));
      const end = boundary(shard + 1);
      const starts = {
        TRIM_HORIZON: boundary(shard),
        LATEST: end,
        AT_SEQUENCE_NUMBER: serial,
        AFTER_SEQUENCE_NUMBER: serial + 1,
      };
      return { ShardIterator: `${starts[ShardIteratorType]}:${end}` };
    }),
    GetRecords: parsed(({ ShardIterator, Limit = MOST_RECORDS }: { ShardIterator: string; Limit?: number }) => {
      const [from, end] = ShardIterator.split(":").map(Number) as [number, number];
      const to = Math.min(end, from + Math.min(Limit, itemsPerPage));
      return ['{"Records":[', records.render(from, to), `],"NextShardIterator":"${to}:${end}"}`];
    }),
  };
}
