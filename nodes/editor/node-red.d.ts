/** The part of Node-RED's editor API that the dialogs use. */

/** The namespace of the pack's texts. The build supplies it. */
declare const CATALOGUE: string;

interface EditorNode {
  id: string;
  name?: string;
  credentials?: Record<string, unknown>;
  [setting: string]: unknown;
}

interface TypedInputType {
  value: string;
  label: string;
  icon?: string;
  hasValue?: boolean;
}

interface JQuery {
  typedInput(options: { types: (string | TypedInputType)[]; default: string }): JQuery;
  typedInput(property: "value" | "type"): string;
  typedInput(property: "value" | "type", value: string): void;
}

declare const RED: {
  _(key: string, options: { defaultValue: string }): string;
  nodes: { node(id: string): EditorNode | undefined };
  utils: { validateTypedProperty(value: string, type: string): true | string };
  editor: { editJSON(options: { value: string; title?: string; complete(value: string): void }): void };
};
