import { el } from "../dom";
import type { Form } from "../form";
import { attributeRows, EXPRESSIONS, placeholdersOf } from "../placeholders";
import { asText, isDynamic } from "../settings";
import { groupFromText } from "./from-text";
import type { Group } from "./rows";
import { textFromGroup } from "./to-text";

export interface StoredGroup {
  group: Group;
  /** Writes the rows back as the setting's text and its part of the attributes table. */
  save: () => void;
  /** Shows the expression that the rows make. */
  readout: HTMLElement;
}

/** The rows of a condition setting. Undefined if rows cannot show it. */
export function storedGroup(form: Form, name: string): StoredGroup | undefined {
  const group = groupFromText(asText(form.settings[name]), attributeRows(form.settings));
  if (!group) return undefined;
  const readout = el("div.dynamodb-code.dynamodb-readout", {}, asText(form.settings[name]));
  const others = EXPRESSIONS.filter((each) => each !== name);
  // An expression from a message may use any row that was there before.
  const mayBeUsed = others.some((each) => isDynamic(form.settings[`${each}Type`]));
  let own = mayBeUsed ? [] : placeholdersOf(form.settings, [name]).filter((each) => each.startsWith(":"));
  const save = (): void => {
    const shared = placeholdersOf(form.settings, others);
    const kept = attributeRows(form.settings).filter(
      (row) => !own.includes(row.name.trim()) || shared.includes(row.name.trim()),
    );
    const { text, attributes } = textFromGroup(
      group,
      kept.map((row) => row.name.trim()),
    );
    own = attributes.map((row) => row.name);
    readout.textContent = text;
    form.set({ [name]: text, attributes: [...kept, ...attributes] });
  };
  return { group, save, readout };
}
