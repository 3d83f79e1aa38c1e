import { binaryField, choice, text, typesField } from "../runtime/fields";

export const convertFields = {
  to: choice("plain", "typed", "sdk"),
  property: text("payload"),
  /** What becomes of an envelope such as {"Item": …}. */
  wrapper: choice("remove", "keep"),
  binary: binaryField,
  types: typesField,
  schema: text(),
};
