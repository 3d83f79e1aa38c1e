import { type Functions, type Operand, type PathOperand, readOperand, readPathOperand } from "./operand";
import { Tokens } from "./tokens";

export type UpdateAction =
  | { verb: "SET"; target: PathOperand; value: Operand; change?: { sign: "+" | "-"; by: Operand } }
  | { verb: "ADD" | "DELETE"; target: PathOperand; value: Operand }
  | { verb: "REMOVE"; target: PathOperand };

export const UPDATE_VERBS = ["SET", "REMOVE", "ADD", "DELETE"] as const;

const FUNCTIONS: Functions = new Map([
  ["if_not_exists", 2],
  ["list_append", 2],
]);

function readAction(tokens: Tokens, verb: UpdateAction["verb"]): UpdateAction {
  const target = readPathOperand(tokens);
  if (verb === "REMOVE") return { verb, target };
  if (verb === "SET") tokens.expect("=");
  const value = readOperand(tokens, FUNCTIONS, 0);
  if (verb !== "SET") return { verb, target, value };
  const sign = (["+", "-"] as const).find((each) => tokens.accept(each));
  return { verb, target, value, change: sign && { sign, by: readOperand(tokens, FUNCTIONS, 0) } };
}

/** Unlike DynamoDB, this takes a verb more than once; the clauses are merged when the request is built. */
export function parseUpdate(text: string): UpdateAction[] {
  const tokens = new Tokens(text, "Update");
  const actions: UpdateAction[] = [];
  // A verb followed by "=", "." or "[" is an attribute of that name.
  const isAtVerb = (): boolean =>
    UPDATE_VERBS.some((verb) => tokens.is(verb)) && !["=", ".", "["].some((next) => tokens.is(next, 1));
  while (tokens.peek().kind !== "end") {
    const verb = UPDATE_VERBS.find((each) => tokens.accept(each));
    if (!verb)
      throw tokens.unexpected(
        actions.length > 0 ? "a comma, SET, REMOVE, ADD or DELETE" : "SET, REMOVE, ADD or DELETE",
      );
    do actions.push(readAction(tokens, verb));
    while (tokens.accept(",") && tokens.peek().kind !== "end" && !isAtVerb());
  }
  return actions;
}
