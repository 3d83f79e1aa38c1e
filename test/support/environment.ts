import { isolateFromAws } from "../../tools/loopback";

isolateFromAws();
