import { isolateFromAws } from "../../tools/loopback";
import { stopRuntime } from "./flows";

isolateFromAws();

export const mochaHooks = { afterAll: stopRuntime };
