import { getAttribute, isRecord, typeOf } from "../../dynamodb/values/typed";
import type { ItemsPreview, ShownItem } from "../../runtime/admin/protocol";
import { el, fill, notice, toggle } from "../dom";
import { t } from "../texts";

const MOST_COLUMNS = 60;
const LONGEST_CELL = 200;
const LONGEST_JSON = 200_000;

const shortened = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length)}…` : text);

export function codeView(text: string): HTMLElement {
  return el("pre.dynamodb-code.dynamodb-result", { tabIndex: 0 }, shortened(text, LONGEST_JSON));
}

export function jsonView(value: unknown): HTMLElement {
  return codeView(JSON.stringify(value, null, 2) ?? "");
}

function cellOf({ plain, typed }: ShownItem, name: string): HTMLElement {
  const value = isRecord(plain) ? getAttribute(plain, name) : undefined;
  const stored = typed && getAttribute(typed, name);
  const type = stored ? typeOf(stored) : "";
  const text = shortened(typeof value === "string" ? value : (JSON.stringify(value) ?? ""), LONGEST_CELL);
  return el("td", { title: type && `${t(`typeNames.${type}`)}: ${text}` }, text);
}

function tableView(items: ShownItem[], keyNames: string[]): HTMLElement {
  const present = new Set(items.flatMap(({ plain }) => (isRecord(plain) ? Object.keys(plain) : [])));
  const names = [...new Set([...keyNames.filter((name) => present.has(name)), ...[...present].sort()])].slice(
    0,
    MOST_COLUMNS,
  );
  const typesOf = (name: string): string => {
    const values = items.flatMap(({ typed = {} }) => getAttribute(typed, name) ?? []);
    return [...new Set(values.map(typeOf))].join("|");
  };
  const head = el("tr", {}, ...names.map((name) => el("th", { scope: "col" }, name, el("small", {}, typesOf(name)))));
  const rows = items.map((item) => el("tr", {}, ...names.map((name) => cellOf(item, name))));
  return el("div.dynamodb-result", { tabIndex: 0 }, el("table", {}, el("thead", {}, head), el("tbody", {}, ...rows)));
}

/** Views of which one is shown at a time. Their labels are `preview.views.<name>`. */
export function tabbedView(views: Record<string, () => HTMLElement>): HTMLElement {
  const body = el("div");
  const show = (name: string): void => {
    tabs.show(name);
    fill(body, views[name]?.());
  };
  const tabs = toggle(
    Object.keys(views).map((name) => [name, t(`preview.views.${name}`)]),
    show,
  );
  show(Object.keys(views)[0] ?? "");
  return el("div", {}, tabs.element, body);
}

/** Items as a table, as plain JSON or as typed JSON, and the request. Those that would be refused are listed above. */
export function itemsView({ items, keyNames = [], request }: ItemsPreview): HTMLElement {
  const accepted = items.filter(({ problem }) => !problem);
  const refusals = items.map(
    ({ problem }, index) =>
      problem && notice("error", t("preview.refused", { number: index + 1, reason: problem.message })),
  );
  const views = {
    ...(accepted.length > 0 && {
      table: () => tableView(accepted, keyNames),
      plain: () => jsonView(accepted.map(({ plain }) => plain)),
      typed: () => jsonView(accepted.map(({ typed }) => typed)),
    }),
    ...(request !== undefined && { request: () => jsonView(request) }),
  };
  return el("div", {}, ...refusals, tabbedView(views));
}

/** What a writer would store, with its size and cost. */
export function storedItemsView(preview: ItemsPreview): HTMLElement {
  const sized = preview.items.filter(({ bytes }) => bytes !== undefined);
  const total = (name: "bytes" | "writeUnits"): number => sized.reduce((sum, item) => sum + (item[name] ?? 0), 0);
  const units = t("preview.writeUnits", { count: total("writeUnits") });
  const cost =
    sized.length > 0 && notice("good", t("preview.stored", { count: sized.length, bytes: total("bytes"), units }));
  return el("div", {}, cost, itemsView(preview));
}
