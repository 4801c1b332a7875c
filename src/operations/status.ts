/** Builds a report from the stored statuses, without calling Azure. */
import { deliveryProblems } from "../notify/problems.ts";
import { idKey } from "../spec/id.ts";
import { groupFailures, searchFailures, setsAwaitingSearch, sweepRecordsOf } from "../state/collections.ts";
import { entryIn, isMatch } from "../state/declarations.ts";
import { declarerOf } from "../state/keys.ts";
import { readPauses } from "../state/pauses.ts";
import { poolsOf } from "../state/pools.ts";
import type { State } from "../state/state.ts";
import { type DamagedDocument, unlessDamaged } from "../store/errors.ts";
import { withDamage, withStoppedReconciles } from "./damage.ts";
import { poolViews } from "./pool-view.ts";
import type { Report, ResourceView } from "./report-model.ts";
import { pauseView, resourceView, searchFailureView, setView } from "./views.ts";

export interface Filter {
  sets?: string[];
  id?: string;
}

export async function readReport(state: State, now: number, filter: Filter = {}): Promise<Report> {
  const damaged: DamagedDocument[] = [];
  const onDamaged = (damage: DamagedDocument): void => void damaged.push(damage);
  const [heads, setRecords, declarations, records, pauses, failures, pools, sweepRecords] = await Promise.all([
    state.heads.intact({ onDamaged }),
    state.sets.intact({ onDamaged }),
    state.declarations.intact({ onDamaged }),
    state.records.intact({ onDamaged }),
    unlessDamaged(readPauses(state, now), onDamaged),
    searchFailures(state),
    poolsOf(state).intact({ onDamaged }),
    sweepRecordsOf(state).list({ onDamaged }),
  ]);
  const recordOf = new Map(records.map((record) => [idKey(record.id), record]));
  const isAsked = ({ set, id }: { set: string; id: string }): boolean =>
    (filter.sets?.includes(set) ?? true) && idKey(filter.id ?? id) === idKey(id);
  const resources = declarations
    .filter(isAsked)
    .flatMap((declaration) => resourceView(declaration, recordOf.get(idKey(declaration.id))) ?? [])
    .concat([...failures, ...groupFailures(setRecords)].map(searchFailureView).filter(isAsked));
  const shown = filter.id === undefined ? filter.sets : resources.map(({ set }) => set);
  const shownHeads = heads.filter(({ name }) => shown?.includes(name) ?? true);
  const setRecordOf = new Map(setRecords.map((record) => [record.name, record]));
  const searching = await setsAwaitingSearch(state, sweepRecords, onDamaged);
  for (const match of declarations.filter(isMatch)) {
    if (!entryIn(recordOf.get(idKey(match.id)), declarerOf(match))?.generation) searching.add(match.set);
  }
  const strays = sweepRecords.flatMap(({ value }) => value.strays ?? []).filter(({ id }) => !recordOf.has(idKey(id)));
  const sets = shownHeads.flatMap(
    (head) => setView(head, setRecordOf.get(head.name), searching.has(head.name), strays) ?? [],
  );
  const shownRecords = setRecords.filter(({ name }) => shown?.includes(name) ?? true);
  const notifications = await deliveryProblems(state, shownRecords, now, onDamaged);
  const report = {
    resources: resources.sort(inReportOrder),
    sets: sets.sort((a, b) => (a.name < b.name ? -1 : 1)),
    pauses: (pauses ?? []).map(pauseView),
    pools: shownHeads
      .flatMap((head) => poolViews(head, setRecordOf.get(head.name), pools))
      .filter((pool) => filter.id === undefined || pool.members.some(({ id }) => isAsked({ set: pool.set, id }))),
    ...(notifications.length > 0 && { notifications }),
  };
  return withDamage(state, await withStoppedReconciles(state, report), damaged, filter);
}

export function inReportOrder(a: ResourceView, b: ResourceView): number {
  if (a.set !== b.set) return a.set < b.set ? -1 : 1;
  const [first, second] = [idKey(a.id), idKey(b.id)];
  return (first === second ? (a.foundBy ?? "") < (b.foundBy ?? "") : first < second) ? -1 : 1;
}

/** 0 when all is in sync, 1 when something is not, 2 when something is unknown or damaged, or a set was refused. */
export function exitCodeOf({ resources, sets, pools, damaged }: Omit<Report, "pauses">): 0 | 1 | 2 {
  if (damaged?.length) return 2;
  const all = [...resources, ...pools];
  if (all.some(({ state }) => state === "unknown") || sets.some(({ refused }) => refused)) return 2;
  return all.some(({ state }) => state !== "in-sync") || sets.some(({ pending, searching }) => pending || searching)
    ? 1
    : 0;
}
