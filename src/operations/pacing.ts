/**
 * Paces a dry run, which has one thread for both comparing and reading. Comparing a large estate in one stretch would
 * leave replies unread until their requests had timed out, and every page of every listing would be in memory at once.
 */
import pLimit from "p-limit";
import type { Cloud, Page } from "../arm/cloud.ts";
import type { Clock } from "../base/clock.ts";

/** A few milliseconds of work. */
const RESOURCES_PER_TURN = 40;
const PAGES_AT_ONCE = 64;
/** No further page is asked for while more resources than this wait for their turn. */
const MAX_BACKLOG = 2000;

export class Turns {
  readonly #clock: Clock;
  readonly #waiting: (() => void)[] = [];

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get backlog(): number {
    return this.#waiting.length;
  }

  /** Resolves when the work on one resource may begin. Requests are sent and replies are read between turns. */
  next(): Promise<void> {
    if (this.#waiting.length === 0) this.#schedule();
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  #schedule(): void {
    this.#clock.after(0, () => {
      for (const resolve of this.#waiting.splice(0, RESOURCES_PER_TURN)) resolve();
      if (this.#waiting.length > 0) this.#schedule();
    });
  }
}

/** Listings stay ahead of the comparisons, but not far ahead. */
export function pacedCloud(cloud: Cloud, turns: Turns): Cloud {
  const limit = pLimit(PAGES_AT_ONCE);
  const paced = (fetch: () => Promise<Page>): Promise<Page> =>
    limit(async () => {
      while (turns.backlog > MAX_BACKLOG) await turns.next();
      return fetch();
    });
  return {
    ...cloud,
    list: (...args) => paced(() => cloud.list(...args)),
    next: (...args) => paced(() => cloud.next(...args)),
  };
}
