/** The status that follows from how a reconcile ended. It is made once, after every other step. Pure. */

import { provisioningOf } from "../../arm/operations.ts";
import { plural } from "../../base/text.ts";
import type { Difference } from "../../diff/model.ts";
import { describeSideEffect } from "../../repair/side-effects.ts";
import { acceptedCondition, acceptedMark, nextExpiry } from "../../state/acceptances.ts";
import { withAuthors } from "../../state/attributions.ts";
import type { Declaration } from "../../state/documents.ts";
import type { Condition, Status } from "../../state/status.ts";
import { earliest, type Result, type WorkItem, waiting } from "../reconciler.ts";
import { additionsCondition, hasOnlyAdditions } from "./additions.ts";
import { withIncident } from "./incident.ts";
import { acceptedIn } from "./kept.ts";
import { condition, type Finding, type Outcome, type Present } from "./model.ts";
import { owns } from "./ownership.ts";
import { emit, type WorkingRecord } from "./record.ts";
import { isBeyondSelector } from "./selector-writes.ts";

export function conclude(outcome: Outcome, now: number): Outcome {
  return { ...outcome, record: withIncident({ ...outcome, record: withStatus(outcome, now) }, now) };
}

function withStatus({ task: { declaration }, record, ending, finding }: Outcome, now: number): WorkingRecord {
  if (ending.kind === "deferred") return record;
  if (ending.kind === "forget") {
    return owns(declaration, record.owner) && record.exists
      ? emit(record, declaration, now, { kind: "orphaned" })
      : record;
  }
  const before = record.status;
  const { warnings = [], condition: found } = ending;
  const { state, reason, message } = found;
  for (const event of warnings) {
    if (!before.warnings?.includes(event.warning)) record = emit(record, declaration, now, event);
  }
  if (state === "stalled" && (before.state !== state || before.reason !== reason)) {
    record = emit(record, declaration, now, { kind: "stalled", reason, message });
  }
  // While a write runs, what it is mending is still worth showing. After a failed read, nothing is known.
  const details = finding
    ? detailsOf(finding, found, [...warnings.map(({ warning }) => warning), ...sideEffectWarnings(record)])
    : { differences: state === "reconciling" ? before.differences : [], unchecked: before.unchecked };
  const differences = withAuthors(record, details.differences);
  const settled = ending.kind === "settled";
  const accepted = finding ? nonEmpty(acceptedIn({ record, finding }).map(acceptedMark)) : before.accepted;
  return {
    ...record,
    status: { ...found, since: before.state === state ? before.since : now, ...details, differences, accepted },
    generation: declaration.generation,
    observedHash: settled ? finding?.hash : undefined,
    writeBackoff: settled && state === "in-sync" ? undefined : record.writeBackoff,
  };
}

function sideEffectWarnings({ sideEffects }: WorkingRecord): string[] {
  return sideEffects?.found.map((it) => `side effect of the last write: ${describeSideEffect(it)}`) ?? [];
}

function detailsOf(
  finding: Finding,
  { state, reason }: Condition,
  given: string[],
): Omit<Status, keyof Condition | "since"> {
  const { problem } = finding.desired;
  const failed = finding.kind === "present" && provisioningOf(finding.subject.observed) === "failed";
  const warnings = nonEmpty([
    ...given,
    ...(problem && reason !== "UnresolvedReference" ? [`a reference is not checked: ${problem.message}`] : []),
    ...(failed ? ["Azure says that its last operation failed"] : []),
  ]);
  if (finding.kind !== "present") {
    return { differences: [], unchecked: finding.kind === "unreadable" ? ["*"] : [], warnings };
  }
  const { findings, outstanding, kept = [], conceded } = finding;
  const fields = state === "in-sync" ? [] : (finding.fields ?? []);
  return {
    differences: [
      ...fields,
      ...outstanding,
      ...kept,
      ...conceded.map(({ difference }) => difference),
      ...findings.overridden,
    ],
    unchecked: findings.unchecked,
    leftover: nonEmpty(findings.leftover.filter((it) => !outstanding.includes(it)).map(({ path }) => path)),
    warnings,
  };
}

function nonEmpty(texts: string[]): string[] | undefined {
  return texts.length > 0 ? texts : undefined;
}

/** What is true of an existing resource, before anything is done about it. */
export function conditionOf(present: Present, declaration: Declaration): Condition {
  const { policy } = declaration;
  const { outstanding, findings, conceded, kept = [], accepted = [], added = [] } = present;
  if (hasOnlyAdditions(present)) return additionsCondition(added);
  const { overridden, leftover } = findings;
  const paths = (differences: Difference[]): string => differences.map(({ path }) => path).join(", ");
  const count = outstanding.length + kept.length + conceded.length;
  if (count > 0) {
    const left = conceded.map(
      (it) => `; set ${it.to} declares another value for ${it.difference.path}, so the selector leaves it alone`,
    );
    const beyond = kept.filter((it) => isBeyondSelector(declaration, it));
    if (beyond.length > 0) {
      left.push(`; a selector never changes a location, and removes a child only with prune: ${paths(beyond)}`);
    }
    const outside = kept.filter((it) => !added.includes(it) && !beyond.includes(it));
    if (outside.length > 0 && outstanding.length === 0 && !policy.trustedWriters?.length) {
      left.push(`; correctDrift.only leaves ${paths(outside)} alone`);
    }
    return condition("drifted", "FieldsDiffer", `${plural(count, "difference")} from its declaration${left.join("")}`);
  }
  if (overridden.length > 0) {
    const advice = "declare Azure's value, or ignore the path";
    return condition("drifted", "Overridden", `Azure keeps its own value for ${paths(overridden)}; ${advice}`);
  }
  if (accepted.length > 0) return acceptedCondition(accepted);
  if (leftover.length === 0) return condition("in-sync", "AsDeclared", "as declared");
  const remains = `Azure did not remove ${paths(leftover)}, which is no longer declared`;
  return condition("in-sync", "NotRemoved", `${remains}; declare the value that you want`);
}

/** Whether the declaration has no more use for the events that were reported before this reconcile. */
export function hasRead({ ending, finding }: Outcome): boolean {
  return (finding !== undefined && ending.kind !== "deferred") || ending.kind === "forget";
}

/** The key is requeued for the earliest time that any of its declarations waits for. */
export function resultOf(outcomes: readonly Outcome[], enqueue: WorkItem[]): Result {
  const until = earliest(...outcomes.map(({ ending }) => ("until" in ending ? ending.until : undefined)));
  // A manual request is served once a read has led each declaration to a conclusion, even one to write nothing.
  const unserved = outcomes.flatMap(({ task, ending, finding }) => {
    const concluded = finding && "condition" in ending && ending.condition.state !== "reconciling";
    return concluded || ending.kind === "forget" ? [] : (task.manual ?? []);
  });
  const [first] = unserved;
  const manual = first && { ...first, now: unserved.some((it) => it.now), correct: unserved.some((it) => it.correct) };
  const expiry = earliest(...outcomes.map(({ record }) => nextExpiry(record)));
  if (until === undefined && expiry !== undefined) return { kind: "recheck", at: expiry, enqueue, manual };
  return { ...waiting(until, enqueue), manual };
}
