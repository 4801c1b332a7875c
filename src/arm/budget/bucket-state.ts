/** Decisions on a bucket state: the stored buckets of one subscription, for its reads or for its changes. */
import { isFuture, MINUTE, SECOND } from "../../base/clock.ts";
import { isObject } from "../../base/json.ts";
import {
  type Bucket,
  cappedAt,
  corrected,
  cursorOf,
  fullBucket,
  type Lane,
  LEARNED_TTL,
  nextRetryAt,
  paused,
  readyAt,
  refilled,
  refunded,
  rewound,
  settled,
  spent,
  unsettled,
} from "./buckets.ts";
import { type Charge, OUR_SHARE, type RateLimit } from "./limits.ts";
import type { ThrottleSignal } from "./signals.ts";

export interface BucketState {
  format: 1;
  buckets: Record<string, Bucket>;
  /** When a reply last showed that the endpoint has rate limits. */
  limitedAt?: number;
  /** How many replies since `limitedAt` showed no rate limit. */
  silences: number;
}

/** A call's lane in ARM's bucket, and in its provider's. */
export interface Lanes {
  arm: Lane;
  provider: Lane;
}

export type TakeResult =
  /** `seen` counts the tokens taken for calls that ARM has surely counted. A `free` call took no token. */
  { kind: "granted"; at: number; seen: number; free: boolean } | { kind: "refused"; bucket: string; retryAt: number };

/** After this many replies with no sign of a limit, calls take no tokens until a reply shows one. */
const MAX_SILENCES = 10;
/** A retry time cannot be withdrawn once given, so retries stay this close while the rate may still go up. */
const NEAR_HORIZON = 8 * SECOND;
const FAR_HORIZON = 15 * MINUTE;
/** A rate that has not gone up for this long is trusted. */
const RATE_TRIAL_PERIOD = 4 * SECOND;

/** An unreadable bucket state is started afresh, because all that it holds can be learned again. */
export function bucketStateOf(stored: unknown): BucketState {
  const readable = isObject(stored) && stored.format === 1 && isObject(stored.buckets);
  return readable ? (stored as unknown as BucketState) : { format: 1, buckets: {}, silences: 0 };
}

/** Moves times that a fast clock wrote back to the present. Returns the same object if there are none. */
export function rewoundBucketState(state: BucketState, now: number): BucketState {
  const buckets = Object.entries(state.buckets);
  if (!isFuture(state.limitedAt, now) && !buckets.some(([, { at }]) => isFuture(at, now))) return state;
  return {
    ...state,
    buckets: Object.fromEntries(buckets.map(([name, bucket]) => [name, rewound(bucket, now)])),
    limitedAt: state.limitedAt && Math.min(state.limitedAt, now),
  };
}

function isLimited({ limitedAt }: BucketState, now: number): boolean {
  return limitedAt !== undefined && now - limitedAt < LEARNED_TTL;
}

function bucketOf(state: BucketState, limit: RateLimit, now: number): Bucket {
  const stored = state.buckets[limit.name];
  if (stored === undefined) return fullBucket(limit, now);
  const bucket = refilled(stored, now);
  const pauseExpired = bucket.pausedUntil !== undefined && now - bucket.pausedUntil > LEARNED_TTL;
  return pauseExpired ? { ...bucket, pausedUntil: undefined, rate: Math.max(bucket.rate, limit.rate) } : bucket;
}

/** Returns the same object if no bucket changes. */
function update(
  state: BucketState,
  limits: RateLimit[],
  now: number,
  change: (bucket: Bucket, limit: RateLimit) => Bucket,
): BucketState {
  return limits.reduce((result, limit) => {
    const before = bucketOf(result, limit, now);
    const after = change(before, limit);
    return after === before ? result : { ...result, buckets: { ...result.buckets, [limit.name]: after } };
  }, state);
}

function limitsInForce(state: BucketState, { arm, provider }: Charge, now: number): RateLimit[] {
  return [arm, ...provider.filter((limit) => !limit.dormant || bucketOf(state, limit, now).pausedUntil !== undefined)];
}

/** When the last pause that covers this call ends, or 0. */
export function pauseEndsAt(state: BucketState, { arm, provider }: Charge): number {
  return Math.max(...[arm, ...provider].map((limit) => state.buckets[limit.name]?.pausedUntil ?? 0));
}

/**
 * Takes a token from each of the call's buckets, or from none. A caller that returns early keeps its `promised` retry
 * time.
 */
export function take(
  state: BucketState,
  charge: Charge,
  lanes: Lanes,
  now: number,
  promised = 0,
): [BucketState, TakeResult] {
  if (state.silences >= MAX_SILENCES && !isLimited(state, now) && pauseEndsAt(state, charge) <= now) {
    return [state, { kind: "granted", at: now, seen: 0, free: true }];
  }
  const limits = limitsInForce(state, charge, now);
  const [slowest] = limits
    .map((limit) => ({
      limit,
      bucket: bucketOf(state, limit, now),
      lane: limit === charge.arm ? lanes.arm : lanes.provider,
    }))
    .map((it) => ({
      ...it,
      ready: readyAt(it.bucket, it.limit, it.lane, now),
      retryAt: nextRetryAt(it.bucket, it.limit, it.lane, now),
    }))
    .filter(({ ready }) => ready > now)
    .sort((a, b) => b.retryAt - a.retryAt);
  if (slowest === undefined) {
    const { taken, recent } = bucketOf(state, charge.arm, now);
    const after = update(update(state, limits, now, spent), [charge.arm], now, unsettled);
    return [after, { kind: "granted", at: now, seen: taken + 1 - recent, free: false }];
  }

  const { limit, bucket, lane, ready } = slowest;
  if (promised >= ready) return [state, { kind: "refused", bucket: limit.name, retryAt: promised }];
  const rising = bucket.learned !== undefined && now - bucket.learned.raisedAt < RATE_TRIAL_PERIOD;
  const horizon = isLimited(state, now) && !rising ? FAR_HORIZON : NEAR_HORIZON;
  // Past the horizon, retry times start over from the front, so that callers stay evenly spread.
  const retryAt = slowest.retryAt - ready > horizon ? ready : slowest.retryAt;
  const queued = update(state, [limit], now, (it) => ({ ...it, cursor: { ...it.cursor, [cursorOf(lane)]: retryAt } }));
  return [queued, { kind: "refused", bucket: limit.name, retryAt }];
}

/** Whether every bucket of the call is more than half full, so that a few tokens matter to no other worker. */
export function hasPlenty(state: BucketState, charge: Charge, now: number): boolean {
  return limitsInForce(state, charge, now)
    .map((limit) => bucketOf(state, limit, now))
    .every(({ tokens, size, pausedUntil = 0 }) => tokens > size / 2 && pausedUntil <= now);
}

/** Settles tokens of one of ARM's buckets. It must come before the next refill, which unsettled tokens hold back. */
export function settle(state: BucketState, { name }: RateLimit, takenAt: readonly number[]): BucketState {
  const bucket = state.buckets[name];
  if (bucket === undefined || takenAt.length === 0) return state;
  return { ...state, buckets: { ...state.buckets, [name]: settled(bucket, takenAt) } };
}

export function refund(state: BucketState, charge: Charge, now: number): BucketState {
  return update(state, limitsInForce(state, charge, now), now, refunded);
}

/** One call and what its reply said of the limits. */
export interface ThrottleReport {
  charge: Charge;
  signal: ThrottleSignal;
  seen: number;
  sentAt: number;
  answeredAt: number;
}

function markLimited(state: BucketState, now: number): BucketState {
  const isRecent = state.limitedAt !== undefined && now - state.limitedAt < LEARNED_TTL / 2;
  return isRecent ? state : { ...state, limitedAt: now, silences: 0 };
}

/** Updates the buckets from a reply. Returns the same object if the change is too small to be worth a store write. */
export function learn(
  state: BucketState,
  { charge, signal, seen, sentAt, answeredAt }: ThrottleReport,
  now: number,
): BucketState {
  switch (signal.kind) {
    case "none":
      return state;
    case "silent":
      return isLimited(state, now) || state.silences >= MAX_SILENCES
        ? state
        : { ...state, silences: state.silences + 1 };
    case "throttled":
      return update(
        markLimited(state, now),
        signal.by === "arm" ? [charge.arm] : charge.provider,
        now,
        (bucket, limit) => paused(bucket, limit, signal.by, answeredAt + signal.retryAfter, answeredAt),
      );
    case "counted": {
      const { own, global = Number.POSITIVE_INFINITY, provider = Number.POSITIVE_INFINITY } = signal;
      const age = Math.max(0, now - sentAt);
      const withArm = update(markLimited(state, now), [charge.arm], now, (bucket, limit) => {
        if (own === undefined || global < own) return cappedAt(bucket, limit, global, age);
        return corrected(bucket, limit, { left: own, age, unseen: Math.max(0, bucket.taken - seen) }, now);
      });
      const published = charge.provider.filter((limit) => !limit.dormant);
      return update(withArm, published, now, (bucket, limit) => cappedAt(bucket, limit, provider * OUR_SHARE, age));
    }
  }
}
