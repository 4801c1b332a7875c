/**
 * What can stop a write once it has been decided on. A gate names the one precondition that it needs, which
 * `preconditions.ts` fetches only if every gate above it has passed, so the cheap and the likely come first. Pure.
 */
import type { Failed, Failure } from "../../arm/cloud.ts";
import { HOUR, isoTime, SECOND } from "../../base/clock.ts";
import type { Hold, UnreadableHold } from "../../observe/holds.ts";
import { isBeneath, shortName } from "../../spec/id.ts";
import type { LookedUpValue } from "../../spec/model.ts";
import type { SetRecord } from "../../state/documents.ts";
import type { WriteKind } from "../../state/resource-record.ts";
import { poolItem, resourceItem, setItem } from "../reconciler.ts";
import { type Blocker, waitForDependency } from "./dependencies.ts";
import { blockedByRead, waitForBudget } from "./failures.ts";
import { type DeletionFacts, describeObjections, objections } from "./guards.ts";
import { type Conclusion, condition, type Facts, reconciling, type WriteAction, wait } from "./model.ts";

export interface Preconditions {
  /** The resource's own hold tag, or else a pause that covers it. */
  hold: Hold | undefined;
  /** Release 0.1.0 stored the set, and would not have made this write. */
  isNewSinceUpgrade: boolean;
  /** A set whose latest revision has not been turned into declarations yet. */
  setBehind: string | undefined;
  /** What the store knows about a delete. */
  deletion: DeletionFacts | undefined;
  /** The same, with what Azure says that the resource holds. */
  contents: DeletionFacts | Hold | Failed | undefined;
  /** A dependency that is not ready. */
  blocker: Blocker | undefined;
  /** A value that the set's template looked up, and that Azure no longer has. */
  movedLookup: (LookedUpValue & { kind: "moved" }) | Failed | undefined;
  /** The id of a parent that we are deleting. */
  parentBeingDeleted: string | undefined;
  hasParentLock: boolean;
  /** Why the budget has no room for the call. */
  budgetRefusal: Failure | undefined;
  ancestorHold: Hold | UnreadableHold | undefined;
  /** When the set may next delete a match, if it has used up today's allowance. */
  allowanceRenewsAt: number | undefined;
  /** Pauses and the set's revision, read once more. */
  latest: { pause: Hold | undefined; isStored: boolean; isBehind: boolean; set: SetRecord | undefined };
  /** The member's pool, if the set's latest revision has not reached it. */
  poolBehind: string | undefined;
  /** The resource's declarations are as loaded. For a delete, so is the head of every set, since guards rest on them. */
  declarationsUnchanged: boolean;
}

export interface Gate<K extends keyof Preconditions = keyof Preconditions> {
  needs: K;
  /** The writes that it applies to. Without a list, all. */
  writes?: WriteKind[];
  /** Whether a dry run checks it too. Set it only if the precondition is fetched without taking or storing anything. */
  inDryRun?: boolean;
  /** Undefined lets the write through. */
  check(value: Preconditions[K], facts: Facts, action: WriteAction): Conclusion | undefined;
}

function gate<K extends keyof Preconditions>(
  needs: K,
  check: Gate<K>["check"],
  when?: Pick<Gate, "writes" | "inDryRun">,
): Gate {
  return { needs, check, ...when };
}

export const MAX_MATCHES_DELETED_DAILY = 3;
const HOLD_WARNING = HOUR;
const SIBLING_RECHECK = 15 * SECOND;
const REVISION_RECHECK = 2 * SECOND;

export const GATES: readonly Gate[] = [
  gate("hold", (hold, facts, action) => hold && held(hold, facts, action)),

  gate(
    "isNewSinceUpgrade",
    (isNew, { task }, { unwritten }) => {
      const cause = `set ${task.declaration.set} was stored by Armature 0.1.0, which would have left this alone`;
      const message = `${unwritten.message}; ${cause}; apply the set again to have this corrected`;
      return isNew ? wait({ ...unwritten, message }) : undefined;
    },
    { writes: ["update"] },
  ),

  // Another set's revision may be about to adopt the resource, or to refer to it.
  gate(
    "setBehind",
    (set, { now }) =>
      set === undefined
        ? undefined
        : reconciling("Pending", `set ${set} has a newer revision`, now + REVISION_RECHECK, [setItem(set)]),
    { writes: ["delete"] },
  ),

  gate("deletion", (deletion, facts, action) => deletion && guarded(deletion, facts, action), {
    writes: ["delete"],
    inDryRun: true,
  }),

  gate(
    "contents",
    (contents, facts, action) => {
      if (contents?.kind === "failed") {
        return blockedByRead(facts, "HoldsOthers", "cannot see what it holds", contents.failure);
      }
      return contents?.kind === "hold" ? held(contents, facts, action) : contents && guarded(contents, facts, action);
    },
    { writes: ["delete"] },
  ),

  gate(
    "blocker",
    (blocker, { task, now }, { unwritten }) => {
      if (blocker?.readiness !== "stuck") return blocker && waitForDependency(task.declaration, blocker, now);
      const message = `${unwritten.message}; it waits for ${blocker.name}, which is not in place`;
      return wait({ ...unwritten, reason: "DependencyNotReady", message });
    },
    { writes: ["create", "update"] },
  ),

  gate("parentBeingDeleted", (parent, facts) => (parent ? waitForParent(parent, facts) : whileContainerIsGone(facts)), {
    writes: ["create"],
  }),

  gate(
    "movedLookup",
    (moved, facts, { unwritten }) => {
      if (moved?.kind === "failed") {
        return blockedByRead(facts, "Incomplete", "cannot read a looked-up value again", moved.failure);
      }
      if (moved === undefined) return undefined;
      const cause = `${moved.path.join(".") || "the body"} of ${shortName(moved.id)} has changed since the template looked it up`;
      return wait(condition("stalled", "Incomplete", `${unwritten.message}; ${cause}; apply the set again`));
    },
    { writes: ["create", "update", "retag", "delete"] },
  ),

  gate("hasParentLock", (taken, { now }) => (taken ? undefined : waitForParentLock(now))),

  gate("budgetRefusal", (refusal, { now }) => refusal && waitForBudget(refusal, now)),

  gate("ancestorHold", (hold, facts, action) => {
    if (hold?.kind !== "failed") return hold && held(hold, facts, action);
    return blockedByRead(
      facts,
      "HoldUnreadable",
      `cannot read ${shortName(hold.id)} to see whether it is on hold`,
      hold.failure,
    );
  }),

  // Limits the harm of a `mustnothave` selector that matches more than its author meant.
  gate(
    "allowanceRenewsAt",
    (renewsAt, _facts, { unwritten }) => {
      const message = `${MAX_MATCHES_DELETED_DAILY} matches of this set were deleted within a day; approve more with --allow-prune`;
      return renewsAt === undefined ? undefined : wait({ ...unwritten, reason: "DailyLimit", message }, renewsAt);
    },
    { writes: ["delete"] },
  ),
];

/** ARM cannot fence a write, so these run at the last moment: no pause, and no revision that we have not seen. */
export const LAST_CHECK: readonly Gate[] = [
  gate("latest", ({ pause, isStored, isBehind, set }, facts, action) => {
    if (pause) return held(pause, facts, action);
    if (isBehind) return waitForRevision("set", facts.now, [setItem(facts.task.declaration.set)]);
    if (isStored && !set?.refused) return undefined;
    return wait(condition("stalled", "SetRefused", set?.refused ?? "its set is no longer stored; apply it again"));
  }),

  // A member's declaration is written by the pool's reconciler, so it can lag a revision that forbids this write.
  gate("poolBehind", (pool, { task, now }) =>
    pool === undefined ? undefined : waitForRevision("pool", now, [poolItem(task.declaration.set, pool)]),
  ),

  gate("declarationsUnchanged", (asked, { now }) => (asked ? undefined : waitForRevision("set", now))),
];

function waitForRevision(of: "set" | "pool", now: number, enqueue?: Conclusion["enqueue"]): Conclusion {
  return reconciling("Pending", `its ${of} has a newer revision`, now + REVISION_RECHECK, enqueue);
}

export function waitForParentLock(now: number): Conclusion {
  return reconciling("WaitingForSibling", "a sibling or parent is being written", now + SIBLING_RECHECK);
}

/** A child created while its parent is being deleted would be deleted too. Azure refuses that only for a group. */
function waitForParent(id: string, { now }: Facts): Conclusion {
  return reconciling("WaitingForDependency", `${shortName(id)} is being deleted`, now + SIBLING_RECHECK);
}

/**
 * Azure says that the parent is gone, though its record says that it exists. Enqueue it to be recreated, and wait once:
 * the requeue has the cause `due`, and goes ahead.
 */
function whileContainerIsGone({ task: { declaration, cause }, finding, now }: Facts): Conclusion | undefined {
  const { id, dependsOn } = declaration;
  const gone = finding.kind === "absent" && finding.parentGone && dependsOn.some((other) => isBeneath(id, other));
  if (!gone || cause === "due") return undefined;
  const dependencies = dependsOn.map((other) => resourceItem(other, "look"));
  return reconciling("WaitingForDependency", "what it sits in is gone", now + 3 * SECOND, dependencies);
}

function guarded(deletion: DeletionFacts, { now }: Facts, { unwritten }: WriteAction): Conclusion | undefined {
  const all = objections(deletion);
  const [first] = all;
  if (first === undefined) return undefined;
  const message = describeObjections(all);
  const conclusion = first.temporary
    ? reconciling(first.temporary.reason, message, now + first.temporary.recheckAfter)
    : wait({ state: unwritten.state, reason: first.reason, message: `it cannot be deleted: ${message}` });
  return { ...conclusion, objections: all };
}

/** A hold that expires is requeued an hour before its end, to warn of the write, and again at its end. */
function held({ reason, message, until, warning }: Hold, { now }: Facts, { unwritten }: WriteAction): Conclusion {
  // Only the owner tag is withheld, so the resource itself is as declared.
  if (unwritten.state === "in-sync") return wait(unwritten, until);
  const endsSoon = until !== undefined && until - now <= HOLD_WARNING;
  const warnings: Conclusion["warnings"] = [];
  if (warning) warnings.push({ kind: "hold-unreadable", warning });
  if (endsSoon) {
    warnings.push({ kind: "hold-ending", warning: `the hold ends at ${isoTime(until)}, and then it will be written` });
  }
  const found = condition("held", reason, `${unwritten.message}; ${message}`);
  return { ...wait(found, until && (endsSoon ? until : until - HOLD_WARNING)), warnings };
}
