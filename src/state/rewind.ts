/**
 * A clock that ran fast, or has since been set back, leaves stored times in the future, and whatever waits on them
 * would wait until then. These functions bring such times back to the present, in place, for the reconciler to save.
 *
 * Times that only hold a write or a delete back, or that order one event against another, are left alone:
 * moving `replacedAt`, for one, could make a spent approval good again.
 */
import { DAY, isFuture, MINUTE } from "../base/clock.ts";
import type { SweepRecord } from "./collections.ts";
import type { Backoff, Entry, ResourceRecord } from "./resource-record.ts";

/** Even an exhausted budget delays a poll no longer than this, so a later poll time came from a wrong clock. */
export const MAX_POLL_DELAY = 15 * MINUTE;

export function rewindRecord({ write, entries }: ResourceRecord, now: number): void {
  if (write) {
    if (isFuture(write.startedAt, now) || isFuture(write.pollAt, now + MAX_POLL_DELAY)) write.pollAt &&= now;
    rewind(write, ["startedAt", "silentSince", "succeededAt"], now);
  }
  for (const entry of Object.values(entries)) rewindEntry(entry, now);
}

function rewindEntry(entry: Entry, now: number): void {
  rewind(entry, ["busySince", "settledAt"], now);
  // When such a read was really made is unknown, so it rules out no write before it, a trusted one least of all.
  if (isFuture(entry.readAt, now)) entry.readAt = undefined;
  for (const it of entry.attributions ?? []) {
    if (!isFuture(it.foundAt, now)) continue;
    const lookUpAt = it.lookUpAt && now + Math.max(0, it.lookUpAt - it.foundAt);
    Object.assign(it, { foundAt: now, lookUpAt }, isFuture(it.after, now) && { after: 0, suspectFrom: undefined });
  }
  rewind(entry.status, ["since"], now);
  if (entry.drift) rewind(entry.drift, ["since", "correctableSince"], now);
  for (const correction of entry.corrections ?? []) rewind(correction, ["at"], now);
  rewindBackoff(entry.readSetback, now);
  rewindBackoff(entry.writeSetback, now);
}

export function rewindSweepRecord(record: SweepRecord, now: number): void {
  const { avoided, cursor, failures } = record;
  if (isFuture(record.sweptAt, now)) record.sweptAt = undefined;
  if (isFuture(record.thinUntil, now + DAY)) record.thinUntil = now + DAY;
  for (const [key, until] of Object.entries(avoided)) if (isFuture(until, now + DAY)) avoided[key] = now + DAY;
  if (cursor) rewind(cursor, ["startedAt"], now);
  for (const failure of Object.values(failures)) rewindBackoff(failure.setback, now);
}

/** Restarts the backoff from now, at its original length. */
function rewindBackoff(backoff: Backoff | undefined, now: number): void {
  if (backoff === undefined || !isFuture(backoff.at, now)) return;
  backoff.retryAt = now + Math.max(0, backoff.retryAt - backoff.at);
  backoff.at = now;
}

function rewind<K extends string>(times: { [key in NoInfer<K>]?: number }, keys: K[], now: number): void {
  for (const key of keys) if (isFuture(times[key], now)) times[key] = now;
}
