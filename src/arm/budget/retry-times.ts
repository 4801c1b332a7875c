/** The retry times that this process has given, so that a caller that returns early keeps its place in the queue. */
import { isFuture } from "../../base/clock.ts";

/** Over all subscriptions. A caller may return to another worker, and then nothing else removes its entry here. */
const MAX_ENTRIES = 20_000;

export class RetryTimes {
  /** By caller, oldest first. */
  readonly #times = new Map<string, number>();
  #lastAskedAt = 0;

  /** Removes the caller's time and returns it. Times that were given before the clock was set back are forgotten. */
  take(caller: string, now: number): number | undefined {
    if (isFuture(this.#lastAskedAt, now)) this.#times.clear();
    this.#lastAskedAt = now;
    const time = this.#times.get(caller);
    this.#times.delete(caller);
    return time;
  }

  set(caller: string, time: number): void {
    this.#times.set(caller, time);
    const [oldest] = this.#times.size > MAX_ENTRIES ? this.#times.keys() : [];
    if (oldest !== undefined) this.#times.delete(oldest);
  }
}
