import { DynamoError, quote } from "../errors";
import type { HttpReply, NetworkError } from "./http";

/** What a failure means for a retry. */
export type Failure = "permanent" | "throttled" | "passing" | "credentials";

/** A call that DynamoDB refused, or that did not get through. */
export class CallError extends DynamoError {
  readonly failure: Failure;
  /** The request may have taken effect all the same. */
  readonly uncertain: boolean;
  /** DynamoDB's reply in wire JSON, which can hold `Item` or `CancellationReasons`. */
  readonly reply: Record<string, unknown>;

  constructor(code: string, message: string, failure: Failure, uncertain = false, reply: Record<string, unknown> = {}) {
    super(code, message);
    this.failure = failure;
    this.uncertain = uncertain;
    this.reply = reply;
  }
}

export interface CallSubject {
  operation: string;
  table: string | undefined;
  origin: string | undefined;
  region: string;
}

const FAILURES: Record<string, Failure> = {
  ProvisionedThroughputExceededException: "throttled",
  ThrottlingException: "throttled",
  RequestLimitExceeded: "throttled",
  LimitExceededException: "throttled",
  TransactionInProgressException: "passing",
  TransactionConflictException: "passing",
  ReplicatedWriteConflictException: "passing",
  ExpiredTokenException: "credentials",
  UnrecognizedClientException: "credentials",
  InvalidSignatureException: "credentials",
  IncompleteSignatureException: "credentials",
};

function remedyFor(code: string, failure: Failure, { operation, table, region }: CallSubject): string {
  if (code === "ResourceNotFoundException" && table) {
    return ` Check that the table exists in ${region}, and its name, which is case-sensitive.`;
  }
  if (code === "AccessDeniedException") return ` Allow dynamodb:${operation} for the connection's user or role.`;
  if (failure === "credentials") return " Check the connection's credentials and region.";
  if (failure === "throttled") return " Raise the table's capacity, or set a lower capacity limit on this node.";
  return "";
}

function whatFailed({ operation, table }: CallSubject): string {
  return table ? `${operation} on table ${quote(table)} failed` : `${operation} failed`;
}

export function parseReply(body: Buffer): Record<string, unknown> | undefined {
  try {
    const reply: unknown = JSON.parse(body.toString());
    return typeof reply === "object" && reply !== null ? (reply as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

export function errorFromReply({ status, body }: HttpReply, subject: CallSubject): CallError {
  const reply = parseReply(body) ?? {};
  const type = typeof reply.__type === "string" ? reply.__type.slice(reply.__type.lastIndexOf("#") + 1) : undefined;
  const code = type ?? `HTTP_${status}`;
  const failure = FAILURES[code] ?? (status === 429 ? "throttled" : status >= 500 ? "passing" : "permanent");
  const said = reply.message ?? reply.Message;
  let reason = typeof said === "string" ? said : (type ?? `${subject.origin} answered HTTP ${status}, not as DynamoDB`);
  // After its first line, a signature error repeats the request's headers, session token included.
  if (failure === "credentials") reason = reason.split(/\n|Authorization=/)[0] ?? "";
  const message = `${whatFailed(subject)}: ${reason.replace(/[.\s]+$/, "")}.${remedyFor(code, failure, subject)}`;
  return new CallError(code, message, failure, status >= 500, reply);
}

export function errorFromNetwork(error: NetworkError, subject: CallSubject): CallError {
  const isMisconfigured = /CERT|ERR_SSL|ERR_TLS|UNABLE_TO_VERIFY|INVALID_ARG/.test(error.code);
  return new CallError(
    error.code.includes("TIME") ? "TIMEOUT" : "NETWORK_ERROR",
    `${whatFailed(subject)}: no answer from ${subject.origin ?? "the sign-in service"} (${error.message}). Check the connection's region and endpoint, the network and any proxy.`,
    isMisconfigured ? "permanent" : "passing",
    error.sent && subject.origin !== undefined,
  );
}
