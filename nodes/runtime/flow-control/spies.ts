import type { RedNode } from "../red";

type Method = "error" | "warn" | "send" | "receive" | "close";
type Methods = Record<Method, (...values: unknown[]) => unknown>;
type Around = (callOriginal: () => unknown, first: unknown, second: unknown) => unknown;

/** Wraps methods of single nodes, for what no hook reports, and puts them back afterwards. */
export class Spies {
  readonly #own = new WeakSet<object>();
  readonly #undo = new Map<RedNode, (() => void)[]>();

  /** Does nothing if the method is wrapped already. */
  add(node: RedNode, method: Method, around: Around): void {
    const methods = node as unknown as Methods;
    const original = methods[method];
    if (this.#own.has(original)) return;
    const wasOwn = Object.hasOwn(node, method);
    const spy = (...values: unknown[]): unknown => around(() => original.apply(node, values), values[0], values[1]);
    this.#own.add((methods[method] = spy));
    const undo = this.#undo.get(node) ?? [];
    this.#undo.set(node, undo);
    undo.push(() => {
      if (methods[method] !== spy) return;
      if (wasOwn) methods[method] = original;
      else delete (methods as Partial<Methods>)[method];
    });
  }

  remove(node: RedNode): void {
    for (const undo of this.#undo.get(node) ?? []) undo();
    this.#undo.delete(node);
  }

  removeAll(): void {
    for (const node of this.#undo.keys()) this.remove(node);
  }
}
