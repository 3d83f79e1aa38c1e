import { SERIAL } from "./shapes";

const ZERO = "0".charCodeAt(0);

interface Template {
  /** Ends with a comma. */
  bytes: Buffer;
  serialOffsets: number[];
}

/** Prepared JSON texts, used in turn. Rendering only copies bytes and fills in numbers, so it costs the server little. */
export class Templates {
  readonly #templates: Template[];

  constructor(values: object[]) {
    this.#templates = values.map((value) => {
      const bytes = Buffer.from(`${JSON.stringify(value)},`);
      const serialOffsets: number[] = [];
      for (let at = bytes.indexOf(SERIAL); at >= 0; at = bytes.indexOf(SERIAL, at + SERIAL.length)) {
        serialOffsets.push(at);
      }
      return { bytes, serialOffsets };
    });
  }

  /** The values numbered `from` up to but without `to`, with commas between them. */
  render(from: number, to = from + 1): Buffer {
    let length = 0;
    for (let serial = from; serial < to; serial++) length += this.#at(serial).bytes.length;
    const output = Buffer.allocUnsafe(length);
    for (let serial = from, start = 0; serial < to; serial++) {
      const { bytes, serialOffsets } = this.#at(serial);
      output.set(bytes, start);
      for (const offset of serialOffsets) {
        for (let digit = SERIAL.length - 1, rest = serial; digit >= 0; digit--, rest = Math.floor(rest / 10)) {
          output[start + offset + digit] = ZERO + (rest % 10);
        }
      }
      start += bytes.length;
    }
    return output.subarray(0, -1);
  }

  #at(serial: number): Template {
    return this.#templates[serial % this.#templates.length] as Template;
  }
}
