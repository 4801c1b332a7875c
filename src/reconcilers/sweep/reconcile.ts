/** The sweep reconciler: reads one type in one subscription in few calls, and enqueues the resources that changed. */
import { SECOND } from "../../base/clock.ts";
import type { Context } from "../../observe/context.ts";
import { idKey } from "../../spec/id.ts";
import { collectionKey, type SweepRecord, sweepRecordsOf } from "../../state/collections.ts";
import { rewindSweepRecord } from "../../state/rewind.ts";
import type { DamagedDocument } from "../../store/errors.ts";
import { earliest, type Request, type Result, resourceItem, settled, type WorkItem, waiting } from "../reconciler.ts";
import { itemFor } from "../unsettled.ts";
import { beginSweep, cursorFor, newSearches, resumeDelay, withFinished, withoutExpired, workLeft } from "./cursor.ts";
import { loadPartition, type Partition } from "./partition.ts";
import { type Allowance, SweepReader } from "./reader.ts";
import { Scan } from "./scan.ts";
import { searchSelectorRules } from "./search.ts";
import { logStandingDrift } from "./standing.ts";

/** Keeps one reconcile far shorter than a lease, a message lock and a function's timeout. */
const ROUTINE: Allowance = { calls: 250, time: 10 * SECOND, width: 8, patience: Infinity, outwaitsThrottling: true };

/** `sync` does not stay for long waits, so such a wait counts as a failed read and the resources report `unknown`. */
const AWAITED: Allowance = { ...ROUTINE, patience: 50 * SECOND };

/** After this many reconciles in a row in which Azure only throttled it, a search fails and so shows as `unknown`. */
const MAX_THROTTLED_RECONCILES = 5;

interface SweepStep {
  record: SweepRecord;
  /** The resources to enqueue. */
  ids: string[];
  resumeAt?: number;
}

export async function reconcileSweep(context: Context, name: string, request: Request): Promise<Result> {
  const { state, clock } = context;
  const records = sweepRecordsOf(state);
  const key = collectionKey(name);
  // Skipping a damaged document is safe: a sweep only enqueues, and the resource reconciler reads its documents again.
  const onDamaged = ({ message }: DamagedDocument): void => context.log("error", "state.damaged", { message });
  const [partition, stored] = await Promise.all([loadPartition(state, name, onDamaged), records.get(key)]);
  if (partition.declarations.length === 0 && partition.watches.size === 0) {
    if (stored) await records.delete(key, stored.version);
    return settled();
  }
  const loaded = stored?.value ?? { avoided: {}, failures: {} };
  rewindSweepRecord(loaded, clock.now());
  const before = withoutExpired(loaded, partition, clock.now());

  const isRetry = request.cause === "due" && !before.cursor && Object.keys(before.failures).length > 0;
  const { record, ids, resumeAt } = isRetry
    ? await retrySearches(context, partition, before)
    : await sweep(context, partition, before, request);

  // This is not a `committer`, which throws on a lost lease: the changes that were found must be enqueued even then.
  const saved = (await request.renewLease()) && (await records.put(key, record, stored?.version));
  const retries = Object.values(record.failures).map(({ setback }) => setback.retryAt);
  return waiting(
    saved ? (resumeAt ?? earliest(...retries)) : clock.now() + SECOND,
    ids.map((id) => itemIn(partition, id)),
  );
}

function itemIn(partition: Partition, id: string): WorkItem {
  const { declarations, record } = partition.knownOf(id);
  const [only, another] = declarations;
  return only && !another ? itemFor(only.value, record) : resourceItem(id, "look");
}

/** Advances the sweep as far as one allowance goes: first the selector rules' searches, then the declarations. */
async function sweep(
  context: Context,
  partition: Partition,
  before: SweepRecord,
  request: Request,
): Promise<SweepStep> {
  // The search and the scan record their progress in these three copies.
  const { cursor, failures, avoided } = structuredClone({
    ...before,
    cursor: cursorFor(partition, before, request, context.clock.now()),
  });
  const outwaitsThrottling = (cursor.throttled ?? 0) < MAX_THROTTLED_RECONCILES;
  const reader = new SweepReader(context, { ...(cursor.whole ? AWAITED : ROUTINE), outwaitsThrottling });
  const workBefore = workLeft(cursor);
  const matched = await searchSelectorRules(reader, partition, { searches: cursor.searches, failures });
  const changed = await new Scan(reader, partition, cursor).run(avoided);
  const ids = [...new Set([...matched.map(idKey), ...changed])];
  const tally = { ...cursor.tally, calls: cursor.tally.calls + reader.calls, woken: cursor.tally.woken + ids.length };

  const now = context.clock.now();
  if (workLeft(cursor) > 0) {
    const stalls = workLeft(cursor) < workBefore ? 0 : cursor.stalls + 1;
    const { replies } = reader;
    const throttled = replies.pages > 0 ? 0 : (cursor.throttled ?? 0) + Math.min(replies.throttled, 1);
    const record = { ...before, failures, avoided, cursor: { ...cursor, tally, stalls, throttled } };
    return { record, ids, resumeAt: now + resumeDelay(reader.deferredFor, stalls) };
  }
  const seconds = (now - cursor.startedAt) / SECOND;
  context.log("info", "resync.done", { partition: partition.name, ...tally, seconds });
  logStandingDrift(context, partition);
  const finished = withFinished({ ...before, failures, avoided }, cursor, now);
  const next = cursor.next && beginSweep(partition, finished, now, cursor.next === "whole");
  return { record: { ...finished, cursor: next }, ids, resumeAt: next && now };
}

/** Between sweeps, repeats the failed searches whose backoff has ended. */
async function retrySearches(context: Context, partition: Partition, before: SweepRecord): Promise<SweepStep> {
  const failures = structuredClone(before.failures);
  const due = Object.entries(failures)
    .filter(([, { setback }]) => setback.retryAt <= context.clock.now())
    .flatMap(([declarer]) => partition.watches.get(declarer) ?? []);
  const searches = newSearches(due);
  const reader = new SweepReader(context, ROUTINE);
  const ids = await searchSelectorRules(reader, partition, { searches, failures });
  if (Object.keys(searches).length === 0) return { record: { ...before, failures }, ids };

  // A search that does not fit in one reconcile goes on in a sweep, whose cursor stores its progress.
  const now = context.clock.now();
  const begun = beginSweep(partition, before, now, false);
  const cursor = { ...begun, searches: { ...begun.searches, ...searches } };
  return { record: { ...before, failures, cursor }, ids, resumeAt: now + resumeDelay(reader.deferredFor, 0) };
}
