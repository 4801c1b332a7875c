/** The decision: from what a declaration wants, what was found and what is on record, to one action. Pure. */

import { isNoSuchCall } from "../../arm/refusals.ts";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { factsOf, isBuiltIn } from "../../catalog/facts.ts";
import { isTagPath } from "../../diff/merge.ts";
import { OWNER_TAG, tagOf } from "../../spec/tags.ts";
import { acceptanceOfWhole, acceptedCondition } from "../../state/acceptances.ts";
import { isFromAdditions } from "../../state/additions.ts";
import { enforces, isMatch, wantOf } from "../../state/declarations.ts";
import type { WriteKind } from "../../state/resource-record.ts";
import type { Condition } from "../../state/status.ts";
import { decideAddition } from "./additions.ts";
import { leftByTrust } from "./authors/trust.ts";
import { correct, unresolved, whileContested, write } from "./decide-write.ts";
import { isChanged, isLeftFailed } from "./finding.ts";
import {
  type Action,
  condition,
  type Ending,
  type Facts,
  type Present,
  reconciling,
  settle,
  type Task,
  wait,
} from "./model.ts";
import { isObsolete, mayAppearUntil, owns, takesOwnerTag } from "./ownership.ts";
import type { WorkingRecord } from "./record.ts";
import { conditionOf } from "./status.ts";

const FORGET = { kind: "forget" } as const;
const ABSENT = condition("in-sync", "Absent", "absent, as it should be");

/** What ends a reconcile before any call to Azure. */
export function decideBeforeRead(task: Task, record: WorkingRecord, now: number): Ending | undefined {
  if (isObsolete(task, record)) return FORGET;
  if (!task.inScope && !task.dryRun) {
    return wait(condition("stalled", "OutOfScope", "it is outside the scopes that this host lets sets touch"));
  }
  // Every process enqueues a new resource. If each asked the budget again, one read would take several places in its queue.
  const { cause, dueAt = Infinity, manual } = task;
  if (cause === "unsettled" && !manual && record.status.reason === "Pending" && dueAt - now < MINUTE) {
    return { kind: "deferred", until: dueAt };
  }
  const { otherWrite } = record;
  if (task.role.kind !== "acts" || otherWrite === undefined) return undefined;
  return reconciling(
    "Pending",
    `a write for ${otherWrite.declarer} is under way`,
    Math.max(otherWrite.pollAt ?? 0, now) + 2 * SECOND,
  );
}

export function decide(given: Facts): Action {
  const facts = given.task.dryRun ? asIfReady(given) : given;
  if (facts.task.role.kind === "lapsed") return FORGET;
  if (isFromAdditions(facts.task.declaration)) return decideAddition(facts);
  const want = wantOf(facts.task.declaration);
  switch (want.kind) {
    case "present":
      return decidePresent(facts);
    case "absent":
      return (want.matched ? stopUnlessMatching(facts) : undefined) ?? decideAbsent(facts);
    case "match":
      return stopUnlessMatching(facts) ?? decidePresent(facts);
    case "prune":
      return stopUnlessOurs(facts) ?? decidePrune(facts, want.retired);
    case "orphan":
      return stopUnlessOurs(facts) ?? decideOrphan(facts);
  }
}

/** A dry run ignores temporary obstacles: a running operation, and a reference to what the plan has yet to create. */
function asIfReady(facts: Facts): Facts {
  const { record, finding } = facts;
  const desired = finding.kind === "absent" ? { ...finding.desired, problem: undefined } : finding.desired;
  return { ...facts, record: { ...record, busySince: undefined }, finding: { ...finding, desired } };
}

/** A selector rule says nothing about a resource that it does not surely match. */
function stopUnlessMatching(facts: Facts): Action | undefined {
  const { finding } = facts;
  if (finding.kind !== "present" || finding.match.kind === "no") return FORGET;
  if (finding.match.kind === "yes") return undefined;
  if (finding.desired.problem) return unresolved(facts);
  const cause = `Azure does not show ${finding.match.paths.join(", ")}, so the selector cannot tell whether it matches`;
  return settle(condition("unknown", "Unreadable", `${cause}, and leaves it alone`));
}

/** A dropped declaration matters only for as long as the resource may exist and is ours to delete or untag. */
function stopUnlessOurs({ task, record, finding, now }: Facts): Action | undefined {
  const { owner } = record;
  if (!owns(task.declaration, owner) || owner.how === "inherited" || finding.kind === "unreadable") return FORGET;
  if (finding.kind === "present") return undefined;
  return mayAppearUntil(record) > now ? wait(ABSENT, mayAppearUntil(record)) : FORGET;
}

function decidePresent(facts: Facts): Action {
  const {
    task: { declaration, role },
    record,
    finding,
  } = facts;
  if (role.kind === "yields") {
    const advice = "drop it from one set and adopt it in the other";
    return wait(condition("stalled", "ClaimedByAnotherSet", `set ${role.to} declares it too; ${advice}`));
  }
  if (finding.kind === "absent") return decideMissing(facts);
  if (role.kind === "acts" && !isMatch(declaration) && !owns(declaration, record.owner)) return notOwned(record);
  if (finding.kind === "present") return decideExisting(facts, finding);
  return role.kind === "acts" && isChanged(facts)
    ? write(facts, "update", "apply", condition("drifted", "FieldsDiffer", "its declaration has not been applied"))
    : settle(condition("in-sync", "Unreadable", "Azure does not let this type be read, so it is not checked"));
}

function notOwned({ owner }: WorkingRecord): Action {
  const whose = owner ? `belongs to set ${owner.set}` : "was not made by this set";
  return settle(condition("stalled", "NotOwned", `it exists and ${whose}; set adopt: true to take it over`));
}

function decideMissing(facts: Facts): Action {
  const { declaration, role } = facts.task;
  const accepted = acceptanceOfWhole(facts.record, "missing");
  if (accepted) return settle(acceptedCondition([accepted]));
  const missing = condition("missing", "NotFound", "it does not exist");
  const left = leftByTrust(facts, missing);
  if (role.kind !== "acts" || left) return onlyReport(facts, left ?? missing);
  if (facts.record.applied === undefined) return write(facts, "create", "apply", missing);

  if (declaration.policy.correctDrift.only) {
    return settle(
      condition("missing", "NotRecreated", "it was deleted, and under correctDrift.only it is not made again"),
    );
  }
  const { onDeleted = factsOf(declaration.type).precious ? "report" : "recreate" } = declaration.policy;
  if (onDeleted === "report") {
    const advice = "restore it, or set onDeleted: recreate to have an empty one made";
    return settle(
      condition("missing", "NotRecreated", `it was deleted, and a namesake would not be the same; ${advice}`),
    );
  }
  const deleted = condition("missing", "Deleted", "it was deleted outside Armature");
  return isChanged(facts) ? write(facts, "create", "apply", deleted) : correct(facts, "create", deleted);
}

function decideExisting(facts: Facts, present: Present): Action {
  const {
    task: { declaration, role },
    record,
  } = facts;
  const { outstanding, subject } = present;
  const leftFailed = isLeftFailed(record, present);
  const differing = leftFailed
    ? condition("drifted", "FieldsDiffer", "the last write left it failed")
    : conditionOf(present, declaration);
  const found = leftByTrust(facts, differing) ?? differing;
  if (role.kind !== "acts") return onlyReport(facts, found);
  // Without the whole body, a changed declaration cannot be told from drift, and neither could be written.
  if (facts.finding.desired.problem) return unresolved(facts);

  if (outstanding.length === 0 && !leftFailed) {
    const { owner } = record;
    const untagged = owns(declaration, owner) && !owner.tagged && takesOwnerTag(declaration, owner, subject.observed);
    return untagged ? write(facts, "mark", "adopt", found) : settle(found);
  }
  const onlyTags = !leftFailed && !hasNoSuchCall(record, "retag") && outstanding.every(({ path }) => isTagPath(path));
  const kind = onlyTags ? "retag" : "update";
  // A suspect path differed right after our write. Writing it again shows whether Azure overrides it, and counts as
  // applying the declaration, so `correctDrift` has no say.
  const applying = isChanged(facts) || outstanding.some(({ path }) => record.learned?.suspects.includes(path));
  return applying && !isMatch(declaration) ? write(facts, kind, "apply", found) : correct(facts, kind, found);
}

function decideAbsent(facts: Facts): Action {
  const {
    task: { declaration, role },
    finding,
  } = facts;
  if (finding.kind === "absent") return settle(ABSENT);
  if (finding.kind === "unreadable") {
    return settle(condition("unknown", "Unreadable", "Azure does not let this type be read"));
  }
  const accepted = acceptanceOfWhole(facts.record, "unwanted");
  if (accepted) return settle(acceptedCondition([accepted]));
  if (finding.match.kind === "yes" && finding.match.wider) {
    const cause = "it covers the ports or addresses that must not exist, and may allow more, so it is never deleted";
    return settle(condition("unwanted", "MustNotExist", cause));
  }
  const mayDelete = !isMatch(declaration) || declaration.policy.prune;
  const hint = mayDelete ? "" : "; turn prune on to have it deleted";
  const unwanted =
    declaration.origin.kind === "exclusive"
      ? condition("unwanted", "NotDeclared", `it is in an exclusive collection and is not declared${hint}`)
      : condition("unwanted", "MustNotExist", `it must not exist${hint}`);
  const left = leftByTrust(facts, unwanted);
  if (role.kind !== "acts" || !mayDelete || left) return onlyReport(facts, left ?? unwanted);
  return whileContested(facts, unwanted) ?? write(facts, "delete", "prune", unwanted);
}

function hasLeftTheSet(advice: string): Condition {
  return condition("unwanted", "NoLongerDeclared", `it has left the set${advice}`);
}

function decideOrphan(facts: Facts): Action {
  const {
    task: { declaration, role },
    record,
    finding,
  } = facts;
  const tagged = finding.kind === "present" && tagOf(finding.subject.observed, OWNER_TAG) === declaration.set;
  return tagged && role.kind === "acts" && !hasNoSuchCall(record, "unmark")
    ? write(facts, "unmark", "orphan", hasLeftTheSet(""))
    : FORGET;
}

/** A retired pool member is deleted whether or not the policy has `prune`. */
function decidePrune(facts: Facts, retired: boolean): Action {
  const {
    task: { declaration, role },
    record,
  } = facts;
  // Settings such as `blobServices/default` come and go with their parent, and answer a DELETE with 405.
  const hasNoDelete = hasNoSuchCall(record, "delete") && record.writeBackoff?.failure.status === 405;
  if (hasNoDelete || (record.owner?.how !== "created" && isBuiltIn(declaration.id))) return FORGET;
  if (!enforces(declaration)) return settle(hasLeftTheSet(", which only informs"));
  if (!retired && !declaration.policy.prune) return settle(hasLeftTheSet("; turn prune on to have it deleted"));
  return role.kind === "acts"
    ? write(facts, "delete", "prune", hasLeftTheSet(""))
    : settle(hasLeftTheSet(", and is to be deleted"));
}

/** Whether our last write was of this kind, and Azure answered that the type has no such call. */
function hasNoSuchCall({ writeBackoff }: WorkingRecord, kind: WriteKind): boolean {
  return writeBackoff?.write === kind && isNoSuchCall(writeBackoff.failure);
}

/** Reports without writing, and says why wherever a person could have expected a write. */
function onlyReport({ task: { declaration, role, manual } }: Facts, found: Condition): Action {
  const because =
    manual?.correct && !enforces(declaration)
      ? `it is not corrected, because set ${declaration.set} only informs`
      : role.kind === "reports" && role.because;
  return settle(because && found.state !== "in-sync" ? { ...found, message: `${found.message}; ${because}` } : found);
}
