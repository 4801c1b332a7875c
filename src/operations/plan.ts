/** `diff` and `apply --dry-run`: the real reconcilers run over a scratch copy of the state, so nothing is written anywhere. */

import pLimit from "p-limit";
import { silentLog } from "../base/log.ts";
import { periodsOf } from "../controller/resync.ts";
import { currentAddition } from "../observe/additions.ts";
import type { Context } from "../observe/context.ts";
import { Resolver } from "../observe/references.ts";
import { reconcilePool } from "../reconcilers/pool/reconcile.ts";
import type { Request } from "../reconcilers/reconciler.ts";
import { dryRun, type PlannedAction } from "../reconcilers/resource/dry-run.ts";
import { reconcileSet } from "../reconcilers/set/reconcile.ts";
import { withAdditionPartitions } from "../reconcilers/set/rows.ts";
import { searchAdditions } from "../reconcilers/sweep/additions.ts";
import { newSearches } from "../reconcilers/sweep/cursor.ts";
import { type Examination, examine } from "../reconcilers/sweep/examine.ts";
import { loadPartition, type Partition } from "../reconcilers/sweep/partition.ts";
import { type Allowance, SweepReader } from "../reconcilers/sweep/reader.ts";
import { searchSelectorRules } from "../reconcilers/sweep/search.ts";
import { idKey } from "../spec/id.ts";
import type { ResourceSet } from "../spec/model.ts";
import { isAdditionsPartition, isFromAdditions } from "../state/additions.ts";
import { collectionKey, groupFailures, type SearchFailure, sweepRecordsOf } from "../state/collections.ts";
import { isMatch } from "../state/declarations.ts";
import type { Declaration } from "../state/documents.ts";
import { declarerOf, nameKey, recordKey } from "../state/keys.ts";
import type { CallSummary } from "../state/resource-record.ts";
import { isBehind, State } from "../state/state.ts";
import { unlessDamaged } from "../store/errors.ts";
import type { Store } from "../store/store.ts";
import { applySets } from "./apply.ts";
import { pacedCloud, Turns } from "./pacing.ts";
import type { DifferenceView, Report, ResourceView } from "./report-model.ts";
import { scratchStore } from "./scratch.ts";
import { inReportOrder, readReport } from "./status.ts";
import { resourceView, searchFailureView } from "./views.ts";

export interface PlanStep {
  id: string;
  set: string;
  action: PlannedAction;
  obstacle?: string;
  calls?: CallSummary[];
  differences: DifferenceView[];
}

export type Plan = Report & { plan: PlanStep[] };

type OnProgress = (done: number, total: number) => void;

interface InspectOptions {
  mode: "compare" | "plan";
  deep?: boolean;
  allowPrune?: boolean;
  onProgress?: OnProgress;
  /** Called with each resource as soon as it has been compared. */
  onCompared?: (view: ResourceView) => void;
}

/** The cloud that a command uses retries by itself, so a wait that it gives up on is a failure. */
const UNBOUNDED: Allowance = { calls: Infinity, time: Infinity, width: 16, patience: -1 };
const READS_AT_ONCE = 32;

const SCRATCH_REQUEST: Request = {
  cause: "signal",
  urgent: false,
  changes: [],
  unbounded: true,
  renewLease: async () => true,
};

export async function diffSets(
  context: Context,
  sets: ResourceSet[],
  options: Pick<InspectOptions, "deep" | "onProgress" | "onCompared"> = {},
): Promise<Report> {
  const { plan: _plan, ...report } = await inspect(context, sets, { ...options, mode: "compare" });
  return report;
}

export function planSets(
  context: Context,
  sets: ResourceSet[],
  options: { allowPrune?: boolean; onProgress?: OnProgress } = {},
): Promise<Plan> {
  return inspect(context, sets, { ...options, mode: "plan" });
}

async function inspect(real: Context, sets: ResourceSet[], options: InspectOptions): Promise<Plan> {
  const turns = new Turns(real.clock);
  const scratch = { state: new State(scratchStore(real.state.store)), cloud: pacedCloud(real.cloud, turns) };
  const context: Context = { ...real, ...scratch, log: silentLog };
  const { state, clock, random, settings } = context;
  const names = sets.map(({ name }) => name);
  await applySets({ state, clock, random, settings, by: "a dry run" }, sets, { allowPrune: options.allowPrune });
  for (const name of names) await expandSet(context, name);

  const records = (await state.sets.intact()).filter(({ name }) => names.includes(name));
  // A plan shows the members that a pool would make, under names like those that they would get.
  const reportOnly = options.mode === "compare";
  for (const { name, pools } of records) {
    for (const pool of pools) {
      await reconcilePool(context, name, pool, { ...SCRATCH_REQUEST, cause: "look" }, { reportOnly });
    }
  }
  // Additions are searched for first, since they bring partitions of their own.
  const additions = await Promise.all(
    Object.keys(periodsOf(records))
      .filter(isAdditionsPartition)
      .map((name) => searchForAdditions(context, name, names)),
  );
  const extended = await Promise.all(records.map((record) => withAdditionPartitions(state, record)));
  const partitions = Object.keys(periodsOf(extended)).filter((name) => !isAdditionsPartition(name));
  const shares = await Promise.all(partitions.map((name) => shareOf(context, name, names)));
  const { views, plan } = await dryRunAll(context, shares, turns, options);
  const unsearched = [
    ...additions.flat(),
    ...shares.flatMap(({ failures }) => failures),
    ...groupFailures(records),
  ].map(searchFailureView);
  const report = await readOverview(
    context,
    names,
    shares.some(({ isDamaged }) => isDamaged),
  );
  const resources = [...views, ...unsearched].sort(inReportOrder);
  // A dry run stores nothing, so it has no incidents to report.
  for (const view of [...resources, ...report.pools]) delete view.incident;
  return { ...report, resources, plan };
}

/**
 * The report without its resources, which come from the dry run. Declarations and records are most of the state, and
 * are listed only if there is damage among them to name.
 */
async function readOverview({ state, clock }: Context, sets: string[], isDamaged: boolean): Promise<Report> {
  const list: Store["list"] = async (range) =>
    isDamaged || !["declarations", "records"].includes(range.table) ? state.store.list(range) : [];
  const report = await readReport(new State({ ...state.store, list }), clock.now(), { sets });
  for (const set of report.sets) {
    // The selector rules have been searched here, though no sweep has.
    set.searching = false;
    const records = await Promise.all(set.strays.map((id) => unlessDamaged(state.records.get(recordKey(id)))));
    set.strays = set.strays.filter((_id, at) => records[at] === undefined);
  }
  return report;
}

/** Reconciles the set until its head has become declarations. */
async function expandSet(context: Context, name: string): Promise<void> {
  const { heads, sets } = context.state;
  for (;;) {
    // `unfinished` has every stored declaration checked. One that was lost would otherwise be left out of the report.
    const { kind } = await reconcileSet(context, name, { ...SCRATCH_REQUEST, unfinished: true });
    const [head, record] = await Promise.all([heads.read(nameKey(name)), sets.read(nameKey(name))]);
    if (kind === "settled" || head === undefined || !isBehind(head, record)) return;
  }
}

/** What the given sets have in one partition, the matches of their selector rules included. */
interface PartitionShare {
  partition: Partition;
  declarations: Declaration[];
  failures: SearchFailure[];
  isDamaged: boolean;
}

async function shareOf(context: Context, name: string, sets: string[]): Promise<PartitionShare> {
  const reader = new SweepReader(context, UNBOUNDED);
  // Another set's damaged record is no obstacle. Damage to these sets' own documents fails where they are read by name.
  const damaged: unknown[] = [];
  const load = (): Promise<Partition> => loadPartition(context.state, name, (damage) => damaged.push(damage));
  const before = await load();
  const searches = newSearches([...before.watches.values()].filter(({ set }) => sets.includes(set)));
  const failures: Record<string, SearchFailure> = {};
  const matches = await searchSelectorRules(reader, before, { searches, failures });
  const partition = matches.length > 0 ? await load() : before;
  const declarations = partition.declarations.filter(
    (it) => sets.includes(it.set) && (!isMatch(it) || partition.watches.has(declarerOf(it))),
  );
  for (const match of partition.declarations.filter((it) => sets.includes(it.set) && isFromAdditions(it))) {
    const draft = await currentAddition(context.state, match);
    if (draft) declarations.push({ ...match, ...draft });
  }
  return { partition, declarations, failures: Object.values(failures), isDamaged: damaged.length > 0 };
}

/** Declares the matches in the scratch state, and returns the listings that failed. */
async function searchForAdditions(context: Context, name: string, sets: string[]): Promise<SearchFailure[]> {
  const partition = await loadPartition(context.state, name, () => {});
  const searches = newSearches([...partition.watches.values()].filter(({ set }) => sets.includes(set)));
  const failures: Record<string, SearchFailure> = {};
  // A lock is listed only to be remembered, and scratch state is thrown away.
  await searchAdditions(
    new SweepReader(context, UNBOUNDED),
    partition,
    { searches, failures },
    { remembersLocks: false },
  );
  return Object.values(failures);
}

async function dryRunAll(
  context: Context,
  shares: PartitionShare[],
  turns: Turns,
  { mode, deep = false, onProgress, onCompared }: InspectOptions,
): Promise<{ views: ResourceView[]; plan: PlanStep[] }> {
  const resolver = new Resolver(context, { urgent: false, readsVault: false });
  const reader = new SweepReader(context, UNBOUNDED);
  const limit = pLimit(READS_AT_ONCE);
  const turn = (): Promise<void> => turns.next();
  const total = shares.reduce((sum, { declarations }) => sum + declarations.length, 0);
  const views: ResourceView[] = [];
  const plan: PlanStep[] = [];
  let done = 0;

  const onObserved: Examination["onObserved"] = async (declaration, observation) => {
    const result = await dryRun(context, declaration, observation, { resolver, mode });
    const view = result && resourceView(declaration, result.record);
    if (view) {
      views.push(view);
      onCompared?.(view);
    }
    if (result?.plan) {
      const { id, set } = declaration;
      plan.push({
        id,
        set,
        action: result.plan,
        obstacle: result.obstacle,
        calls: result.calls,
        differences: view?.differences ?? [],
      });
    }
    onProgress?.(++done, total);
  };
  await Promise.all(
    shares.map(async ({ partition, declarations }) => {
      const collection = await sweepRecordsOf(context.state).read(collectionKey(partition.name));
      await examine({ reader, resolver, partition, collection, deep, limit, turn, onObserved }, declarations);
    }),
  );
  const rank = ({ set, id }: PlanStep): string => `${set} ${idKey(id)}`;
  return { views, plan: plan.sort((a, b) => (rank(a) < rank(b) ? -1 : 1)) };
}
