import { messageOf } from "../../dynamodb/errors";
import { button, type Child, el, fill, notice } from "../dom";
import type { Control, Form } from "../form";
import { t } from "../texts";
import { type Reference, samplesView, withVariables } from "./samples";

export interface PreviewOptions<Result> {
  /** The admin route, which gets the unsaved settings and the samples. */
  route: string;
  /** Samples to ask for beyond those that the settings name, such as msg.payload. */
  samples?(form: Form): Reference[];
  render(result: Result, form: Form): Child[];
}

/** The sample that `sampleMessage()` gives a route as its payload. */
export const PAYLOAD: Reference = { value: "payload", source: "msg", type: "json" };

/** A button that tries the unsaved settings, with the samples that it needs and what came of it. */
export function previewControl<Result>(options: PreviewOptions<Result>): Control {
  return (form, element, name) => {
    const output = el("div.dynamodb-output", { role: "status" });
    const question = (): string =>
      JSON.stringify([{ ...form.settings, name: "" }, form.dialog.samples, form.dialog.connection()]);
    let answered = "";
    let turn = 0;
    const markStale = (): void => void output.classList.toggle("dynamodb-stale", question() !== answered);
    const ask = async (): Promise<Child[]> => {
      const body = { settings: withVariables(form), samples: form.dialog.samples };
      return options.render(await form.call<Result>(options.route, body), form);
    };
    const run = async (): Promise<void> => {
      const own = ++turn;
      answered = question();
      fill(output, notice("info", t("preview.running")));
      markStale();
      const content = await ask().catch((error: unknown) => [notice("error", messageOf(error))]);
      if (own !== turn) return;
      fill(output, ...content);
      output.scrollIntoView({ block: "nearest" });
    };
    const starter = button(form.text(`${name}.label`), "eye", () => void run());
    starter.classList.remove("red-ui-button-small");
    element.classList.add("form-row", "dynamodb-panel");
    fill(
      element,
      el("div.dynamodb-buttons", {}, starter, el("span.dynamodb-hint", {}, form.text(`${name}.hint`))),
      samplesView(form, () => options.samples?.(form) ?? []),
      output,
    );
    form.watch(markStale);
  };
}
