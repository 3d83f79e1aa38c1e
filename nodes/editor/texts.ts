export type Values = Record<string, string | number>;

const lookUp = (key: string): string => RED._(`${CATALOGUE}:${key}`, { defaultValue: "" });

/**
 * A text from the node's locale.json, or else from the shared one; blank if neither has it. `{name}` stands for a value.
 * With a count of 1, the key that ends in "One" comes first. The values are put in here, since i18next would read
 * markup in a table's name.
 */
export function localText(scope: string, key: string, values: Values = {}): string {
  const keys = values.count === 1 ? [`${key}One`, key] : [key];
  const template =
    [scope, "common"].flatMap((part) => keys.map((each) => lookUp(`${part}.${each}`))).find(Boolean) ?? "";
  return template.replace(/\{(\w+)\}/g, (whole, name: string) => values[name]?.toLocaleString() ?? whole);
}

/** A text that all nodes share. */
export function t(key: string, values?: Values): string {
  return localText("common", key, values);
}
