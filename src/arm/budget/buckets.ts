/** The arithmetic of one token bucket, which models one of Azure's rate limits. */
import { HOUR, isFuture, SECOND } from "../../base/clock.ts";
import type { RateLimit } from "./limits.ts";

export interface Bucket {
  size: number;
  /** Tokens a millisecond. */
  rate: number;
  tokens: number;
  /** When `tokens` and `recent` were last computed. */
  at: number;
  /** Tokens ever taken. */
  taken: number;
  /** Tokens whose calls are not known to have ended, so that ARM may not have counted them yet. See `settled`. */
  recent: number;
  /** For each lane, the latest retry time that a deferred caller was given. */
  cursor: { routine: number; urgent: number };
  pausedUntil?: number;
  learned?: Learned;
}

/** What has been learned about a bucket from ARM's rate-limit headers. */
interface Learned {
  since: number;
  /** The sum of corrections since the rate was last tuned. */
  error: number;
  tunedAt: number;
  /** When the rate last went up, or was first guessed. */
  raisedAt: number;
}

/** `finishing` is for work that has already spent a GET, which would be wasted if it had to start again. */
export type Lane = "routine" | "urgent" | "finishing" | "overdrawing";

/**
 * The share of a bucket's reserve that each lane must leave. If new work could take the last token, several repairs
 * could spend every token on their first read, each be refused its second, and start again for ever.
 * A provider's reserve is a twentieth of its bucket, so `overdrawing` stops at a debt of half the bucket.
 */
const LEAVES: Record<Lane, number> = { routine: 1, urgent: 0.4, finishing: 0, overdrawing: -10 };

/**
 * Work that needs more reads than are kept for it would be refused at the same point on every try. A published limit
 * of a provider has room for it, since our bucket has only half of the real size.
 */
export function mayOverdraw({ size, reserve, dormant }: RateLimit, readsMade: number): boolean {
  return !dormant && readsMade > LEAVES.urgent * size * reserve;
}

export function cursorOf(lane: Lane): keyof Bucket["cursor"] {
  return lane === "routine" ? "routine" : "urgent";
}

/** Azure's limits change, so learned sizes and rates expire after this long. */
export const LEARNED_TTL = HOUR;
const TUNING_PERIOD = SECOND;
/** A worker that dies never settles its tokens, so `recent` decays with this time constant. */
const UNSETTLED_LIFETIME = 30 * SECOND;
/**
 * Routine retries are spaced for this many times the refill rate. At exactly that rate, the token of a caller that
 * came late or met a pause would never be spent. The price is that one caller in six is deferred again.
 */
const OVERBOOKING = 1.2;
/** A first header with a lower count than this means a drained bucket, not a tiny one. */
const MIN_SIZE = 10;
/** Without this tolerance, rounding could defer a caller that returned exactly at its retry time. */
const ROUNDING = 1e-6;

export function fullBucket({ size, rate }: RateLimit, now: number): Bucket {
  return { size, rate, tokens: size, at: now, taken: 0, recent: 0, cursor: { routine: 0, urgent: 0 } };
}

/** Moves a bucket that a fast clock wrote back to the present, or it would not refill. Its waits keep their lengths. */
export function rewound(bucket: Bucket, now: number): Bucket {
  if (!isFuture(bucket.at, now)) return bucket;
  const { cursor, pausedUntil } = bucket;
  const ahead = bucket.at - now;
  return {
    ...bucket,
    at: now,
    cursor: { routine: cursor.routine - ahead, urgent: cursor.urgent - ahead },
    pausedUntil: pausedUntil === undefined ? undefined : pausedUntil - ahead,
    learned: undefined,
  };
}

/** ARM's bucket stays full until our calls reach it, so ours refills only up to its size less the unsettled tokens. */
export function refilled(bucket: Bucket, now: number): Bucket {
  // Another worker's clock may be ahead of ours.
  if (now <= bucket.at) return bucket;
  const elapsed = now - bucket.at;
  const recent = bucket.recent * remainderAfter(elapsed);
  const room = Math.max(bucket.size - Math.floor(recent), Math.min(bucket.tokens, bucket.size));
  return { ...bucket, tokens: Math.min(room, bucket.tokens + elapsed * bucket.rate), at: now, recent };
}

/** What is left of one token in `recent` after this long. */
function remainderAfter(elapsed: number): number {
  return Math.exp(-Math.max(0, elapsed) / UNSETTLED_LIFETIME);
}

/** Removes from `recent` the tokens that were taken at these times, whose calls have ended or will not be made. */
export function settled(bucket: Bucket, takenAt: readonly number[]): Bucket {
  const ended = takenAt.reduce((sum, at) => sum + remainderAfter(bucket.at - at), 0);
  return { ...bucket, recent: Math.max(0, bucket.recent - ended) };
}

function reserveOf(bucket: Bucket, limit: RateLimit): number {
  return Math.floor(bucket.size * limit.reserve);
}

/** When a call could be sent if no other caller were waiting. */
export function readyAt(bucket: Bucket, limit: RateLimit, lane: Lane, now: number): number {
  const lacking = 1 + Math.ceil(LEAVES[lane] * reserveOf(bucket, limit)) - bucket.tokens;
  return Math.max(lacking > ROUNDING ? now + lacking / bucket.rate : now, bucket.pausedUntil ?? 0);
}

/**
 * About one token's refill time after the lane's last caller. A lowered rate is ignored, since an early retry beats a late
 * one.
 */
export function nextRetryAt(bucket: Bucket, limit: RateLimit, lane: Lane, now: number): number {
  const last = bucket.cursor[cursorOf(lane)];
  const spacing = 1 / Math.max(bucket.rate, limit.rate) / (lane === "routine" ? OVERBOOKING : 1);
  return Math.max(readyAt(bucket, limit, lane, now), last > now ? last + spacing : 0);
}

export function spent(bucket: Bucket): Bucket {
  return { ...bucket, tokens: bucket.tokens - 1, taken: bucket.taken + 1 };
}

/** Only ARM's buckets track unsettled tokens. A provider's has half of the real size, which is margin enough. */
export function unsettled(bucket: Bucket): Bucket {
  return { ...bucket, recent: bucket.recent + 1 };
}

export function refunded(bucket: Bucket): Bucket {
  return { ...bucket, tokens: Math.min(bucket.size, bucket.tokens + 1) };
}

/** Pauses a bucket after a 429. The 429s of calls that were in flight together count as one. */
export function paused(bucket: Bucket, limit: RateLimit, by: "arm" | "provider", until: number, now: number): Bucket {
  const before = bucket.pausedUntil ?? Number.NEGATIVE_INFINITY;
  if (before > now) return until > before ? { ...bucket, pausedUntil: until } : bucket;
  const reserve = reserveOf(bucket, limit);
  // ARM's 429 means an empty bucket. A provider's may cover only one region or resource, and its bucket refills slowly,
  // so keep more tokens.
  const tokens = Math.min(bucket.tokens, by === "arm" ? reserve / 2 : (bucket.tokens + reserve) / 2);
  const again = now - before < 30 * SECOND;
  const rate = again ? Math.min(bucket.rate, Math.max(bucket.rate * 0.8, limit.rate / 4)) : bucket.rate;
  return { ...bucket, tokens, rate, pausedUntil: until };
}

/** Lowers the tokens to a count that Azure made `age` ago, if the model is too high by enough to matter. */
export function cappedAt(bucket: Bucket, limit: RateLimit, left: number, age: number): Bucket {
  const most = left + bucket.rate * age;
  return bucket.tokens - most > Math.max(1, reserveOf(bucket, limit) / 4) ? { ...bucket, tokens: left } : bucket;
}

/** ARM's own count of this bucket, as one reply gave it. */
export interface Count {
  left: number;
  age: number;
  /** How many of our tokens may belong to calls that ARM had not seen when it counted. */
  unseen: number;
}

function resized(bucket: Bucket, limit: RateLimit, { left, unseen }: Count, now: number): Bucket {
  const size = Math.max(left + 1, MIN_SIZE);
  // Azure's larger buckets also refill faster. `tuned` corrects this guess if it is wrong.
  const rate = limit.rate * Math.max(1, size / limit.size);
  const tokens = Math.min(left, Math.max(bucket.tokens, left - unseen));
  const learned = { since: bucket.learned?.since ?? now, error: 0, tunedAt: now, raisedAt: now };
  return { ...bucket, size, rate, tokens, learned };
}

/** Adjusts the refill rate: corrections that keep going one way show that the rate is wrong. */
function tuned(bucket: Bucket, limit: RateLimit, learned: Learned, now: number): Bucket {
  const elapsed = now - learned.tunedAt;
  if (elapsed < TUNING_PERIOD) return { ...bucket, learned };
  const measured = bucket.rate + learned.error / elapsed;
  const rate = Math.min(bucket.rate * 2, Math.max(measured, bucket.rate / 2, limit.rate / 50));
  const raisedAt = rate > Math.max(bucket.rate, limit.rate) * 1.1 ? now : learned.raisedAt;
  return { ...bucket, rate, learned: { ...learned, error: 0, tunedAt: now, raisedAt } };
}

/** Aligns a bucket with ARM's count. Returns the same object if they nearly agree, which saves a store write. */
export function corrected(bucket: Bucket, limit: RateLimit, count: Count, now: number): Bucket {
  const { learned } = bucket;
  if (learned === undefined || now - learned.since > LEARNED_TTL) {
    return resized({ ...bucket, learned: undefined }, limit, count, now);
  }
  if (count.left >= bucket.size * 1.05) return resized(bucket, limit, count, now);
  const least = Math.min(bucket.size, count.left - count.unseen);
  const tooLow = least - bucket.tokens > Math.max(1, bucket.size / 20);
  const adjusted = tooLow ? { ...bucket, tokens: least } : cappedAt(bucket, limit, count.left, count.age);
  if (adjusted === bucket) return bucket;
  return tuned(adjusted, limit, { ...learned, error: learned.error + adjusted.tokens - bucket.tokens }, now);
}
