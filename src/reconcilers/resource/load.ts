/** Loads a resource's declarations and its record from the store. */

import { sameJson } from "../../base/json.ts";
import { currentAddition } from "../../observe/additions.ts";
import { allowsScope } from "../../observe/bounds.ts";
import type { Context } from "../../observe/context.ts";
import type { PointRead } from "../../observe/point-read.ts";
import type { Resolver } from "../../observe/references.ts";
import { idKey, mustParseId } from "../../spec/id.ts";
import { isFromAdditions } from "../../state/additions.ts";
import {
  declaresInline,
  draftOfMatch,
  embeddingsOf,
  isForbidden,
  isMatch,
  isWanted,
  redeclare,
} from "../../state/declarations.ts";
import type { Declaration } from "../../state/documents.ts";
import { declarerOf, recordKey } from "../../state/keys.ts";
import type { Owner, ResourceRecord } from "../../state/resource-record.ts";
import { rewindRecord } from "../../state/rewind.ts";
import { type Change, mergeChanges } from "../../state/status.ts";
import type { Stored } from "../../state/table.ts";
import { closingsOfUndeclared } from "./incident.ts";
import type { Task } from "./model.ts";
import { type Role, rankOf, roleOf } from "./ownership.ts";
import { keepOnly } from "./record.ts";
import type { Permits } from "./reservations.ts";

/** What the I/O steps use, for the length of one task. */
export interface TaskIO extends Context {
  /** Resolves references, and is the only holder of secrets' values. */
  resolver: Resolver;
  permits: Permits;
  /** Reads the resource. A dry run has read it already, often from a listing. */
  readPoint(context: Context, task: Task): Promise<PointRead>;
}

interface LoadedDeclaration {
  row: Stored<Declaration>;
  /** It is a match of a selector rule that is gone, or that no longer covers the resource. */
  lapsed: boolean;
}

export async function load(
  context: Context,
  id: string,
  reported: Change[],
): Promise<{ declarations: LoadedDeclaration[]; stored?: Stored<ResourceRecord>; initial: ResourceRecord }> {
  const { state, clock } = context;
  const [declarations, stored] = await Promise.all([loadDeclarations(context, id), state.records.get(recordKey(id))]);
  const all = declarations.map(({ row }) => row.value);
  const record = structuredClone(stored?.value) ?? { id: all[0]?.id ?? id, entries: {} };
  rewindRecord(record, clock.now());
  if (reported.length > 0) record.changes = mergeChanges(record.changes ?? [], reported);
  // A worker that outlived its lease may have saved an entry for a declaration that has been forgotten since.
  const initial = keepOnly(record, all);
  const closings = closingsOfUndeclared(record, initial, clock.now());
  if (closings.length > 0) initial.events = [...(initial.events ?? []), ...closings];
  return { declarations, stored, initial };
}

type TaskSource = Pick<Task, "declaration" | "all" | "cause" | "urgent" | "manual" | "dueAt"> & {
  owner?: Owner;
  lapsed?: boolean;
};

export async function loadTask(context: Context, source: TaskSource): Promise<Task> {
  const { declaration, all, cause, urgent, manual, dueAt } = source;
  const role = source.lapsed ? { kind: "lapsed" as const } : await roleBesideParent(context, source);
  const inScope = allowsScope(context.settings, declaration.id);
  const movedInline =
    declaration.dropped !== undefined && (await inlineParentOf(context, declaration.id)) !== undefined;
  return {
    declaration,
    all,
    cause,
    urgent,
    manual,
    dueAt,
    role,
    inScope,
    movedInline,
    dryRun: false,
    random: context.random,
  };
}

/** A selector that corrected a child which its parent's body declares would fight the parent's set over it. */
async function roleBesideParent(context: Context, { declaration, all, owner }: TaskSource): Promise<Role> {
  const role = roleOf(declaration, all, owner);
  const corrects = role.kind === "acts" && declaration.origin.kind === "selector" && !isForbidden(declaration);
  const parent = corrects ? await inlineParentOf(context, declaration.id) : undefined;
  if (parent === undefined) return role;
  return {
    kind: "reports",
    because: `set ${parent.set} declares it within its parent, so the selector leaves it alone`,
  };
}

/** The declaration, in any set, of a parent whose own body declares this child. */
export async function inlineParentOf({ state }: Context, id: string): Promise<Declaration | undefined> {
  const child = mustParseId(id);
  if (child.container === undefined || embeddingsOf(child.container.type, child.type).length === 0) return undefined;
  const parents = (await state.declarationsOf(child.container.id)).map(({ value }) => value);
  return parents.find((parent) => isWanted(parent) && declaresInline(parent, child));
}

/** Whether the task's declaration is unchanged since it was loaded, and no set has named, changed or dropped the resource since. */
export async function isStillAsLoaded(context: Context, { declaration: own, all }: Task): Promise<boolean> {
  const generations = (declarations: readonly Declaration[]): string[] =>
    declarations
      .filter((declaration) => !isMatch(declaration) || declarerOf(declaration) === declarerOf(own))
      .map((declaration) => `${declarerOf(declaration)}#${declaration.generation}`);
  const current = (await loadDeclarations(context, own.id)).filter(({ lapsed }) => !lapsed);
  return sameJson(generations(all), generations(current.map(({ row }) => row.value)));
}

async function loadDeclarations(context: Context, id: string): Promise<LoadedDeclaration[]> {
  const rows = await context.state.declarationsOf(id);
  const loaded = await Promise.all(
    rows.map(async (row) => (isMatch(row.value) ? refreshMatch(context, row) : { row, lapsed: false })),
  );
  const all = loaded.map(({ row }) => row.value);
  return loaded.sort(
    ({ row: a }, { row: b }) => rankOf(a.value, all) - rankOf(b.value, all) || (a.key < b.key ? -1 : 1),
  );
}

/** A match is a copy of its selector rule, and must never act on a policy that the rule no longer has. */
async function refreshMatch(context: Context, row: Stored<Declaration>): Promise<LoadedDeclaration> {
  const { state, clock } = context;
  const match = row.value;
  if (isFromAdditions(match)) {
    const draft = await currentAddition(state, match);
    return { row: { ...row, value: { ...match, ...draft } }, lapsed: draft === undefined };
  }
  const rule = await state.selectorRules.read({ partition: row.partition, key: declarerOf(match) });
  if (rule === undefined || rule.inline?.includes(idKey(mustParseId(match.id).name))) return { row, lapsed: true };

  // An approval to delete was given for what the rule selected then.
  const selectsTheSame = sameJson(
    [rule.origin, rule.body, rule.sharedLists],
    [match.origin, match.body, match.sharedLists],
  );
  const approvedAt = selectsTheSame ? match.approvedAt : undefined;
  const draft = { ...draftOfMatch(rule, match.id, rule.apiVersion ?? match.apiVersion), approvedAt };
  const refreshed = redeclare(match, draft, { revision: rule.revision, now: clock.now() });
  if (refreshed === undefined) return { row, lapsed: false };
  await state.declare(refreshed, row.version);
  const current = await state.declarations.get(row);
  return current ? refreshMatch(context, current) : { row, lapsed: true };
}
