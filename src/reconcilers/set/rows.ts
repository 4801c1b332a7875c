/** Reads and stores a set's rows: its declarations, its selector rules and its resources' records. */

import pLimit from "p-limit";
import { sameJson } from "../../base/json.ts";
import type { Context } from "../../observe/context.ts";
import { idKey, subscriptionIn } from "../../spec/id.ts";
import { ADDITIONS, isAdditionsPartition, isFromAdditions } from "../../state/additions.ts";
import { type Draft, redeclare } from "../../state/declarations.ts";
import type { Declaration, SelectorRule, SetHead, SetRecord } from "../../state/documents.ts";
import { declarationKey, declarerOf, partitionFor, recordKey, selectorRuleKey } from "../../state/keys.ts";
import type { ResourceRecord } from "../../state/resource-record.ts";
import type { State } from "../../state/state.ts";
import type { Documents, Stored } from "../../state/table.ts";
import { LeaseLost } from "../commit.ts";
import type { Request } from "../reconciler.ts";
import type { SelectorRuleDraft } from "./selector-rules.ts";

/** Keeps one reconcile far shorter than a message's lock. A larger set takes several reconciles. */
const MAX_WRITES = 5000;
const MAX_PARALLEL_CALLS = 16;

export async function rowsOf<T extends { set: string }>(table: Documents<T>, record: SetRecord): Promise<Stored<T>[]> {
  const lists = await pLimit(MAX_PARALLEL_CALLS).map(Object.keys(record.collections), async (partition) =>
    (await table.list({ partition })).filter(({ value }) => value.set === record.name),
  );
  return lists.flat();
}

/** The set's declarations of these resources, leaving out matches. */
export async function rowsAt(state: State, set: string, ids: Iterable<string>): Promise<Stored<Declaration>[]> {
  const rows = await pLimit(MAX_PARALLEL_CALLS).map(ids, (id) => state.declarations.get(declarationKey(id, set)));
  return rows.filter((row) => row !== undefined);
}

/** Additions are of any type, so they may be in partitions that the set's record has yet to name. */
export async function additionPartitionsOf(state: State, record: SetRecord): Promise<SetRecord["collections"]> {
  const collections: SetRecord["collections"] = {};
  for (const partition of Object.keys(record.collections).filter(isAdditionsPartition)) {
    const rule = await state.selectorRules.read({ partition, key: `${record.name}/${ADDITIONS}` });
    if (rule) for (const found of rule.foundIn ?? []) collections[found] = rule.policy.resync;
  }
  return collections;
}

export async function withAdditionPartitions(state: State, record: SetRecord): Promise<SetRecord> {
  return { ...record, collections: { ...(await additionPartitionsOf(state, record)), ...record.collections } };
}

/** The set's additions beneath these resources, whose declarations decide whether they still count as additions. */
export async function additionsBeneath(
  state: State,
  set: string,
  ids: readonly string[],
  partitions: readonly string[],
): Promise<Stored<Declaration>[]> {
  const ranges = ids.flatMap((id) =>
    partitions
      .filter((partition) => partition.startsWith(partitionFor(subscriptionIn(id), "")))
      .map((partition) => ({ partition, prefix: `${idKey(id)}/` })),
  );
  const lists = await pLimit(MAX_PARALLEL_CALLS).map(ranges, (range) => state.declarations.list(range));
  return lists.flat().filter(({ value }) => value.set === set && isFromAdditions(value));
}

export async function recordsAt(state: State, declared: Declaration[]): Promise<Map<string, ResourceRecord>> {
  const rows = await pLimit(MAX_PARALLEL_CALLS).map(declared, ({ id }) => state.records.get(recordKey(id)));
  return new Map(rows.flatMap((row) => (row ? [[row.key, row.value]] : [])));
}

export async function recordsOf(
  state: State,
  record: SetRecord,
  declared: Declaration[],
): Promise<Map<string, ResourceRecord>> {
  const damagedIn = new Set<string>();
  const lists = await pLimit(MAX_PARALLEL_CALLS).map(Object.keys(record.collections), (partition) =>
    state.records.list({ partition, onDamaged: () => damagedIn.add(partition) }),
  );
  // A damaged record matters only if it is this set's. Reading each of the set's records by key throws in that case.
  for (const rowKey of damagedIn.size > 0 ? declared.map(({ id }) => recordKey(id)) : []) {
    if (damagedIn.has(rowKey.partition)) await state.records.get(rowKey);
  }
  return new Map(lists.flat().map(({ key, value }) => [key, value]));
}

/** Returns the declarations as stored, or undefined if another reconcile is needed to store the rest. */
export async function storeDeclarations(
  context: Context,
  request: Request,
  head: SetHead,
  stored: Stored<Declaration>[],
  drafts: Draft[],
): Promise<Declaration[] | undefined> {
  const nameOf = (declaration: Draft): string => `${idKey(declaration.id)}#${declarerOf(declaration)}`;
  const rows = new Map(stored.map((row) => [nameOf(row.value), row]));
  const changes = drafts.flatMap((draft) => {
    const row = rows.get(nameOf(draft));
    const declaration = redeclare(row?.value, draft, { revision: head.revision, now: context.clock.now() });
    return declaration ? [{ declaration, expected: row?.version }] : [];
  });
  if (changes.length > 0 && !(await request.renewLease())) throw new LeaseLost(head.name);
  let isComplete = true;
  for (let start = 0; start < changes.length; start += MAX_WRITES) {
    if (start > 0 && !request.unbounded) return undefined;
    const won = await pLimit(MAX_PARALLEL_CALLS).map(changes.slice(start, start + MAX_WRITES), (change) =>
      context.state.declare(change.declaration, change.expected),
    );
    isComplete &&= !won.includes(false);
  }
  if (!isComplete) return undefined;
  const current = new Map(
    [...stored.map(({ value }) => value), ...changes.map(({ declaration }) => declaration)].map((it) => [
      nameOf(it),
      it,
    ]),
  );
  return [...current.values()];
}

export async function removeOtherRules(state: State, record: SetRecord, drafts: SelectorRuleDraft[]): Promise<void> {
  const nameOf = (rule: SelectorRuleDraft): string => JSON.stringify(selectorRuleKey(rule));
  const kept = new Set(drafts.map(nameOf));
  for (const row of await rowsOf(state.selectorRules, record)) {
    if (!kept.has(nameOf(row.value))) await state.selectorRules.update(row, () => undefined);
  }
}

/** Returns the partitions in which a rule was added or changed. */
export async function storeSelectorRules(
  { state, clock }: Context,
  head: SetHead,
  drafts: SelectorRuleDraft[],
): Promise<string[]> {
  const touched = new Set<string>();
  for (const draft of drafts) {
    await state.selectorRules.update(selectorRuleKey(draft), (current): SelectorRule => {
      const next = { ...current, ...draft, revision: head.revision, generation: clock.now() };
      if (current && sameJson(current, { ...next, revision: current.revision, generation: current.generation })) {
        return current;
      }
      touched.add(selectorRuleKey(draft).partition);
      return next;
    });
  }
  return [...touched];
}
