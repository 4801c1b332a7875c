/** Tells how old the state's picture of Azure is, and whether an engine is keeping it up to date. */
import { MINUTE, SECOND } from "../base/clock.ts";
import { periodsOf, scheduledUntil } from "../controller/resync.ts";
import type { ResourceView } from "../operations/report-model.ts";
import { sweepRecordsOf } from "../state/collections.ts";
import type { State } from "../state/state.ts";
import { unlessDamaged } from "../store/errors.ts";
import type { Freshness } from "./api.ts";

/** A resync may be late by its own period, within these bounds, before it counts as overdue. */
const LATENESS = { min: 30 * SECOND, max: 10 * MINUTE };

export async function readFreshness(state: State, resources: ResourceView[], now: number): Promise<Freshness> {
  const [sets, records, until = 0] = await Promise.all([
    state.sets.intact(),
    sweepRecordsOf(state).list({ onDamaged: () => {} }),
    unlessDamaged(scheduledUntil(state)),
  ]);
  const periods = periodsOf(sets);
  const sweeps = records.flatMap(({ key, value: { sweptAt } }) => {
    const period = periods[key];
    if (period === undefined || sweptAt === undefined) return [];
    return [{ sweptAt, dueAt: sweptAt + period + Math.min(Math.max(period, LATENESS.min), LATENESS.max) }];
  });
  const reads = [...sweeps.map(({ sweptAt }) => sweptAt), ...resources.filter(wasObserved).map(sinceOf)];
  const overdue = sweeps.filter(({ dueAt }) => dueAt < now).map(({ sweptAt }) => sweptAt);
  return {
    azureReadAt: reads.length > 0 ? reads.reduce((a, b) => Math.max(a, b)) : undefined,
    // A running engine keeps its schedule at least a minute ahead.
    hasEngine: until > now,
    overdueSince: overdue.length > 0 ? overdue.reduce((a, b) => Math.min(a, b)) : undefined,
  };
}

/** Whether it took a read of Azure to bring the resource into its present state. */
function wasObserved({ state, reason }: ResourceView): boolean {
  return state === "drifted" || state === "missing" || reason === "Unmanaged" || reason === "AsDeclared";
}

function sinceOf({ since }: ResourceView): number {
  return Date.parse(since);
}
