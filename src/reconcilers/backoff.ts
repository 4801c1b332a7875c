/** How long to wait before a retry, for each class of failure. Pure. */
import type { Failure, FailureClass } from "../arm/cloud.ts";
import { HOUR, MINUTE, SECOND } from "../base/clock.ts";
import type { Random } from "../base/random.ts";
import type { Backoff } from "../state/resource-record.ts";

/**
 * A failure that often clears by itself gets the `quick` delays first, in seconds. After those the delay starts at
 * `slow` and doubles up to an hour, so a failure that needs a person is retried seldom, but for ever.
 */
const DELAYS: Record<FailureClass, { quick: number[]; slow: number }> = {
  deferred: { quick: [], slow: 0 },
  changed: { quick: [0.2, 1, 2, 4, 8], slow: 65 * SECOND },
  busy: { quick: [1, 2, 4, 8, 16, 32], slow: 65 * SECOND },
  dependency: { quick: [1, 2, 4, 8, 16], slow: 65 * SECOND },
  throttled: { quick: [1, 2, 4, 8], slow: 65 * SECOND },
  transient: { quick: [1, 2, 4, 8], slow: 65 * SECOND },
  rejected: { quick: [1, 2, 8], slow: 65 * SECOND },
  "in-use": { quick: [1, 2, 8], slow: 65 * SECOND },
  denied: { quick: [], slow: 90 * SECOND },
  blocked: { quick: [], slow: 5 * MINUTE },
  unsupported: { quick: [], slow: 5 * MINUTE },
  immutable: { quick: [], slow: HOUR },
};

const JITTER = 0.2;

/** The delay after the `count`th failure in a row. */
export function backoffDelay(failure: Pick<Failure, "class" | "retryAfter">, count: number, random: Random): number {
  const { quick, slow } = DELAYS[failure.class];
  const seconds = quick[count - 1];
  const plain = seconds === undefined ? slow * 2 ** Math.min(count - quick.length - 1, 10) : seconds * SECOND;
  const delay = Math.min(plain, HOUR / (1 + JITTER)) * (1 + JITTER * random());
  return Math.ceil(Math.max(delay, failure.retryAfter ?? 0));
}

export function nextBackoff(previous: Backoff | undefined, failure: Failure, now: number, random: Random): Backoff {
  const count = (previous?.count ?? 0) + 1;
  return { failure, count, at: now, retryAt: now + backoffDelay(failure, count, random) };
}
