/** Computes the declarations that a set should have, from its revision and its stored declarations. Pure. */

import { groupBy } from "../../base/group-by.ts";
import type { Digest } from "../../diff/model.ts";
import { idKey } from "../../spec/id.ts";
import type { Policy, ResourceSet, ResourceSpec } from "../../spec/model.ts";
import { effectivePolicy } from "../../spec/policy.ts";
import { isFromAdditions } from "../../state/additions.ts";
import { type Draft, draftOf, entryIn, isForbidden, isMatch } from "../../state/declarations.ts";
import type { Declaration, Dropped, SetHead } from "../../state/documents.ts";
import { declarerOf, partitionOf, selectorRuleKey } from "../../state/keys.ts";
import type { ResourceRecord } from "../../state/resource-record.ts";
import type { SelectorRuleDraft } from "./selector-rules.ts";
import type { SkippedRevision } from "./skipped-revisions.ts";

const MAX_RENAMES = 3;

interface Past {
  /** The last revision that was turned into declarations. */
  lastDeclared: number;
  skipped: readonly SkippedRevision[];
  /** The set keeps declarations besides the stored ones that are given. */
  keepsOthers?: boolean;
}

export function draftsFor(
  head: SetHead,
  content: ResourceSet,
  stored: readonly Declaration[],
  digest: Digest,
  { lastDeclared, skipped, keepsOthers = false }: Past,
  isDrafted: (spec: ResourceSpec) => boolean = () => true,
): Draft[] {
  const specs = head.deleted ? [] : content.resources;
  const pools = new Set(head.deleted ? [] : content.pools.map(({ name }) => name));
  const named = new Set(specs.map(({ id }) => idKey(id)));
  const ours = stored.filter((declaration) => !isMatch(declaration));
  // The pool reconciler declares the members of a pool in the set, except those dropped while the pool was absent.
  const isMember = ({ origin, dropped }: Declaration): boolean =>
    origin.kind === "pool" && pools.has(origin.pool) && (dropped === undefined || dropped.fate === "retire");
  const [staying, leaving] = partition(ours, (it) => named.has(idKey(it.id)) || isMember(it));

  const newlyLeaving = leaving.filter((declaration) => !declaration.dropped && !isForbidden(declaration));
  const emptied = specs.length === 0 && pools.size === 0;
  const wholeSet = emptied || (staying.length === 0 && !keepsOthers && !isRename(newlyLeaving, specs));
  // The set was deleted without pruning and applied again, with no reconcile in between to orphan its resources.
  const isOrphaned = head.letGoRevision !== undefined && lastDeclared <= head.letGoRevision;

  const namedDependents = dependentsIn(specs);
  const leavingDependents = dependentsIn(leaving);
  return [
    ...specs.filter(isDrafted).map((spec): Draft => {
      const dependents = namedDependents.get(idKey(spec.id)) ?? [];
      const draft = draftOf(spec, {
        set: head.name,
        origin: { kind: "named" },
        policy: content.policy,
        dependents,
        digest,
        format: head.format,
      });
      const deletes = draft.policy.onImmutable === "replace" || isForbidden(draft);
      const approved = deletes && head.approval?.revision === head.revision;
      return approved ? { ...draft, approvedAt: head.approval?.at } : draft;
    }),
    ...leaving.map((declaration): Draft => {
      const before = isOrphaned ? orphaned(lastDeclared) : declaration.dropped;
      const dropped = droppedOf(head, before, droppedIn(head, declaration, skipped), wholeSet);
      const approved = dropped.revision <= (head.approval?.revision ?? 0);
      return {
        ...declaration,
        format: head.format === 2 ? 2 : declaration.format,
        policy: policyOfDropped(head, declaration, content.policy),
        dependents: leavingDependents.get(idKey(declaration.id)) ?? [],
        dropped,
        approvedAt: approved ? ((declaration.dropped && declaration.approvedAt) ?? head.approval?.at) : undefined,
      };
    }),
  ];
}

/** Keeping no resource counts as dropping the whole set, unless a few are each replaced by another of the same type. */
function isRename(leaving: readonly Declaration[], arriving: readonly ResourceSpec[]): boolean {
  const countOf = (type: string, among: readonly { type: string }[]): number =>
    among.filter((it) => idKey(it.type) === idKey(type)).length;
  return (
    leaving.length <= MAX_RENAMES && leaving.every(({ type }) => countOf(type, arriving) >= countOf(type, leaving))
  );
}

function orphaned(revision: number): Dropped {
  return { revision, fate: "orphan", withSet: true };
}

/** The revision from which on the set has not named the resource. */
function droppedIn(head: SetHead, declaration: Declaration, skipped: readonly SkippedRevision[]): number {
  const lastToName = skipped.findLast(({ names }) => names(declaration));
  if (lastToName) return Math.min(lastToName.revision + 1, head.revision);
  return declaration.dropped?.revision ?? skipped[0]?.revision ?? head.revision;
}

function droppedOf(head: SetHead, before: Dropped | undefined, revision: number, wholeSet: boolean): Dropped {
  if (head.deleted) return { revision, fate: head.deleted.prune ? "prune" : "orphan", withSet: true };
  // Applying a set again after `delete` cancels the order to delete its resources, but not the order to orphan them.
  if (before?.fate === "orphan") return before;
  if (before?.withSet) return { revision: head.revision, fate: "prune", wholeSet: true };
  return { revision, fate: "prune", wholeSet: (before ? before.wholeSet : wholeSet) || undefined };
}

/**
 * A dropped resource follows its set's current policy with its own overrides, but none overrides the set's `inform`.
 */
function policyOfDropped(head: SetHead, { overrides }: Declaration, setPolicy: Policy): Policy {
  const followed = effectivePolicy(setPolicy, overrides);
  const informs = setPolicy.remediationAction === "inform";
  return {
    ...followed,
    // A `mustnothave` passes guards that a prune must not.
    complianceType: "musthave",
    remediationAction: informs ? "inform" : followed.remediationAction,
    prune: head.deleted?.prune ?? followed.prune,
  };
}

function dependentsIn(resources: readonly { id: string; dependsOn: string[] }[]): Map<string, string[]> {
  const edges = resources.flatMap(({ id, dependsOn }) => dependsOn.map((on) => ({ from: idKey(id), on })));
  const byDependency = groupBy(edges, ({ on }) => on);
  return new Map(Array.from(byDependency, ([on, group]) => [on, group.map(({ from }) => from).sort()]));
}

function partition<T>(items: readonly T[], test: (item: T) => boolean): [T[], T[]] {
  return [items.filter(test), items.filter((item) => !test(item))];
}

/** Whether the declaration must be enqueued, given what this reconcile of its set has changed. */
export function needsReconcile(
  declaration: Declaration,
  records: ReadonlyMap<string, ResourceRecord>,
  rules: readonly SelectorRuleDraft[],
  { isNewHead, pruneChanged }: { isNewHead: boolean; pruneChanged: boolean },
): boolean {
  const entry = entryIn(records.get(idKey(declaration.id)), declarerOf(declaration));
  const reason = entry?.status.reason;
  if (
    pruneChanged &&
    declaration.dropped &&
    (reason === "PruneBrake" || reason === "PruneWaiting" || reason === "InUse")
  ) {
    return true;
  }
  const isItsRule = (rule: SelectorRuleDraft): boolean =>
    declarerOf(rule) === declarerOf(declaration) && selectorRuleKey(rule).partition === partitionOf(declaration.id);
  // A rule can go without a new head, when its subscription leaves a management group.
  const mayHaveLapsed = isMatch(declaration) && (isNewHead || declaration.origin.kind === "selector");
  if (mayHaveLapsed && !rules.some(isItsRule)) return true;
  if (!isNewHead) return false;
  // `armature accept` leaves its events in the record, and writes the head to have them published.
  if (records.get(idKey(declaration.id))?.events) return true;
  // A new revision may declare or excuse an addition.
  if (isFromAdditions(declaration)) return true;
  // An unchanged declaration is enqueued only if the new head may have unblocked it.
  const unblocked =
    reason === "Paused" || reason === "SetRefused" || (entry?.status.state === "unwanted" && entry.seen === undefined);
  return entry?.generation !== declaration.generation || unblocked;
}
