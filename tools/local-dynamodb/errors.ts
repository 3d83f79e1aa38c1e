import type { Json } from "./wire";

const STATUS_BY_NAME: Record<string, number> = {
  InternalServerError: 500,
  InternalFailure: 500,
  ServiceUnavailable: 503,
  ServiceUnavailableException: 503,
};

/** An error as the service reports it. `fields` are the other members of its body, such as `CancellationReasons`. */
export class ServiceError extends Error {
  constructor(
    override readonly name: string,
    message: string,
    readonly fields: Json = {},
    readonly status: number = STATUS_BY_NAME[name] ?? 400,
  ) {
    super(message);
  }

  get body(): Json {
    return { __type: `com.amazonaws.dynamodb.v20120810#${this.name}`, message: this.message, ...this.fields };
  }

  /** Takes one of dynalite's errors, which carry their reply, or anything else that was thrown. */
  static from(error: unknown): ServiceError {
    if (error instanceof ServiceError) return error;
    const { body } = error as { body?: { __type: string; message?: string; Message?: string } };
    if (!body) return new ServiceError("InternalServerError", `The sandbox failed: ${String(error)}`);
    return new ServiceError(body.__type.replace(/.*#/, ""), body.message ?? body.Message ?? "");
  }
}

export function invalid(message: string): ServiceError {
  return new ServiceError("ValidationException", message);
}

export function notFound(what: string): ServiceError {
  return new ServiceError("ResourceNotFoundException", `Requested resource not found: ${what} not found`);
}

/** A validation error, because clients do not retry those. */
export function unsupported(feature: string): ServiceError {
  return invalid(`The sandbox does not support ${feature}. Try it on Amazon DynamoDB.`);
}
