/** The request budget, which all workers share through the store. */
import { type Clock, isoTime, isRecent, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { Store } from "../../store/store.ts";
import type { Failed, ReserveOptions } from "../cloud.ts";
import { failed } from "../errors.ts";
import type { Reply } from "../reply.ts";
import {
  type BucketState,
  bucketStateOf,
  hasPlenty,
  type Lanes,
  learn,
  pauseEndsAt,
  refund,
  rewoundBucketState,
  settle,
  type TakeResult,
  type ThrottleReport,
  take,
} from "./bucket-state.ts";
import { BucketStore } from "./bucket-store.ts";
import { type Lane, mayOverdraw, refilled } from "./buckets.ts";
import { type ArmCall, type Charge, chargeFor, type RateLimit } from "./limits.ts";
import { RetryTimes } from "./retry-times.ts";
import { type ThrottleSignal, throttleSignalIn } from "./signals.ts";

export interface Budget {
  take(call: ArmCall, options?: ReserveOptions): Promise<Grant | Failed>;
}

/** The right to make one call. No method throws. */
export interface Grant {
  kind: "grant";
  /** The failure to return if this process has learned of a pause since the grant. Does not read the store. */
  refusal(): Failed | undefined;
  /** Tells the budget what Azure answered, or that it did not. */
  report(reply: Reply | Failed, sentAt: number): Promise<void>;
  /** Returns the tokens of a call that will not be made. */
  release(): Promise<void>;
}

/** The code of a call that was deferred because the store failed. */
export const BUDGET_UNAVAILABLE = "BudgetUnavailable";
/** For this long after it asked the store, a worker trusts its own copy of a bucket for a follow-up read. */
const FRESH_FOR = SECOND / 2;
/** A process that falls idle with this many tokens to settle does so at once, since it may be about to exit. */
const WORTH_SETTLING = 10;

function deferred(code: string, message: string, retryAfter: number, pausedFor = 0): Failed {
  return failed({
    class: "deferred",
    code,
    message,
    retryAfter: Math.ceil(retryAfter),
    ...(pausedFor > 0 && { pausedFor }),
  });
}

/** The budget of one bucket state, together with what only this process knows about it. */
class SubscriptionBudget {
  readonly #bucketStore: BucketStore;
  readonly #clock: Clock;
  /** Pauses from this process's own 429s. They apply at once, even if saving them is slow or fails. */
  #ownPauses: BucketState = bucketStateOf(undefined);
  readonly #retryTimes: RetryTimes;
  /** When the tokens of calls that have ended were taken. The next change settles them, which saves a store write. */
  readonly #ended = new Map<RateLimit, number[]>();
  #openGrants = 0;
  #lastLoadedAt = Number.NEGATIVE_INFINITY;

  constructor(bucketStore: BucketStore, retryTimes: RetryTimes, clock: Clock) {
    this.#retryTimes = retryTimes;
    this.#bucketStore = bucketStore;
    this.#clock = clock;
  }

  async take(call: ArmCall, charge: Charge, lanes: Lanes, promised?: number): Promise<Grant | Failed> {
    const caller = `${lanes.arm} ${call.kind} ${call.path}`;
    const known = this.#retryTimes.take(caller, this.#clock.now());
    let result: TakeResult;
    try {
      result = await this.#takeToken(charge, lanes, promised ?? known);
    } catch (error) {
      return deferred(BUDGET_UNAVAILABLE, `Cannot use the request budget in the store: ${messageOf(error)}`, SECOND);
    }
    if (result.kind === "granted") return this.#grant(charge, result);

    this.#retryTimes.set(caller, result.retryAt);
    const pausedFor = this.#pausedFor(charge);
    const wait = Math.max(1, result.retryAt - this.#clock.now(), pausedFor);
    const message =
      pausedFor > 0
        ? `Azure is throttling ${result.bucket}, and has asked for a pause until ${isoTime(this.#clock.now() + pausedFor)}.`
        : `Waiting for the request budget (${result.bucket}).`;
    return deferred("BudgetSpent", message, wait, pausedFor);
  }

  async #takeToken(charge: Charge, lanes: Lanes, promised: number | undefined): Promise<TakeResult> {
    const now = this.#clock.now();
    const isFollowUp = lanes.arm === "finishing" && charge.rowKey === "reads";
    if (isFollowUp && isRecent(this.#lastLoadedAt, FRESH_FOR, now) && hasPlenty(this.#bucketStore.known, charge, now)) {
      return this.#bucketStore.changeLazily((state) => take(state, charge, lanes, now));
    }
    const result = await this.#change((state) => take(state, charge, lanes, this.#clock.now(), promised));
    this.#lastLoadedAt = now;
    return result;
  }

  #change<T>(decide: (state: BucketState) => [BucketState, T]): Promise<T> {
    const ended = [...this.#ended];
    this.#ended.clear();
    return this.#bucketStore.change((state) =>
      decide(ended.reduce((result, [limit, takenAt]) => settle(result, limit, takenAt), this.#rewound(state))),
    );
  }

  #rewound(state: BucketState): BucketState {
    return rewoundBucketState(state, this.#clock.now());
  }

  #pausedFor(charge: Charge): number {
    this.#ownPauses = this.#rewound(this.#ownPauses);
    const known = this.#rewound(this.#bucketStore.known);
    return Math.max(pauseEndsAt(known, charge), pauseEndsAt(this.#ownPauses, charge)) - this.#clock.now();
  }

  #grant(charge: Charge, { at, seen, free }: Extract<TakeResult, { kind: "granted" }>): Grant {
    this.#openGrants++;
    const end = (): void => {
      this.#openGrants--;
      if (!free) this.#ended.set(charge.arm, [...(this.#ended.get(charge.arm) ?? []), at]);
    };
    return {
      kind: "grant",
      refusal: () => {
        const wait = this.#pausedFor(charge);
        return wait > 0
          ? deferred("BudgetPaused", "Azure is throttling, and asked us to wait.", wait, wait)
          : undefined;
      },
      report: async (reply, sentAt) => {
        end();
        const signal: ThrottleSignal = reply.kind === "failed" ? { kind: "none" } : throttleSignalIn(reply, charge);
        await this.#learn({ charge, signal, seen, sentAt, answeredAt: this.#clock.now() });
      },
      release: async () => {
        end();
        if (free) return;
        // A refund that is never saved only leaves the bucket a token short until it refills.
        const now = this.#clock.now();
        await this.#bucketStore.changeLazily((state) => [refund(state, charge, now), undefined]).catch(() => {});
      },
    };
  }

  async #learn(report: ThrottleReport): Promise<void> {
    const applyReport = (state: BucketState): BucketState => learn(state, report, this.#clock.now());
    if (report.signal.kind === "throttled") this.#ownPauses = applyReport(this.#ownPauses);
    const mustSettle = this.#openGrants === 0 && [...this.#ended.values()].flat().length >= WORTH_SETTLING;
    if (mustSettle || applyReport(this.#bucketStore.known) !== this.#bucketStore.known) await this.#amend(applyReport);
  }

  async #amend(change: (state: BucketState) => BucketState): Promise<void> {
    // Later replies make up for a failed save, which must not cost the caller the reply that it already has.
    await this.#change((state) => [change(state), undefined]).catch(() => {});
  }
}

export function createBudget({ store, clock }: { store: Store; clock: Clock }): Budget {
  const budgets = new Map<string, SubscriptionBudget>();
  const retryTimes = new RetryTimes();
  return {
    take(call, { urgent, followUp, providerReads, promised } = {}) {
      const charge = chargeFor(call);
      const name = `${charge.subscription}/${charge.rowKey}`;
      let budget = budgets.get(name);
      if (budget === undefined) {
        const bucketStore = new BucketStore(store, {
          table: "budgets",
          partition: charge.subscription,
          key: charge.rowKey,
        });
        budget = new SubscriptionBudget(bucketStore, retryTimes, clock);
        budgets.set(name, budget);
      }
      const finishes = followUp || (urgent && charge.rowKey !== "reads");
      const starting: Lane = urgent ? "urgent" : "routine";
      const arm = finishes ? "finishing" : starting;
      const overdraws = charge.provider.some((limit) => mayOverdraw(limit, providerReads ?? 0));
      const provider = providerReads === 0 ? starting : overdraws ? "overdrawing" : arm;
      return budget.take(call, charge, { arm, provider }, promised);
    },
  };
}

export interface BucketUse {
  subscription: string;
  bucket: string;
  size: number;
  left: number;
  pausedUntil?: number;
}

/** Every bucket that has been drawn on, as it stands at `now`. */
export async function budgetUse(store: Store, now: number): Promise<BucketUse[]> {
  const rows = await store.list({ table: "budgets" });
  return rows
    .flatMap((row) =>
      Object.entries(rewoundBucketState(bucketStateOf(row.value), now).buckets).map(([bucket, stored]) => {
        const { size, tokens, pausedUntil = 0 } = refilled(stored, now);
        const left = Math.max(0, Math.floor(tokens));
        return { subscription: row.partition, bucket, size, left, ...(pausedUntil > now && { pausedUntil }) };
      }),
    )
    .sort((a, b) => a.subscription.localeCompare(b.subscription) || a.bucket.localeCompare(b.bucket));
}
