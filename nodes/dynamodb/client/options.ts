import { DynamoError, quote } from "../errors";
import type { Timeouts } from "./http";

export interface ClientOptions extends Timeouts {
  /** Blank: from the environment or the profile. */
  region: string;
  /** Blank: AWS's own for the region. */
  endpoint: string;
  auth: "default" | "keys" | "profile";
  profile: string;
  roleArn: string;
  externalId: string;
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken: string;
  /** How long throttling and outages are ridden out. */
  retryForMs: number;
}

const LOCAL_HOST = /^(localhost|127(\.\d+){3}|\[::1\]|[^.:/]+)(:\d+)?(\/|$)/i;

/** Supplies a missing scheme: http for this machine and for a bare host name such as a container's, else https. */
export function parseEndpoint(text: string): string {
  const withScheme = text.includes("://") ? text : `${LOCAL_HOST.test(text) ? "http" : "https"}://${text}`;
  const url = URL.canParse(withScheme) ? new URL(withScheme) : undefined;
  if (url && (url.username || url.password)) {
    throw new DynamoError("INVALID_SETTINGS", "The endpoint must not hold a user name or password.");
  }
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new DynamoError("INVALID_SETTINGS", `The endpoint ${quote(text)} is not an address like https://host:port.`);
  }
  return url.href;
}
