/** Schedules sweeps. Each partition has its own offset in the resync period, so that the load is even. */
import { isFuture, MINUTE, SECOND } from "../base/clock.ts";
import { sameJson } from "../base/json.ts";
import type { Context } from "../observe/context.ts";
import type { Message, Queue } from "../queue/queue.ts";
import { hasSlotPassed, nextSlot } from "../reconcilers/sweep/slots.ts";
import type { SetRecord } from "../state/documents.ts";
import { nameKey } from "../state/keys.ts";
import type { State } from "../state/state.ts";
import { Documents } from "../state/table.ts";

export const TICK = MINUTE;

/** Sweeps come a little sooner than `resync` asks, which leaves time to repair within it. */
const HEAD_START = { share: 0.05, max: 10 * SECOND };

/** Every sweep of these partitions, at these periods, has been queued up to this time. */
interface Schedule {
  until: number;
  periods: Record<string, number>;
}

const ROW_KEY = nameKey("schedule");

function documents(state: State): Documents<Schedule> {
  return new Documents(state.store, "controls");
}

/** The shortest `resync` in each partition. */
export function periodsOf(sets: readonly SetRecord[]): Record<string, number> {
  const periods: Record<string, number> = {};
  for (const [partition, resync] of sets.flatMap(({ collections }) => Object.entries(collections))) {
    periods[partition] = Math.min(resync, periods[partition] ?? resync);
  }
  return periods;
}

/**
 * Enqueues the sweeps that fall before the tick after next, so that a late tick leaves no gap. A second call enqueues
 * only what is new, so a host may call it whenever a set changes. `overdue` partitions get an extra sweep.
 */
export async function scheduleSweeps(context: Context, queue: Queue, overdue?: ReadonlySet<string>): Promise<void> {
  const { state, clock } = context;
  const [sets, before] = await Promise.all([state.sets.intact(), documents(state).read(ROW_KEY)]);
  const now = clock.now();
  const until = (Math.floor(now / TICK) + 2) * TICK;
  const periods = periodsOf(sets);
  const messages = Object.entries(periods).flatMap(([partition, resync]) => {
    // A schedule that ends too far ahead came from a fast clock, and has enqueued nothing for the present.
    const from = before?.periods[partition] === resync && !isFuture(before.until, until + TICK) ? before.until : now;
    const times = sweepTimes(partition, resync, { from, now, until, overdue: overdue?.has(partition) ?? false });
    return times.map((at): Message => ({ key: { kind: "collection", partition }, cause: "look", urgent: false, at }));
  });
  // Send before saving the schedule, so that a crash in between repeats a sweep rather than losing it.
  if (messages.length > 0) await queue.send(messages);
  if (before?.until === until && sameJson(before.periods, periods)) return;
  await documents(state).update(ROW_KEY, () => ({ until, periods }));
}

/** The time from one sweep of a partition to the next. */
export function sweepPeriod(resync: number): number {
  return Math.round(resync - Math.min(resync * HEAD_START.share, HEAD_START.max));
}

function sweepTimes(
  partition: string,
  resync: number,
  { from, now, until, overdue }: { from: number; now: number; until: number; overdue: boolean },
): number[] {
  const period = sweepPeriod(resync);
  const times: number[] = [];
  for (let at = nextSlot(partition, period, Math.max(from, now)); at <= until; at += period) times.push(at);
  // One sweep makes up for any number of missed ones. Such sweeps are spread over the next tick.
  const missed = overdue || hasSlotPassed(partition, period, from, now);
  return missed && period > TICK && times.length === 0 ? [nextSlot(partition, TICK, now)] : times;
}

/** Each tick moves this time on, so once it has passed, no host is running the timer. */
export async function scheduledUntil(state: State): Promise<number | undefined> {
  return (await documents(state).read(ROW_KEY))?.until;
}

/** Makes the next tick schedule afresh. An in-process queue loses its messages when its process ends. */
export async function forgetSchedule(state: State): Promise<void> {
  await documents(state).update(ROW_KEY, () => undefined);
}
