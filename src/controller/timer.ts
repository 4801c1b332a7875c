/** The timer's work: schedules sweeps, and enqueues again whatever a lost message left undone. */

import { DAY, isFuture, isRecent, MINUTE, SECOND } from "../base/clock.ts";
import type { Context } from "../observe/context.ts";
import { keyName, type Message, type Queue } from "../queue/queue.ts";
import { poolItem, setItem, sweepItem, type WorkItem } from "../reconcilers/reconciler.ts";
import { sweepRecordsOf } from "../state/collections.ts";
import type { SetHead, SetRecord } from "../state/documents.ts";
import { expireHistory } from "../state/history.ts";
import { expireIncidents } from "../state/incident-log.ts";
import { nameKey } from "../state/keys.ts";
import { isHeld, KEY_LEASES, type Lease, leasesOf } from "../state/leases.ts";
import { nonEmptyOutboxes } from "../state/outbox.ts";
import { poolsOf } from "../state/pools.ts";
import { SIGNAL_TIMEOUT, type Signal, signalsOf } from "../state/signals.ts";
import { isBehind } from "../state/state.ts";
import { Documents } from "../state/table.ts";
import { type DamagedDocument, unlessDamaged } from "../store/errors.ts";
import { enqueue } from "./enqueue.ts";
import { forgetSchedule, periodsOf, scheduleSweeps } from "./resync.ts";

/** A message that is this late counts as lost. If it arrives after all, the duplicate is harmless. */
const REQUEUE_TIMEOUT = 30 * SECOND;
const SWEEP_TIMEOUT = 5 * MINUTE;

export async function tick(context: Context, queue: Queue): Promise<void> {
  const { state, clock, log } = context;
  const onDamaged = (damage: DamagedDocument): void => logDamage(context, damage);
  const [heads, sets, leases, signals, sweepRecords] = await Promise.all([
    state.heads.intact({ onDamaged }),
    state.sets.intact({ onDamaged }),
    leasesOf(state).intact({ partition: KEY_LEASES, onDamaged }),
    signalsOf(state).intact({ onDamaged }),
    sweepRecordsOf(state).list({ onDamaged }),
  ]);
  const now = clock.now();
  const periods = periodsOf(sets);
  const sweeps = sweepRecords.flatMap(({ key, value: { sweptAt, cursor } }) => {
    const period = periods[key];
    if (period === undefined || sweptAt === undefined) return [];
    const late = now - sweptAt > period + SWEEP_TIMEOUT || isFuture(sweptAt, now);
    return [{ key, age: now - sweptAt, overdue: cursor === undefined && late }];
  });
  await scheduleSweeps(context, queue, new Set(sweeps.filter(({ overdue }) => overdue).map(({ key }) => key)));

  const lost = pendingMessages(leases, signals, now, { overdueOnly: true });
  if (lost.length > 0) await queue.send(lost);
  const scheduled = new Set([...leases, ...signals].map(({ key }) => keyName(key)));
  const outboxes = (await pendingOutboxes(context, sets)).filter(({ key }) => !scheduled.has(keyName(key)));
  const neglected = [...unsettledSets(heads, sets), ...unscheduledPools(sets, leases), ...outboxes];
  await enqueue(context, queue, neglected, { urgent: false });
  // A set that was never reconciled has no sweep to be late. Its age counts instead, to reveal a queue with no worker.
  const unreconciled = heads.filter((head) => !sets.some(({ name }) => name === head.name));
  const ages = [...sweeps.map(({ age }) => age), ...unreconciled.map(({ at }) => now - at)];
  await logStalled(context, sets);
  log("info", "timer.tick", {
    partitions: Object.keys(periods).length,
    requeued: lost.length,
    oldestSweepSeconds: Math.round(Math.max(0, ...ages) / SECOND),
  });
  for (const row of sweepRecords) if (!(row.key in periods)) await sweepRecordsOf(state).delete(row, row.version);
  await expireHistoryDaily(context, heads);
}

function logDamage({ log }: Context, { message }: DamagedDocument): void {
  log("error", "state.damaged", { message });
}

/** A reconciler logs a refused set or a stalled pool once. Each tick logs it again, so that its alert keeps firing. */
async function logStalled(context: Context, sets: SetRecord[]): Promise<void> {
  const { state, log } = context;
  for (const { name, refused } of sets) if (refused) log("error", "set.refused", { set: name, message: refused });
  if (sets.every(({ pools }) => pools.length === 0)) return;
  const pools = await poolsOf(state).intact({ onDamaged: (damage) => logDamage(context, damage) });
  for (const { set, name, status } of pools) {
    if (status.state === "stalled") {
      log("warn", "pool.stalled", { set, pool: name, reason: status.reason, message: status.message });
    }
  }
}

function unsettledSets(heads: SetHead[], sets: SetRecord[]): WorkItem[] {
  const recordOf = new Map(sets.map((record) => [record.name, record]));
  return heads.flatMap((head) => {
    const record = recordOf.get(head.name);
    // Release 0.1.0 refuses a set of format 2 and counts its head as handled, so this build must take it up afresh.
    const mayBeAccepted = head.format === 2 && record?.refused !== undefined;
    const isSettled = !mayBeAccepted && !isBehind(head, record) && record?.prune.awaiting === undefined;
    return isSettled ? [] : [setItem(head.name, "look")];
  });
}

/** A pool always requeues itself, so a pool without a lease row has lost its requeue. */
function unscheduledPools(sets: SetRecord[], leases: Lease[]): WorkItem[] {
  const scheduled = new Set(leases.map(({ key }) => keyName(key)));
  return sets
    .flatMap(({ name, pools }) => pools.map((pool) => poolItem(name, pool, "look")))
    .filter(({ key }) => !scheduled.has(keyName(key)));
}

/** The outboxes in which steps wait. An estate without `notify` pays nothing for this. */
export async function pendingOutboxes({ state }: Context, sets: SetRecord[]): Promise<WorkItem[]> {
  if (sets.every(({ destinations }) => destinations === undefined)) return [];
  return (await nonEmptyOutboxes(state)).map((key) => ({ key, cause: "look" }));
}

/** Sends the messages for stored requeues and signals again: all of them, or only those that seem lost. */
export async function requeuePending(context: Context, queue: Queue, options: { overdueOnly: boolean }): Promise<void> {
  const { state, clock } = context;
  if (!options.overdueOnly) await forgetSchedule(state);
  const [leases, signals] = await Promise.all([
    leasesOf(state).intact({ partition: KEY_LEASES }),
    signalsOf(state).intact(),
  ]);
  const messages = pendingMessages(leases, signals, clock.now(), options);
  if (messages.length > 0) await queue.send(messages);
}

function pendingMessages(
  leases: Lease[],
  signals: Signal[],
  now: number,
  { overdueOnly }: { overdueOnly: boolean },
): Message[] {
  const isLost = (lease: Lease): boolean =>
    lease.holder ? !isHeld(lease, now) : (lease.dueAt ?? 0) + REQUEUE_TIMEOUT <= now || isFuture(lease.askedAt, now);
  const requeues = leases
    .filter((lease) => !overdueOnly || isLost(lease))
    .map(({ key, holder, dueAt, askedAt }): Message => {
      // Reconcile at once if the previous reconcile never finished, or if a wrong clock set `dueAt`.
      if (holder || dueAt === undefined || isFuture(askedAt, now)) {
        // A holder that is alive may yet settle the resource. If it is dead, the worker makes this a `look`.
        return { key, cause: holder && key.kind === "resource" ? "unsettled" : "look", urgent: false, at: now };
      }
      return { key, cause: "due", urgent: false, at: Math.max(dueAt, now) };
    });
  const raised = signals
    .filter(({ sentAt }) => !overdueOnly || !isRecent(sentAt, SIGNAL_TIMEOUT, now))
    .map(({ key }): Message => ({ key, cause: "signal", urgent: key.kind !== "collection", at: now }));
  return [...requeues, ...raised];
}

/** Enqueues a full sweep of every partition. */
export async function sweepEverything(context: Context, queue: Queue): Promise<void> {
  const partitions = Object.keys(periodsOf(await context.state.sets.intact()));
  const items = partitions.map((partition) => sweepItem(partition));
  await enqueue(context, queue, items, { urgent: false });
}

async function expireHistoryDaily(context: Context, heads: SetHead[]): Promise<void> {
  const { state, clock, settings } = context;
  const controls = new Documents<{ at: number }>(state.store, "controls");
  const rowKey = nameKey("history-expired");
  const last = await controls.get(rowKey);
  const now = clock.now();
  if (last && isRecent(last.value.at, DAY, now)) return;
  if ((await controls.put(rowKey, { at: now }, last?.version)) === undefined) return;
  for (const { name } of heads) {
    await unlessDamaged(expireHistory(state, name, now - settings.keepHistory), (damage) => logDamage(context, damage));
  }
  await unlessDamaged(expireIncidents(state, now - settings.keepHistory), (damage) => logDamage(context, damage));
}
