import { Readable } from "node:stream";
import type { DynamoDBClientConfig } from "@aws-sdk/client-dynamodb";
import { DynamoError } from "../errors";
import type { Http } from "./http";
import type { ClientOptions } from "./options";

type Credentials = NonNullable<DynamoDBClientConfig["credentials"]>;

interface SdkRequest {
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query?: Record<string, string>;
  method: string;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

export function originOf({ protocol, hostname, port }: Pick<SdkRequest, "protocol" | "hostname" | "port">): string {
  return `${protocol}//${hostname}${port ? `:${port}` : ""}`;
}

/** Sends the SDK's STS and SSO calls through our sockets, so they get the same proxy and timeouts. */
function requestHandlerOn(http: Http): DynamoDBClientConfig["requestHandler"] {
  return {
    async handle(request: SdkRequest) {
      const query = new URLSearchParams(request.query).toString().replaceAll("+", "%20");
      const { status, headers, body } = await http.send({
        origin: originOf(request),
        path: query ? `${request.path}?${query}` : request.path,
        method: request.method,
        headers: request.headers,
        body: request.body,
      });
      return { response: { statusCode: status, headers, body: Readable.from([body]) } };
    },
  };
}

function storedKeys({ accessKeyId, secretAccessKey, sessionToken }: ClientOptions): Credentials {
  if (!accessKeyId || !secretAccessKey) {
    throw new DynamoError(
      "NO_CREDENTIALS",
      "The connection uses access keys, but the key id or the secret is blank. Flow exports leave both out: enter them in the connection.",
    );
  }
  return { accessKeyId, secretAccessKey, sessionToken: sessionToken || undefined };
}

export async function credentialsFor(options: ClientOptions, http: Http): Promise<Credentials> {
  if (options.auth === "keys" && !options.roleArn) return storedKeys(options);
  const providers = await import("@aws-sdk/credential-providers");
  // The client retries for all of its calls, so one attempt is enough here.
  const clientConfig = { requestHandler: requestHandlerOn(http), maxAttempts: 1 };
  // Without ignoreCache, keys that were rotated in the credentials file would never be read.
  const fromFiles = { clientConfig, ignoreCache: true };
  const own =
    options.auth === "keys"
      ? storedKeys(options)
      : options.auth === "profile"
        ? providers.fromIni({ ...fromFiles, profile: options.profile || undefined })
        : providers.fromNodeProviderChain(fromFiles);
  if (!options.roleArn) return own;
  return providers.fromTemporaryCredentials({
    masterCredentials: own,
    params: { RoleArn: options.roleArn, RoleSessionName: "node-red", ExternalId: options.externalId || undefined },
    clientConfig,
  });
}
