import { parseUpdate } from "../../dynamodb/expressions/update";
import { type Check, expressionCheck } from "../checks";
import { sampledType, testablePaths } from "../conditions/builder";
import { valueView } from "../conditions/row-view";
import { blankValue, type Value } from "../conditions/rows";
import { textStore } from "../conditions/store";
import { expressionControl } from "../controls/expression";
import { type Child, el, fill, select, textInput } from "../dom";
import type { Form } from "../form";
import { attributeRows } from "../placeholders";
import { rowList } from "../row-list";
import { asText, DYNAMIC_SOURCES } from "../settings";
import { suggest } from "../suggest";
import { t } from "../texts";
import { typedField } from "../typed-field";
import {
  CHANGES,
  isSetChange,
  rowsFromText,
  SET_TYPES,
  textFromRows,
  type UpdateRow,
  valueForChange,
} from "./update-rows";

/** One member or an array of them, and the kind of set, which tells adding a member from adding to a number. */
function membersView(value: Value, save: () => void): HTMLElement {
  const types = SET_TYPES.map((type): [string, string] => [type, t(`typeNames.${type}`)]);
  const options: [string, string][] = value.declared ? types : [["", t("attributes.automatic")], ...types];
  const type = select(t("attributes.type"), options, value.declared ?? "", (chosen) => {
    value.declared = chosen || undefined;
    save();
  });
  const field = typedField({
    label: t("attributes.value"),
    types: ["str", "json", ...DYNAMIC_SOURCES],
    type: value.source,
    value: value.text,
    onChange(text, source) {
      if (source !== value.source) type.value = value.declared ??= value.source === "num" ? "NS" : "SS";
      Object.assign(value, { text, source });
      save();
    },
  });
  type.classList.add("dynamodb-type");
  return el("div.dynamodb-line", {}, field, type);
}

function cellsOf(form: Form, row: UpdateRow, save: () => void): Child[] {
  const values = el("div.dynamodb-values");
  let type: string | undefined;
  const draw = (): void =>
    fill(
      values,
      row.change !== "remove" &&
        (isSetChange(row.change) ? membersView(row.value, save) : valueView(row.value, save, false)),
    );
  const renewValue = (): void => {
    row.value = valueForChange(row.change, row.value, type);
    draw();
    save();
  };
  // A value that is still blank takes the type that the attribute has in the table.
  const adoptType = async (typed: string): Promise<void> => {
    const sampled = await sampledType(form, typed);
    if (row.path !== typed || !path.isConnected) return;
    type = sampled;
    if (type && !row.value.text && !values.contains(document.activeElement)) renewValue();
  };
  const path = textInput(t("builder.attribute"), row.path, (text) => {
    row.path = text;
    save();
    void adoptType(text);
  });
  const options = CHANGES.map((change): [string, string] => [change, t(`updateRows.actions.${change}`)]);
  const action = select(t("updateRows.action"), options, row.change, (chosen) => {
    const keepsValue = [row.change, chosen].every((each) => each.startsWith("set"));
    row.change = chosen as UpdateRow["change"];
    (keepsValue ? save : renewValue)();
  });
  Object.assign(path, { className: "dynamodb-path", placeholder: t("builder.attribute") });
  suggest(path, () => testablePaths(form));
  // The actions have longer names than the operators of a condition.
  action.style.flex = "0 0 134px";
  path.style.flexBasis = "21%";
  draw();
  return [path, action, values];
}

function builderView(form: Form, name: string): HTMLElement | undefined {
  const rows = rowsFromText(asText(form.settings[name]), attributeRows(form.settings));
  if (!rows) return undefined;
  const store = textStore(form, name, (taken) => textFromRows(rows, taken));
  const hint = el("span.dynamodb-hint", {}, t("updateRows.merges"));
  const showHint = (): void => void (hint.hidden = !!asText(form.settings[name]).trim());
  const save = (): void => {
    store.save();
    showHint();
  };
  const list = rowList({
    rows: () => rows,
    cells: (row) => cellsOf(form, row, save),
    add: () => void rows.push({ path: "", change: "set", value: blankValue() }),
    remove(row) {
      rows.splice(rows.indexOf(row), 1);
      save();
    },
    buttons: [hint],
  });
  showHint();
  return el("div", {}, el("div.dynamodb-group", {}, list.element), store.readout);
}

/** An update: rows of attribute, action and value. */
export const updateControl = expressionControl((form, name) => () => builderView(form, name));

/** Text that another operation has left behind does not count. */
export const updateCheck: Check = (text, settings) =>
  settings.operation === "update" ? expressionCheck(parseUpdate)(text, settings) : undefined;
