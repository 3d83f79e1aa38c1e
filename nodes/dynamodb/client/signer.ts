import { setImmediate } from "node:timers/promises";
import type { DynamoDBClient, DynamoDBClientConfig } from "@aws-sdk/client-dynamodb";
import { DynamoError, messageOf } from "../errors";
import { credentialsFor, originOf } from "./credentials";
import { type Http, type HttpRequest, NetworkError } from "./http";
import { type ClientOptions, parseEndpoint } from "./options";

export type Service = "DynamoDB" | "DynamoDBStreams";

/** Turns a body of wire JSON into a signed request. */
export interface Signer {
  readonly origin: string;
  readonly region: string;
  sign(operation: string, body: Buffer, clockOffsetMs: number): Promise<HttpRequest>;
}

interface Address {
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
}

type SdkClient = Pick<DynamoDBClient, "config" | "middlewareStack">;

async function sdkClient(service: Service, config: DynamoDBClientConfig): Promise<[SdkClient, () => Promise<unknown>]> {
  if (service === "DynamoDB") {
    const sdk = await import("@aws-sdk/client-dynamodb");
    const client = new sdk.DynamoDBClient({ ...config, accountIdEndpointMode: "disabled" });
    return [client, () => client.send(new sdk.ListTablesCommand({}))];
  }
  const sdk = await import("@aws-sdk/client-dynamodb-streams");
  const client = new sdk.DynamoDBStreamsClient({ ...config, accountIdEndpointMode: "disabled" } as object);
  return [client as unknown as SdkClient, () => client.send(new sdk.ListStreamsCommand({}))];
}

/** Lets the SDK build one request, which is never sent, to learn where its endpoint rules lead. */
async function addressOf(client: SdkClient, sendAnything: () => Promise<unknown>): Promise<Address> {
  let address: unknown;
  client.middlewareStack.add(
    () => (args) => {
      address = args.request;
      return Promise.resolve({ output: { $metadata: {} }, response: {} });
    },
    { step: "build" },
  );
  await sendAnything();
  return address as Address;
}

function explainSignInFailure(error: unknown): Error {
  if (error instanceof DynamoError || error instanceof NetworkError) return error;
  const message = messageOf(error);
  if (message.includes("Region is missing")) {
    return new DynamoError("NO_REGION", "No region is set. Enter one in the connection, or set AWS_REGION.");
  }
  if (/Region not accepted|Invalid Configuration/.test(message)) return new DynamoError("INVALID_SETTINGS", message);
  return new DynamoError("NO_CREDENTIALS", `Could not get AWS credentials: ${message}`);
}

/**
 * The SDK finds the region, the endpoint and the credentials, refreshes those and signs. Its middleware stack and its
 * serialiser stay out of the request path: they cost several times as much as the rest of a call.
 */
export async function createSigner(service: Service, options: ClientOptions, http: Http): Promise<Signer> {
  // Loading undici and the SDK in one turn would hold up the editor and other flows for twice as long.
  await setImmediate();
  try {
    const [client, sendAnything] = await sdkClient(service, {
      region: options.region || undefined,
      endpoint: options.endpoint ? parseEndpoint(options.endpoint) : undefined,
      profile: (options.auth === "profile" && options.profile) || undefined,
      credentials: await credentialsFor(options, http),
    });
    const region = await client.config.region();
    const { protocol, hostname, port, path } = await addressOf(client, sendAnything);
    const origin = originOf({ protocol, hostname, port });
    const host = new URL(origin).host;
    const signatureV4 = await client.config.signer();
    return {
      origin,
      region,
      async sign(operation, body, clockOffsetMs) {
        const headers = {
          host,
          "content-type": "application/x-amz-json-1.0",
          "x-amz-target": `${service}_20120810.${operation}`,
          "user-agent": "node-red-dynamodb",
        };
        try {
          const signed = await signatureV4.sign(
            { method: "POST", protocol, hostname, port, path, headers, body },
            { signingDate: new Date(Date.now() + clockOffsetMs) },
          );
          return { origin, path, method: "POST", headers: signed.headers, body };
        } catch (error) {
          throw explainSignInFailure(error);
        }
      },
    };
  } catch (error) {
    throw explainSignInFailure(error);
  }
}
