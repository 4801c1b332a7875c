/** The set reconciler: turns a set's head into declarations and selector rules. It calls Azure only to list management groups. */

import { SECOND } from "../../base/clock.ts";
import { sameJson } from "../../base/json.ts";
import type { Context } from "../../observe/context.ts";
import { idKey } from "../../spec/id.ts";
import type { Declaration, SetRecord } from "../../state/documents.ts";
import { addHistory } from "../../state/history.ts";
import { nameKey, revisionKey } from "../../state/keys.ts";
import { outboxKey, tellNewDestinations } from "../../state/outbox.ts";
import type { ResourceRecord } from "../../state/resource-record.ts";
import { isBehind } from "../../state/state.ts";
import { type Commit, committer, LeaseLost } from "../commit.ts";
import { markSetBehind } from "../mark-behind.ts";
import { poolItem, type Request, type Result, settled, sweepItem, type WorkItem, waiting } from "../reconciler.ts";
import { itemFor } from "../unsettled.ts";
import { outOfBounds, tooNew } from "./admission.ts";
import { workOnChanges } from "./changes.ts";
import { destinationsFor } from "./destinations.ts";
import { recheckGroups } from "./management-groups.ts";
import { needsReconcile } from "./plan.ts";
import { recordsAt, recordsOf, removeOtherRules, storeDeclarations, storeSelectorRules } from "./rows.ts";
import { shortlistOf } from "./shortlist.ts";
import { collectionsOf, emptyRecord, summarize, templatesOf } from "./summary.ts";
import { type Revising, type Work, workOnWholeSet } from "./work.ts";

export async function reconcileSet(context: Context, name: string, request: Request): Promise<Result> {
  const { state } = context;
  const [head, stored] = await Promise.all([state.heads.read(nameKey(name)), state.sets.get(nameKey(name))]);
  if (head === undefined) return settled();
  const before = stored?.value ?? emptyRecord(name);
  const commit = committer(state.sets, nameKey(name), stored);
  // A refused set keeps its declarations, and the last check before each write stops them from acting.
  const refuse = async (refused: string): Promise<Result> => {
    if (before.refused !== refused) context.log("error", "set.refused", { set: head.name, message: refused });
    await commit({ ...before, generation: head.generation, refused });
    return settled();
  };

  const newer = tooNew(head);
  if (newer) return refuse(newer);
  if (isBehind(head, before)) for (const event of head.events ?? []) await addHistory(state, event);
  const content = (await state.revisions.read(revisionKey(name, head.revision)))?.content;
  if (content === undefined) return refuse(`revision ${head.revision} of set ${name} is missing; apply the set again`);
  const forbidden = head.deleted ? undefined : outOfBounds(content, context.settings);
  if (forbidden) return refuse(forbidden);
  const revising = { head, content, before };
  const work = (await workOnChanges(state, revising, request)) ?? (await workOnWholeSet(context, revising));
  return declareRevision(context, request, revising, work, commit);
}

/** Parents go first, because a new resource that is reached before its dependencies must be reconciled twice. */
function resourceItems(due: readonly Declaration[], records: ReadonlyMap<string, ResourceRecord>): WorkItem[] {
  return due
    .map((it) => ({
      item: itemFor(it, records.get(idKey(it.id))),
      depth: it.id.split("/").length,
      needs: it.dependsOn.length,
    }))
    .sort((a, b) => a.depth - b.depth || a.needs - b.needs)
    .map(({ item }) => item);
}

function outboxItems(...records: SetRecord[]): WorkItem[] {
  return records.flatMap(({ name, destinations = [] }) =>
    destinations.map((it): WorkItem => ({ key: outboxKey(name, it), cause: "look" })),
  );
}

async function declareRevision(
  context: Context,
  request: Request,
  { head, content, before }: Revising,
  { rows, drafts, rules, foundIn, managementGroups, part }: Work,
  commit: Commit<SetRecord>,
): Promise<Result> {
  const { state, clock } = context;
  const templates = head.deleted ? [] : templatesOf(content);

  // New collections are saved before any row is stored in them, so that a reconcile after a crash finds those rows.
  const needed = collectionsOf([...drafts, ...(part?.unread ?? []), ...templates], rules);
  const destinations = destinationsFor(head.revision, content.notify, before.destinations);
  const extended = { ...before, collections: { ...foundIn, ...before.collections, ...needed }, destinations };
  if (!sameJson(extended, before)) await commit(extended);
  const checkLease = (): Promise<void> => withdrawIfOvertaken(context, request, extended);
  const declared = await storeDeclarations(context, request, head, rows, drafts).finally(checkLease);
  if (declared === undefined) return waiting(clock.now());
  if (!part) await removeOtherRules(state, extended, rules);
  const partitions = await storeSelectorRules(context, head, part?.changedRules ?? rules);
  if (rules.length > 0) await checkLease();

  const isNewHead = isBehind(head, before) || before.refused !== undefined || request.unfinished === true;
  const needsRecords = isNewHead || declared.some(({ dropped }) => dropped);
  const read = part
    ? await recordsAt(state, declared)
    : needsRecords
      ? await recordsOf(state, extended, declared)
      : undefined;
  const records = read ?? new Map<string, ResourceRecord>();
  const notRead = part && { unread: part.unread, foundIn };
  const after = {
    ...summarize(head, content, { declared, templates, rules, records, ...notRead }),
    shortlist: shortlistOf({ head, before }, declared, read, { isWholeSet: !part }),
    destinations: await tellNewDestinations(state, head.name, destinations, clock.now()),
    managementGroups,
  };
  await commit(after);

  const pruneChanged = !sameJson([before.prune, before.reliesOn], [after.prune, after.reliesOn]);
  const due = declared.filter((declaration) =>
    needsReconcile(declaration, records, rules, { isNewHead, pruneChanged }),
  );
  const pools = isNewHead ? [...new Set([...before.pools, ...after.pools])] : [];
  // A resource that a prune waits for enqueues the set when it settles, but not if it settled just before that commit.
  const pruneBegan = after.prune.unwanted > 0 && before.prune.unwanted === 0;
  const items = [
    ...resourceItems(due, records),
    ...partitions.map((partition) => sweepItem(partition)),
    ...pools.map((pool) => poolItem(head.name, pool, "look")),
    ...(isNewHead ? outboxItems(before, after) : []),
  ];
  if (pruneBegan) return waiting(clock.now() + SECOND, items);
  return managementGroups ? recheckGroups(content, managementGroups, clock.now(), items) : settled(items);
}

/** A worker that has outlived its lease may have stored an old revision's rows after a newer revision was declared. */
async function withdrawIfOvertaken({ state }: Context, request: Request, record: SetRecord): Promise<void> {
  if (await request.renewLease()) return;
  await markSetBehind(state, record);
  throw new LeaseLost(record.name);
}
