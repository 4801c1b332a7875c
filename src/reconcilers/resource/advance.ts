/** Brings the record up to date with an observation: ownership, the write under way, and drift. Pure. */

import { provisioningOf } from "../../arm/operations.ts";
import { SECOND } from "../../base/clock.ts";
import { referencesIn } from "../../spec/references.ts";
import { HOLD_TAG, tagOf } from "../../spec/tags.ts";
import { isWanted } from "../../state/declarations.ts";
import { nextBackoff } from "../backoff.ts";
import { withoutEnded } from "./acceptances.ts";
import { attribute, withMended } from "./authors/attribution.ts";
import { withTrustedAccepted } from "./authors/trust.ts";
import { deviationsOf, trackDrift } from "./drift.ts";
import { unreadCondition } from "./failures.ts";
import { interpret, isChanged } from "./finding.ts";
import { withKeptAfterWrite } from "./kept.ts";
import { behindFailure } from "./lag.ts";
import {
  type Ending,
  type Facts,
  type Finding,
  type Inconclusive,
  type Observation,
  type Task,
  wait,
} from "./model.ts";
import { isObsolete, owns, updateOwnership } from "./ownership.ts";
import type { WorkingRecord } from "./record.ts";
import { verify } from "./verify.ts";

export interface Advanced {
  record: WorkingRecord;
  finding: Finding | Inconclusive;
}

/** Waiting this long for our own budget is ordinary, and no reason to say that the state is unknown. */
const BRIEF_DEFERRAL = 30 * SECOND;

export function advance(task: Task, loaded: WorkingRecord, observation: Observation, now: number): Advanced {
  const fields = observation.kind === "present" ? observation.assessment.fields : undefined;
  const before = withoutEnded(loaded, { declaration: task.declaration, found: observation.kind, fields, now });
  if (observation.kind === "failed") return afterFailedRead(task, before, observation, now);
  const { secrets, problem } = observation.desired;
  const body = observation.kind === "present" ? observation.assessment.subject.observed : {};
  const read: WorkingRecord = {
    ...before,
    secrets,
    exists: observation.kind !== "absent",
    hadHoldTag: tagOf(body, HOLD_TAG) !== undefined || undefined,
    readBackoff: problem && nextBackoff(before.readBackoff, problem, now, task.random),
  };
  // A finding depends on the last applied body, so it is made again whenever a step below changes that body.
  const reinterpret = (record: WorkingRecord): Facts => interpret(task, record, observation, now);

  let facts = reinterpret(read);
  facts = { ...facts, record: updateOwnership(facts, observation.parents) };
  const { phase } = facts.record;
  if (phase.kind !== "idle") {
    const verified = verify(facts, phase);
    if (verified.kind === "too-soon") return inconclusive(facts.record, verified.conclusion);
    facts =
      verified.kind === "agrees"
        ? reinterpret(withKeptAfterWrite(facts, withMended(verified.record, phase.intent)))
        : { ...facts, record: verified.record };
  }
  const lagging = behindFailure(facts);
  if (lagging) return inconclusive(facts.record, lagging);
  if (agreesAlready(facts)) {
    const { record, finding } = facts;
    const applied = { apiVersion: task.declaration.apiVersion, body: finding.desired.body, at: now };
    const cleared = { ...record, attempted: undefined };
    facts = isChanged(facts) ? reinterpret({ ...cleared, applied }) : { ...facts, record: cleared };
  }
  const { attributions } = facts.record;
  facts = { ...facts, record: attribute(facts, deviationsOf(facts), observation.sentAt ?? now) };
  facts = { ...facts, record: withTrustedAccepted(facts) };
  // Under `trustedWriters`, what a write may undo depends on the authors.
  if (task.declaration.policy.trustedWriters) facts = reinterpret(facts.record);
  return { record: trackDrift(facts, attributions), finding: facts.finding };
}

function inconclusive(record: WorkingRecord, ending: Ending): Advanced {
  return { record, finding: { kind: "inconclusive", ending } };
}

function afterFailedRead(
  task: Task,
  before: WorkingRecord,
  { failure, desired }: Extract<Observation, { kind: "failed" }>,
  now: number,
): Advanced {
  const record = desired ? { ...before, secrets: desired.secrets } : before;
  const unknown = unreadCondition(task.declaration, failure);
  if (failure.class === "deferred") {
    const delay = failure.retryAfter ?? SECOND;
    const until = now + delay;
    return inconclusive(record, delay > BRIEF_DEFERRAL ? wait(unknown, until) : { kind: "deferred", until });
  }
  const readBackoff = nextBackoff(record.readBackoff, failure, now, task.random);
  const failed = { ...record, readBackoff };
  const obsolete = record.phase.kind === "idle" && isObsolete(task, failed);
  return inconclusive(failed, obsolete ? { kind: "forget" } : wait(unknown, readBackoff.retryAt));
}

/** A new or changed declaration that Azure already agrees with counts as applied, without a write. */
function agreesAlready({ task: { declaration, role }, record, finding }: Facts): boolean {
  const { owner, attempted, applied } = record;
  if (role.kind !== "acts" || !isWanted(declaration) || !owns(declaration, owner) || finding.desired.problem) {
    return false;
  }
  return finding.kind === "present"
    ? finding.outstanding.length === 0 && (!attempted || provisioningOf(finding.subject.observed) === "settled")
    : finding.kind === "unreadable" && owner.how === "reclaimed" && applied === undefined;
}

/** Lets a failed write be retried at once when its declaration, or something that it depends on, has changed. */
export function withBackoffReset({ declaration, cause }: Task, record: WorkingRecord): WorkingRecord {
  const { generation, phase, writeBackoff } = record;
  if (generation !== declaration.generation && phase.kind === "idle") return { ...record, writeBackoff: undefined };
  return cause === "dependency" && writeBackoff ? { ...record, writeBackoff: { ...writeBackoff, retryAt: 0 } } : record;
}

/** Whether a message with the cause `dependency` or `unsettled` can be skipped: the resource is in sync, and takes no value from another. */
export function isUnaffected(
  { declaration, cause, manual }: Pick<Task, "declaration" | "cause" | "manual">,
  record: WorkingRecord,
): boolean {
  const { generation, status, observedHash, changes, phase, otherWrite } = record;
  const isOptional = cause === "dependency" || cause === "unsettled";
  if (!isOptional || manual || changes || phase.kind !== "idle" || otherWrite) return false;
  // Skipping would drop the requeue for the time at which an acceptance ends.
  if (record.acceptances) return false;
  const settled = generation === declaration.generation && status.state === "in-sync" && observedHash !== undefined;
  return settled && !referencesIn(declaration.body).some((reference) => "path" in reference && reference.path !== "id");
}
