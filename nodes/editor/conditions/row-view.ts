import { typeSelect } from "../controls/attributes";
import { type Child, el, fill, iconButton, select } from "../dom";
import { DYNAMIC_SOURCES, isDynamic } from "../settings";
import { t } from "../texts";
import { typedField } from "../typed-field";
import { baseOf, blankValue, type Row, setOperator, type Value } from "./rows";

const SIGNS: Record<string, string> = { "=": "=", "<>": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥" };

function operatorLabel(operator: string): string {
  if (operator.startsWith("size ")) return t("builder.size", { test: operatorLabel(baseOf(operator)) });
  return SIGNS[operator] ?? t(`builder.operators.${operator.replace(" ", "_")}`);
}

/** One value of any source. Those that DynamoDB's type cannot be told from get a list of types beside them. */
export function valueView(value: Value, onChange: () => void, isKey: boolean): HTMLElement {
  const isBinary = (): boolean => value.source === "str" && value.declared === "B";
  const canConvert = (): boolean =>
    !isBinary() && (!!value.declared || (!isKey && (value.source === "json" || isDynamic(value.source))));
  const convert = (type: string): void => {
    value.declared = type || undefined;
    onChange();
  };
  const converter = typeSelect(value.declared ?? "", convert, t("attributes.automatic"));
  const notForKeys = [
    "bool",
    { value: "null", label: t("builder.null"), hasValue: false },
    "json",
    { value: "path", label: t("builder.otherAttribute"), icon: "fa fa-columns" },
  ];
  const field = typedField({
    label: t("attributes.value"),
    types: [
      "str",
      "num",
      { value: "base64", label: t("builder.base64"), icon: "red/images/typedInput/bin.svg" },
      ...(isKey ? [] : notForKeys),
      ...DYNAMIC_SOURCES,
    ],
    type: isBinary() ? "base64" : value.source,
    value: value.text,
    onChange(text, type) {
      if (type !== (isBinary() ? "base64" : value.source)) {
        // What replaces a number is to be one too, also if a message holds it as text.
        const kept = value.source === "num" && !isKey ? "N" : isDynamic(value.source) ? value.declared : undefined;
        value.declared = type === "base64" ? "B" : isDynamic(type) ? kept : undefined;
        value.source = type === "base64" ? "str" : type;
        converter.value = value.declared ?? "";
      }
      value.text = text;
      converter.hidden = !canConvert();
      onChange();
    },
  });
  converter.hidden = !canConvert();
  return el("div.dynamodb-line", {}, field, converter);
}

function valueViews(row: Row, onChange: () => void, redraw: () => void, isKey: boolean): Child[] {
  const { values } = row;
  const [first] = values;
  const base = baseOf(row.operator);
  if (base === "attribute_type" && first?.source === "str") {
    return [
      typeSelect(first.text, (type) => {
        first.text = type;
        onChange();
      }),
    ];
  }
  const views = values.map((value) => valueView(value, onChange, isKey));
  if (base === "between") views[1]?.prepend(el("span.dynamodb-word", {}, t("builder.and")));
  if (base !== "in") return views;
  const setValues = (changed: Value[]): void => {
    row.values = changed;
    redraw();
    onChange();
  };
  views[0]?.append(
    iconButton(t("builder.addValue"), "plus", () => setValues([...values, blankValue(values.at(-1)?.source)])),
  );
  views
    .slice(1)
    .forEach((view, index) =>
      view.append(iconButton(t("builder.removeValue"), "minus", () => setValues(values.toSpliced(index + 1, 1)))),
    );
  return views;
}

export interface TestView {
  cells: HTMLElement[];
  drawValues(): void;
}

/** The operator and the values of a row. A key gives its type to a value, and cannot hold every type. */
export function testView(row: Row, operators: string[], onChange: () => void, isKey: boolean): TestView {
  const values = el("div.dynamodb-values");
  const drawValues = (): void => {
    const hadFocus = values.contains(document.activeElement);
    fill(values, ...valueViews(row, onChange, drawValues, isKey));
    if (hadFocus) values.lastElementChild?.querySelector<HTMLElement>(".red-ui-typedInput-input")?.focus();
  };
  const options = operators.map((operator): [string, string] => [operator, operatorLabel(operator)]);
  const operator = select(t("builder.operator"), options, row.operator, (chosen) => {
    setOperator(row, chosen);
    drawValues();
    onChange();
  });
  operator.classList.add("dynamodb-operator");
  operator.disabled = operator.length === 1;
  drawValues();
  return { cells: [operator, values], drawValues };
}
