import { setMaxListeners } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { LOOPBACK } from "../loopback";
import { answer, send } from "./answer";
import { Database } from "./database";
import { ServiceError } from "./errors";
import { Faults, type ReceivedRequest } from "./faults";
import { Listener } from "./listener";
import type { Streams } from "./streams/streams";
import type { TimeToLive } from "./time-to-live";
import type { Json } from "./wire";

export interface LocalDynamoOptions {
  /** A free one by default. */
  port?: number;
  /** How many of the latest requests the log keeps: 10,000 by default, 0 for no log. */
  logLimit?: number;
  /** Milliseconds between sweeps for expired items. By default only `timeToLive.sweep()` deletes them. */
  sweepMs?: number;
  /** DescribeTable counts items and bytes. By default it reports 0, as AWS does for a table's first hours. */
  reportsSizes?: boolean;
}

/** Starts an in-memory DynamoDB that serves the DynamoDB and Streams APIs on one loopback port. */
export async function startLocalDynamo(options: LocalDynamoOptions = {}): Promise<LocalDynamo> {
  const local = new LocalDynamo(options);
  await local.listen();
  return local;
}

export class LocalDynamo {
  /** Requests that came over HTTP, oldest first. Set `length` to 0 to start afresh. */
  readonly requests: ReceivedRequest[] = [];
  readonly faults: Faults;
  readonly streams: Streams;
  readonly timeToLive: TimeToLive;
  inFlight = 0;
  /** Set to 0 to measure afresh. */
  peakInFlight = 0;
  private readonly logLimit: number;
  private readonly listener: Listener;
  private readonly database = new Database();
  private readonly closing = new AbortController();

  constructor(options: LocalDynamoOptions) {
    this.logLimit = options.logLimit ?? 10_000;
    this.database.reportsSizes = options.reportsSizes ?? false;
    this.streams = this.database.streams;
    this.timeToLive = this.database.timeToLive;
    this.timeToLive.sweepEvery(options.sweepMs ?? 0);
    this.listener = new Listener(options.port ?? 0, (request, response) => this.accept(request, response));
    this.faults = new Faults(this.listener);
    setMaxListeners(0, this.closing.signal);
  }

  get endpoint(): string {
    return `http://${LOOPBACK}:${this.listener.port}`;
  }

  get openSockets(): number {
    return this.listener.sockets.size;
  }

  /** Wire JSON in and out, past the faults and the log. Rejects with an error named after the exception. */
  async call<Reply = Json>(operation: string, input: object = {}): Promise<Reply> {
    const reply = await this.database.execute(operation, JSON.parse(JSON.stringify(input)) as Json);
    return JSON.parse(JSON.stringify(reply)) as Reply;
  }

  async listen(): Promise<void> {
    try {
      await this.listener.resume();
    } catch (error) {
      await this.database.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    if (this.closing.signal.aborted) return;
    this.closing.abort();
    await this.listener.close();
    await this.faults.clear();
    await this.database.close();
  }

  private accept(incoming: IncomingMessage, response: ServerResponse): void {
    this.peakInFlight = Math.max(this.peakInFlight, ++this.inFlight);
    response.once("close", () => this.inFlight--);
    const chunks: Buffer[] = [];
    incoming.on("data", (chunk: Buffer) => chunks.push(chunk));
    incoming.on("end", () => {
      this.serve(incoming, Buffer.concat(chunks).toString(), response).catch((error) => {
        if (!response.headersSent) send(response, ServiceError.from(error));
      });
    });
  }

  private async serve({ headers }: IncomingMessage, body: string, response: ServerResponse): Promise<void> {
    const operation = /^DynamoDB(?:Streams)?_20120810\.(\w+)$/.exec(String(headers["x-amz-target"]))?.[1];
    if (!operation)
      throw new ServiceError("UnknownOperationException", "The sandbox serves only DynamoDB and Streams.");
    const input = parse(body);
    let asSent: Json | undefined;
    const request: ReceivedRequest = {
      operation,
      headers,
      receivedAt: Date.now(),
      // Parsed again, and only on demand, because the database changes the input that it is given.
      get input() {
        return (asSent ??= parse(body));
      },
    };
    if (this.requests.push(request) > this.logLimit) this.requests.shift();
    const effects = this.faults.effectsOn(request);
    await answer(this.database, { request, input, effects, response }, this.closing.signal);
  }
}

function parse(body: string): Json {
  try {
    const input: unknown = JSON.parse(body);
    if (typeof input === "object" && input !== null) return input as Json;
  } catch {
    // Reported below, like JSON of the wrong shape.
  }
  throw new ServiceError("SerializationException", "The request body is not a JSON object.");
}
