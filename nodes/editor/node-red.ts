/// <reference types="jquery" />

/** The part of Node-RED's editor API that the dialogs use. */

export interface EditorNode {
  id: string;
  name?: string;
  credentials?: Record<string, unknown>;
  [setting: string]: unknown;
}

export interface TypedInputType {
  value: string;
  label: string;
  icon?: string;
  hasValue?: boolean;
  validate?(value: string): boolean;
  expand?(this: { value(): string; value(text: string): void }): void;
}

declare global {
  /** The namespace of the pack's texts. The build supplies it. */
  const CATALOGUE: string;

  interface JQuery {
    typedInput(options: { types: (string | TypedInputType)[]; default: string }): JQuery;
    typedInput(property: "value" | "type"): string;
    typedInput(property: "value" | "type", value: string): void;
  }

  const RED: {
    _(key: string, options: { defaultValue: string }): string;
    nodes: { node(id: string): EditorNode | undefined };
    utils: { validateTypedProperty(value: string, type: string): true | string };
    editor: { editJSON(options: { value: string; title?: string; complete(value: string): void }): void };
  };
}
