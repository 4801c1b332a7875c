/** All output passes through here, so that no text from Azure or from a file reaches a terminal unescaped. */
import { printable } from "../base/text.ts";
import type { Environment } from "../host/settings.ts";

export interface Stream {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

const TONES = { good: 32, warning: 33, bad: 31, strong: 1, faint: 2 };
const ERASE_LINE = "\r\u001b[K";

export type Tone = keyof typeof TONES;
export type OutputLine = string | { tone: Tone; text: string };

export function toned(tone: Tone, text: string): OutputLine {
  return { tone, text };
}

/** Serialises JSON with C1 and bidirectional controls escaped, which `JSON.stringify` leaves raw. */
export function safeJson(value: object, indent?: number): string {
  return JSON.stringify(value, undefined, indent).replace(/[^\n -~]+/g, printable);
}

const ITEMS_PER_PIECE = 1000;

/** Indented JSON and a newline. A long first list comes in pieces, so that the whole text is never in memory. */
function* jsonPieces(data: object): Generator<string> {
  const [[key, items] = [], ...others] = Object.entries(data);
  if (key === undefined || !Array.isArray(items) || items.length <= ITEMS_PER_PIECE) {
    return yield `${safeJson(data, 2)}\n`;
  }
  const [opening, closing] = [`{\n  ${JSON.stringify(key)}: [`, "\n  ]\n}"];
  let start = 0;
  for (; start + ITEMS_PER_PIECE < items.length; start += ITEMS_PER_PIECE) {
    const text = safeJson({ [key]: items.slice(start, start + ITEMS_PER_PIECE) }, 2);
    yield `${text.slice(start === 0 ? 0 : opening.length, -closing.length)},`;
  }
  yield `${safeJson({ [key]: items.slice(start), ...Object.fromEntries(others) }, 2).slice(opening.length)}\n`;
}

export class Output {
  readonly isJson: boolean;
  readonly #stdout: Stream;
  readonly #stderr: Stream;
  readonly #env: Environment;
  #hasResult = false;
  #showsProgress = false;

  constructor({ stdout, stderr, env }: { stdout: Stream; stderr: Stream; env: Environment }, isJson: boolean) {
    this.isJson = isJson;
    this.#stdout = stdout;
    this.#stderr = stderr;
    this.#env = env;
  }

  /** Prints the result on stdout. With `--json` only the first result is printed, so that stdout stays one object. */
  result(data: object, lines: OutputLine[]): void {
    if (!this.isJson) this.#write(this.#stdout, lines);
    else if (!this.#hasResult) {
      this.clearProgress();
      for (const piece of jsonPieces(data)) this.#stdout.write(piece);
    }
    this.#hasResult = true;
  }

  /** Prints the text of a file on stdout, as it is. The caller has escaped what came from Azure or from a user. */
  document(text: string): void {
    this.clearProgress();
    this.#stdout.write(text);
  }

  /** Prints part of a result as it happens. Silent with `--json`, where `result` prints everything at the end. */
  narrate(...lines: OutputLine[]): void {
    if (!this.isJson) this.#write(this.#stdout, lines);
  }

  /** Warnings, errors and logs, on stderr. */
  note(...lines: OutputLine[]): void {
    this.#write(this.#stderr, lines);
  }

  /** Shows a progress line on stderr that replaces the previous one. Silent unless stderr is a terminal. */
  progress(text: string): void {
    if (!this.#isTerminal(this.#stderr)) return;
    this.#stderr.write(ERASE_LINE + printable(text).slice(0, (this.#stderr.columns || 80) - 1));
    this.#showsProgress = true;
  }

  clearProgress(): void {
    if (this.#showsProgress) this.#stderr.write(ERASE_LINE);
    this.#showsProgress = false;
  }

  #isTerminal(stream: Stream): boolean {
    return stream.isTTY === true && this.#env.TERM !== "dumb";
  }

  #write(stream: Stream, lines: OutputLine[]): void {
    if (lines.length === 0) return;
    this.clearProgress();
    const inColour = this.#isTerminal(stream) && !this.#env.NO_COLOR;
    stream.write(lines.map((line) => `${paint(line, inColour)}\n`).join(""));
  }
}

function paint(line: OutputLine, inColour: boolean): string {
  if (typeof line === "string") return printable(line);
  return inColour ? `\u001b[${TONES[line.tone]}m${printable(line.text)}\u001b[0m` : printable(line.text);
}
