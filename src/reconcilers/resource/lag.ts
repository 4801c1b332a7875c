/** How long a GET is given to catch up with a write before it is believed. Pure. */
import { provisioningOf } from "../../arm/operations.ts";
import { SECOND } from "../../base/clock.ts";
import type { Difference } from "../../diff/model.ts";
import { OWNER_TAG, tagOf } from "../../spec/tags.ts";
import { BUSY_TIMEOUT } from "./failures.ts";
import { type Conclusion, type Facts, nextCheckAt, reconciling } from "./model.ts";
import { EXISTENCE_LAG } from "./ownership.ts";
import type { Intent, WritePhase } from "./record.ts";

export type OpenWrite = Exclude<WritePhase, { kind: "idle" }>;

/** Reads can lag a write of a field by a moment. The longer wait is for when a stale read would be believed for good. */
const FIELD_LAG = 2 * SECOND;
const LONG_FIELD_LAG = 8 * SECOND;
/** No event follows a failed operation, so a read that is wrongly believed after one stands until the next resync. */
const FAILURE_LAG = 30 * SECOND;

/** When to read again, if this GET may not show the write's result yet. */
export function tooSoon(facts: Facts, phase: OpenWrite): Conclusion | undefined {
  const { record, finding, now } = facts;
  const { intent } = phase;
  if (phase.kind !== "verifying") {
    // While an operation runs, a GET shows its goal rather than its result.
    const running = record.busySince !== undefined && now - intent.startedAt < BUSY_TIMEOUT;
    return running
      ? reconciling("Provisioning", "the write is still running", nextCheckAt(intent.startedAt, now))
      : undefined;
  }
  const { acceptedAt } = phase;
  const unseen =
    intent.kind === "delete" ? finding.kind === "present" : intent.kind === "create" && finding.kind === "absent";
  if (unseen && now - acceptedAt < EXISTENCE_LAG) {
    return reconciling("Confirming", "written, and Azure does not show it yet", nextCheckAt(acceptedAt, now));
  }
  const lag = lagsToAllow(facts, intent).find((candidate) => now - acceptedAt < candidate);
  return lag
    ? reconciling("Confirming", "written, and Azure does not show all of it yet", acceptedAt + lag)
    : undefined;
}

function lagsToAllow(facts: Facts, intent: Intent): number[] {
  const { record, finding } = facts;
  if (keepsOwnerTag(facts, intent)) return [FIELD_LAG, LONG_FIELD_LAG];
  if (finding.kind !== "present" || !intent.applied) return [];
  const { drift, leftover } = finding.findings;
  const unmoved = drift.filter((it) => hasFingerprint(intent.differences, it));
  if (isTargeted(intent) && unmoved.length > 0) return [FIELD_LAG, LONG_FIELD_LAG];
  if (intent.partial || drift.length + leftover.length === 0) return [];
  // The old value would be learned as Azure's own at a path that has never agreed, and elsewhere fail the correction.
  const hasConsequences = ({ path }: Difference): boolean =>
    record.learned?.unproven.includes(path) ? !record.learned.suspects.includes(path) : intent.purpose === "correct";
  return unmoved.some(hasConsequences) ? [FIELD_LAG, LONG_FIELD_LAG] : [FIELD_LAG];
}

/** When to read again, if our write has just failed and yet this GET agrees: a lagging read shows an operation's goal. */
export function behindFailure({ record: { attempted, writeBackoff }, finding, now }: Facts): Conclusion | undefined {
  if (!attempted || !writeBackoff || finding.kind !== "present") return undefined;
  const believedAt = writeBackoff.at + FAILURE_LAG;
  if (now >= believedAt) return undefined;
  if (finding.outstanding.length > 0 || provisioningOf(finding.subject.observed) === "failed") return undefined;
  return reconciling("Confirming", "the write has failed, though a read agrees with it", believedAt);
}

/** Whether the write is an update of chosen paths, which has failed if any of them stays as it was. */
export function isTargeted({ kind, narrow, partial }: Intent): boolean {
  return kind === "update" && (narrow === true || partial === true);
}

/** Whether one of the differences has the same path and the same values. */
export function hasFingerprint(differences: readonly Difference[], { path, fingerprint }: Difference): boolean {
  return differences.some((other) => other.path === path && other.fingerprint === fingerprint);
}

export function keepsOwnerTag({ task, finding }: Facts, { kind }: Intent): boolean {
  return (
    kind === "unmark" &&
    finding.kind === "present" &&
    tagOf(finding.subject.observed, OWNER_TAG) === task.declaration.set
  );
}
