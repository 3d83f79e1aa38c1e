import { button, type Child, el, fill, iconButton } from "./dom";
import { t } from "./texts";

export interface RowListOptions<Row> {
  rows(): Row[];
  /** The inputs of one row. They change the row in place. */
  cells(row: Row): Child[];
  add(): void;
  remove(row: Row): void;
  /** Beside the add button. */
  buttons?: Child[];
}

export interface RowList {
  element: HTMLElement;
  /** Draws the rows again, after some were added or removed from outside. */
  draw(): void;
}

/** A list whose rows can be added and removed, also by keyboard. */
export function rowList<Row>(options: RowListOptions<Row>): RowList {
  const list = el("div.dynamodb-list");
  const adder = button(t("list.add"), "plus", () => {
    options.add();
    draw();
    list.lastElementChild?.querySelector<HTMLElement>("input, select")?.focus();
  });
  const remover = (row: Row): HTMLElement =>
    iconButton(t("list.remove"), "remove", () => {
      options.remove(row);
      draw();
      adder.focus();
    });
  const draw = (): void =>
    fill(list, ...options.rows().map((row) => el("div.dynamodb-line", {}, ...options.cells(row), remover(row))));
  draw();
  return { element: el("div", {}, list, el("div.dynamodb-buttons", {}, adder, ...(options.buttons ?? []))), draw };
}
