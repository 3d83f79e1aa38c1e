/** What every client in a test, a benchmark or the sandbox is given, so that none can reach AWS. */
export const LOOPBACK = "127.0.0.1";
export const REGION = "us-east-1";
export const DUMMY_CREDENTIALS = { accessKeyId: "dummy", secretAccessKey: "dummy" };

/** Replaces the AWS and proxy settings of this process, and of those it starts, with harmless ones. */
export function isolateFromAws(): void {
  for (const name of Object.keys(process.env)) {
    if (/^(AWS_.*|(HTTPS?|ALL|NO)_PROXY)$/i.test(name)) delete process.env[name];
  }
  Object.assign(process.env, {
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ACCESS_KEY_ID: DUMMY_CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: DUMMY_CREDENTIALS.secretAccessKey,
    AWS_REGION: REGION,
    // A client that was given no endpoint meets a closed loopback port.
    AWS_ENDPOINT_URL: `http://${LOOPBACK}:1`,
    AWS_CONFIG_FILE: "no-aws-config",
    AWS_SHARED_CREDENTIALS_FILE: "no-aws-credentials",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  });
}
