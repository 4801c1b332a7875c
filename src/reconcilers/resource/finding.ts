/** Interprets an observation: which differences a write should put right, given what the record remembers. Pure. */

import { provisioningOf } from "../../arm/operations.ts";
import { sameJson } from "../../base/json.ts";
import { isCreationOrder } from "../../catalog/repairs/facts.ts";
import { afterRead, explain, type Findings } from "../../diff/learn.ts";
import { baselineOf } from "../../diff/merge.ts";
import type { Difference } from "../../diff/model.ts";
import { isIrreversible } from "../../diff/moves.ts";
import { changedUnchecked } from "../../diff/seal.ts";
import { sealLike } from "../../diff/seal-like.ts";
import { MASK, sealValue } from "../../diff/sealed.ts";
import {
  ABSENT_HASH,
  declarationHash,
  observedHash,
  reassess,
  shortHash,
  unreadableHash,
} from "../../observe/assessment.ts";
import type { Desired } from "../../observe/references.ts";
import { parsePath } from "../../spec/path.ts";
import { isRememberedLock } from "../../state/additions.ts";
import { isWanted, sentBodies } from "../../state/declarations.ts";
import { withAdditions } from "./additions.ts";
import { concede } from "./concessions.ts";
import { setAside } from "./kept.ts";
import type { Facts, Observation, Present, Task } from "./model.ts";
import type { WorkingRecord } from "./record.ts";

/** Whether the declaration differs from the last one applied, or from any body that may have reached Azure since. */
export function isChanged({ task, record, finding: { desired } }: Omit<Facts<{ desired: Desired }>, "now">): boolean {
  if (record.applied === undefined) return true;
  if (desired.problem) return false;
  const sameVersion = record.applied.apiVersion === task.declaration.apiVersion;
  return !sameVersion || sentBodies(record).some((body) => !sameJson(body, desired.body));
}

/** Whether Azure shows the resource as failed, with a write of ours still unconfirmed. */
export function isLeftFailed({ attempted }: WorkingRecord, { subject }: Present): boolean {
  return attempted !== undefined && provisioningOf(subject.observed) === "failed";
}

/** The record in the result has learned what the observation teaches: its baseline, and Azure's own values. */
export function interpret(
  task: Task,
  before: WorkingRecord,
  observation: Exclude<Observation, { kind: "failed" }>,
  now: number,
): Facts {
  const { declaration, role } = task;
  const { desired } = observation;
  if (observation.kind !== "present") {
    const hash = observation.kind === "absent" ? ABSENT_HASH : unreadableHash(desired.body);
    // A resource that is made again is seen for the first time. A lock is remembered, so that it can be missed.
    const firstSeen = isRememberedLock(declaration) ? before.firstSeen : undefined;
    return { task, now, record: { ...before, busySince: undefined, firstSeen }, finding: { ...observation, hash } };
  }
  const { observed, digest } = observation.assessment.subject;
  const provisioning = provisioningOf(observed);
  // Some types go on saying `Updating` after our operation has succeeded.
  const settled = provisioning === "settled" || before.phase.kind === "verifying";
  let baseline = declaration.policy.complianceType === "mustonlyhave" ? before.baseline : undefined;
  if (declaration.policy.complianceType === "mustonlyhave" && settled && baseline === undefined) {
    const seal = (text: string): string => sealValue(text, digest);
    // The declaration has the unknown list items that the desired body leaves out.
    const sealed = sealLike(declaration.body, sealLike(desired.body, observed, seal), seal);
    baseline = baselineOf(declaration.type, sealed, digest, desired.body);
  }

  const assessment = reassess(declaration, { ...before, baseline }, observation.assessment);
  const { subject, comparison, match, access, fields } = assessment;
  const about = declarationHash(subject);
  const learns = settled && !desired.problem && role.kind === "acts";
  const learned = learns ? afterRead(before.learned, about, comparison) : before.learned;
  const findings = withIrreversible(declaration.type, explain(learned, about, comparison));
  const record: WorkingRecord = {
    ...before,
    baseline,
    firstSeen: isRememberedLock(declaration)
      ? {}
      : access && (settled || before.firstSeen)
        ? access.switches
        : undefined,
    learned,
    busySince: provisioning === "busy" ? (before.busySince ?? now) : undefined,
    superseded: findings.leftover.length > 0 ? before.superseded : undefined,
  };

  const applying = isWanted(declaration) && isChanged({ task, record, finding: observation });
  const unseen = new Set(applying ? sentBodies(record).flatMap((body) => changedUnchecked(subject, body)) : []);
  const outstanding = [
    ...findings.drift,
    ...(applying ? findings.leftover : []),
    ...[...unseen].filter((path) => !isCreationOrder(parsePath(path) ?? [])).map(unseenChange),
  ];
  const present: Present = {
    kind: "present",
    subject,
    etag: observation.etag,
    match,
    findings,
    outstanding,
    conceded: [],
    fields,
  };
  return {
    task,
    now,
    record,
    finding: {
      ...withAdditions(record, setAside(task, record, concede(task, present), applying), access?.additions ?? []),
      desired,
      hash: observedHash(declaration, assessment),
    },
  };
}

/** A value that cannot go back, such as a grown disk's size, is reported and never written. */
function withIrreversible(type: string, findings: Findings): Findings {
  const fixed = findings.drift.filter((it) => isIrreversible(type, parsePath(it.path) ?? [], it.desired, it.actual));
  const drift = findings.drift.filter((it) => !fixed.includes(it));
  return { ...findings, drift, overridden: [...findings.overridden, ...fixed] };
}

/** The declared value has changed at a path that a GET cannot show, such as a password's. */
function unseenChange(path: string): Difference {
  return { path, kind: "changed", desired: MASK, actual: MASK, fingerprint: shortHash(path) };
}

export function isUnseenChange({ path, fingerprint }: Difference): boolean {
  return fingerprint === shortHash(path);
}
