import { messageOf } from "../../dynamodb/errors";
import { confirmedButton } from "../../editor/confirm";
import { el, fill, notice } from "../../editor/dom";
import type { Control } from "../../editor/form";
import { withVariables } from "../../editor/preview/samples";

export const forgetControl: Control = (form, element, name) => {
  const outcome = el("div", { role: "status" });
  const forget = async (): Promise<void> => {
    try {
      const { nodeId: id, samples } = form.dialog;
      const hadProgress = await form.call<boolean>("scan/forget", { id, settings: withVariables(form), samples });
      fill(outcome, notice("good", form.text(hadProgress ? "forget.done" : "forget.nothing")));
    } catch (error) {
      fill(outcome, notice("error", messageOf(error)));
    }
  };
  form.row(
    element,
    name,
    confirmedButton(form.text("forget.button"), "eraser", form.text("forget.question"), () => void forget()),
    outcome,
  );
};
