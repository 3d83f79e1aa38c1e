import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";

/** An AbortController that many requests may listen to at once without Node warning of a leak. */
export function createAborter(): AbortController {
  const aborter = new AbortController();
  setMaxListeners(0, aborter.signal);
  return aborter;
}

/** Rejects with the signal's own reason, so that the cause of a cancellation reaches the user. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  try {
    await setTimeout(ms, undefined, { signal });
  } catch {
    throw signal?.reason;
  }
}

/** Stops waiting for work that cannot itself be cancelled, or that others wait for too. */
export function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
