export type Child = Node | string | false | undefined;

/** Makes an element from "tag.class.class". Strings become text, never markup. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag as Tag);
  element.classList.add(...classes);
  fill(element, ...children);
  return Object.assign(element, properties);
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** A Font Awesome 4 icon. */
export function icon(name: string): HTMLElement {
  return el(`i.fa.fa-${name}`, { ariaHidden: "true" });
}

export function button(label: string, iconName: string, onclick: () => void): HTMLButtonElement {
  return el("button.red-ui-button.red-ui-button-small", { type: "button", onclick }, icon(iconName), ` ${label}`);
}

/** A button that shows only its icon. */
export function iconButton(label: string, iconName: string, onclick: () => void): HTMLButtonElement {
  const properties = { type: "button", title: label, ariaLabel: label, onclick } as const;
  return el("button.red-ui-button.red-ui-button-small", properties, icon(iconName));
}

/** `options` are values with their labels. A value that is not among them is added, so that it is not lost. */
export function select(
  label: string,
  options: [string, string][],
  value: string,
  onChange: (value: string) => void,
): HTMLSelectElement {
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  const list = el("select", { ariaLabel: label }, ...all.map(([each, text]) => el("option", { value: each }, text)));
  list.value = value;
  list.onchange = () => onChange(list.value);
  return list;
}

export function textInput(label: string, value: string, onChange: (value: string) => void): HTMLInputElement {
  const input = el("input", { type: "text", value, ariaLabel: label, autocomplete: "off", spellcheck: false });
  input.oninput = () => onChange(input.value);
  return input;
}

export function textArea(label: string, value: string, onChange: (value: string) => void): HTMLTextAreaElement {
  const area = el("textarea.dynamodb-code", { value, rows: 3, ariaLabel: label, spellcheck: false });
  area.oninput = () => onChange(area.value);
  return area;
}

export interface Toggle {
  element: HTMLElement;
  show(value: string): void;
}

/** A row of buttons of which one is pressed. */
export function toggle(options: [string, string][], onChoose: (value: string) => void): Toggle {
  const buttons = options.map(([value, label]) =>
    el(
      "button.red-ui-button.red-ui-button-small.toggle",
      { type: "button", value, onclick: () => onChoose(value) },
      label,
    ),
  );
  return {
    element: el("span.button-group.dynamodb-toggle", { role: "group" }, ...buttons),
    show(value) {
      for (const each of buttons) each.ariaPressed = String(each.classList.toggle("selected", each.value === value));
    },
  };
}

export type Tone = "info" | "good" | "warning" | "error";

const TONE_ICONS: Record<Tone, string> = {
  info: "info-circle",
  good: "check",
  warning: "lightbulb-o",
  error: "warning",
};

export function notice(tone: Tone, text: string): HTMLElement {
  return el(`div.dynamodb-notice.dynamodb-${tone}`, {}, icon(TONE_ICONS[tone]), el("span", {}, text));
}
