import * as sdk from "@aws-sdk/client-dynamodb";
import { DUMMY_CREDENTIALS, REGION } from "../../tools/loopback";

/** Lets createTable and tableContents work on another emulator. Binary values must be given as bytes. */
export function sdkCaller(endpoint: string) {
  return {
    async call(operation: string, input: object) {
      const client = new sdk.DynamoDBClient({ endpoint, region: REGION, credentials: DUMMY_CREDENTIALS });
      try {
        return await client.send(new (sdk as any)[`${operation}Command`](input));
      } finally {
        client.destroy();
      }
    },
  };
}
