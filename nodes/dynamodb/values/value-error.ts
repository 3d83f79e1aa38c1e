import { DynamoError } from "../errors";
import { formatPath, type Step } from "../expressions/path";
import { LIMITS } from "../limits";

/** A value that cannot be stored or read. Each level adds its step on the way out, so good values pay nothing. */
export class ValueError extends DynamoError {
  readonly #problem: string;
  readonly #path: Step[] = [];

  /** `problem` goes on from the value's name: "is not a number." */
  constructor(code: string, problem: string) {
    super(code, `The value ${problem}`);
    this.#problem = problem;
  }

  static at(step: Step, error: unknown): unknown {
    if (error instanceof ValueError) {
      error.#path.unshift(step);
      const path = formatPath(error.#path);
      error.message = `Attribute ${path.length > 120 ? `${path.slice(0, 117)}...` : path} ${error.#problem}`;
    }
    return error;
  }
}

export function tooDeep(): ValueError {
  return new ValueError("TOO_DEEP", `is nested more than ${LIMITS.nesting} levels deep, or refers to itself.`);
}

export function tooLarge(size: string): DynamoError {
  return new DynamoError(
    "ITEM_TOO_LARGE",
    `The item is ${size}; DynamoDB allows ${LIMITS.itemBytes} bytes. Split it, or keep the large part elsewhere.`,
  );
}
