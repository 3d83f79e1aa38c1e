// undici's main entry also installs a process-wide dispatcher for fetch, which is not ours to change.
declare module "undici/lib/dispatcher/env-http-proxy-agent.js" {
  import { EnvHttpProxyAgent } from "undici";
  export default EnvHttpProxyAgent;
}
