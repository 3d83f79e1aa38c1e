import { button, el, fill, notice } from "./dom";
import { t } from "./texts";

/** A button for something that cannot be undone: it asks before it acts. */
export function confirmedButton(label: string, iconName: string, question: string, act: () => void): HTMLElement {
  const reset = (): void => {
    fill(holder, asker);
    asker.focus();
  };
  const yes = button(t("confirm.yes"), "check", () => {
    reset();
    act();
  });
  const no = button(t("confirm.no"), "remove", reset);
  const asker = button(label, iconName, () => {
    fill(holder, notice("warning", question), yes, no);
    no.focus();
  });
  const holder = el("div.dynamodb-buttons", {}, asker);
  return holder;
}
