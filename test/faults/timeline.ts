/** The values that something has had, each from a moment on. */
export class Timeline<T> {
  readonly #entries: { at: number; value: T }[];

  constructor(first: T) {
    this.#entries = [{ at: -Infinity, value: first }];
  }

  get now(): T {
    return this.#entries.at(-1).value;
  }

  get changedAt(): number {
    return this.#entries.at(-1).at;
  }

  set(at: number, value: T): void {
    this.#entries.push({ at, value });
  }

  /** Every value that stood at some moment from then until now. */
  since(from: number): T[] {
    return this.#entries.slice(this.#entries.findLastIndex(({ at }) => at < from)).map(({ value }) => value);
  }
}
