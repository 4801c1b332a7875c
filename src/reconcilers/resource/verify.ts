/**
 * A write is done only when a later GET agrees. This closes the write on record against such a GET, in four steps: wait
 * out a lagging read (`lag.ts`), decide whether the write took place, sort what it set out to mend, and remember. Pure.
 */
import { provisioningOf } from "../../arm/operations.ts";
import { HOUR } from "../../base/clock.ts";
import { sameJson } from "../../base/json.ts";
import { afterWrite, type LearnedDifferences, touches } from "../../diff/learn.ts";
import { isTagPath } from "../../diff/merge.ts";
import type { Difference } from "../../diff/model.ts";
import { declarationHash } from "../../observe/assessment.ts";
import { type SideEffect, sideEffectsOf } from "../../repair/side-effects.ts";
import { idKey } from "../../spec/id.ts";
import { isForbidden, isMatch, previousBodies } from "../../state/declarations.ts";
import type { Change } from "../../state/status.ts";
import { withCorrection } from "./contest.ts";
import { ignoredWrite, TIMED_OUT } from "./failures.ts";
import { hasFingerprint, isTargeted, keepsOwnerTag, type OpenWrite, tooSoon } from "./lag.ts";
import { type Conclusion, differencesOf, type Facts } from "./model.ts";
import { owns } from "./ownership.ts";
import { withFailure } from "./phases.ts";
import { emit, type Intent, type WorkingRecord } from "./record.ts";

type Verified = { kind: "too-soon"; conclusion: Conclusion } | { kind: "agrees" | "disagrees"; record: WorkingRecord };

/** What became of the differences that a write set out to mend. */
interface Results {
  mended: Difference[];
  /** Somebody changed these again. */
  undone: Difference[];
  /** Azure accepted the write and left these as they were. */
  ignored: Difference[];
}

const MAX_SUPERSEDED = 3;

export function verify(open: Facts, phase: OpenWrite): Verified {
  const conclusion = tooSoon(open, phase);
  if (conclusion) return { kind: "too-soon", conclusion };
  const facts: Facts = { ...open, record: { ...open.record, phase: { kind: "idle" } } };
  return tookPlace(facts, phase)
    ? { kind: "agrees", record: afterSuccess(facts, phase) }
    : { kind: "disagrees", record: afterDisagreement(facts, phase) };
}

/** For an unanswered write, the only proof is that all it set out to mend is mended. */
function tookPlace(facts: Facts, { kind, intent }: OpenWrite): boolean {
  const { task, record, finding } = facts;
  if (intent.kind === "delete" || finding.kind === "absent") {
    return intent.kind === "delete" && finding.kind === "absent";
  }
  if (kind === "verifying") return !keepsOwnerTag(facts, intent);
  if (finding.kind !== "present" || intent.applied === undefined) return false;
  // If the declaration has changed or been dropped since, the comparison was with another body and proves nothing.
  const comparable =
    intent.kind === "create"
      ? owns(task.declaration, record.owner)
      : sameJson(intent.applied.body, finding.subject.desired);
  const left = finding.outstanding.filter(({ path }) => !intent.partial || touches(pathsOf(intent.differences), path));
  return comparable && left.length === 0 && provisioningOf(finding.subject.observed) === "settled";
}

function afterDisagreement(facts: Facts, phase: OpenWrite): WorkingRecord {
  const { task, record, now } = facts;
  const { intent } = phase;
  if (phase.kind === "verifying") {
    if (isUndone(facts, intent)) return record;
    // Azure accepted this create, so the claim on its name outlasts the wait, which a wrong clock can cut short.
    const claimed = intent.kind === "create" ? { ...record, createEndedAt: now } : record;
    return withFailure(task, claimed, intent, ignoredWrite([]), now);
  }
  // A PUT that Azure neither refused nor shows may still land, and no later write can call it back.
  const refused = record.writeBackoff?.failure.status !== undefined && record.writeBackoff.at >= intent.startedAt;
  const stray = (intent.kind === "create" || intent.kind === "update") && !refused;
  const next = stray ? { ...record, strayPut: intent.applied } : record;
  return phase.kind === "sent" && phase.timedOut ? withFailure(task, next, intent, TIMED_OUT, now) : next;
}

/** The events that say that somebody else wrote the resource, or the child that we wrote, after our write began. */
function laterChanges({ task: { declaration }, record }: Facts, { startedAt, call }: Intent): Change[] {
  const written = [declaration.id, `${declaration.id}/${call?.endpoint}`].map(idKey);
  return (record.changes ?? []).filter(({ id, at }) => written.includes(idKey(id)) && at >= startedAt);
}

/**
 * Whether the author of the drift wrote again after our write began. An event by anyone else proves no undoing: it may
 * be the echo of our own write, under a correlation id that we do not know.
 */
function isUndone(facts: Facts, intent: Intent): boolean {
  const authors = new Set(facts.record.drift?.changedBy.map(({ caller }) => caller));
  return laterChanges(facts, intent).some(({ caller }) => authors.has(caller));
}

/** A PUT that applies a declaration is never undone or ignored: what it leaves is learned as Azure's own value. */
function resultsOf(facts: Facts, intent: Intent): Results {
  const { finding } = facts;
  if (isStuck(facts, intent)) return { mended: [], undone: [], ignored: intent.differences };
  const mustShow = intent.purpose === "correct" || isTargeted(intent);
  const shown = finding.kind === "present" ? [...finding.findings.drift, ...finding.findings.overridden] : [];
  // A newly declared value that is still absent may be one that Azure takes and never shows.
  const standing = mustShow ? shown : shown.filter(({ kind }) => kind !== "missing");
  const unmended = intent.differences.filter(({ path }) => touches(pathsOf(standing), path));
  const mended = intent.differences.filter((difference) => !unmended.includes(difference));
  if (!mustShow) return { mended, undone: [], ignored: [] };
  const ignored = isUndone(facts, intent) ? [] : unmended.filter((old) => hasFingerprint(standing, old));
  return { mended, undone: unmended.filter((difference) => !ignored.includes(difference)), ignored };
}

/** Whether one call of several has left all its work outstanding. Unless that is a failure, it is sent again at once. */
function isStuck(facts: Facts, intent: Intent): boolean {
  const { partial, differences } = intent;
  const outstanding = differencesOf(facts.finding);
  const isUnmoved = differences.length > 0 && differences.every((it) => hasFingerprint(outstanding, it));
  return partial === true && isTargeted(intent) && isUnmoved && !isUndone(facts, intent);
}

function pathsOf(differences: readonly Difference[]): string[] {
  return differences.map(({ path }) => path);
}

function afterSuccess(facts: Facts, phase: OpenWrite): WorkingRecord {
  const { intent } = phase;
  const results = resultsOf(facts, intent);
  const steps = [withWriteTold, withCorrectionCounted, withIgnoredFailed];
  let record = steps.reduce((next, step) => step({ ...facts, record: next }, intent, results), facts.record);

  if (intent.kind === "mark") return { ...record, owner: record.owner && { ...record.owner, tagged: true } };
  const goesOn = intent.partial || (isTargeted(intent) && results.ignored.length > 0);
  if (intent.kind === "unmark" || goesOn) return record;
  if (results.ignored.length === 0) record = { ...record, drift: undefined, settledAt: intent.startedAt };
  return intent.kind === "delete" ? afterDelete(record, intent, facts.now) : afterApply({ ...facts, record }, phase);
}

/** Tells history what was mended and what else moved. Status shows the side effects until a later repair. */
function withWriteTold(facts: Facts, intent: Intent, { mended }: Results): WorkingRecord {
  const { task, now } = facts;
  const { kind: write, purpose, call } = intent;
  const found = sideEffectsIn(facts, intent);
  const sideEffects = found.length > 0 ? found : undefined;
  const earlier = facts.record.sideEffects;
  // The calls of one repair follow each other closely, and each must not hide what the one before it did.
  const recent = earlier && now - earlier.at < HOUR ? earlier : undefined;
  const others = recent?.found.filter(({ path }) => !found.some((it) => it.path === path)) ?? [];
  const record = { ...facts.record, sideEffects: sideEffects ? { at: now, found: [...others, ...found] } : recent };

  const { changedBy, since } = record.drift ?? {};
  const written = { write, purpose, differences: mended, changedBy, driftedAt: changedBy?.[0]?.at ?? since };
  if (intent.differences.length === 0 || mended.length > 0) {
    return emit(record, task.declaration, now, { kind: "written", ...written, call, sideEffects });
  }
  return sideEffects ? emit(record, task.declaration, now, { kind: "side-effects", call, sideEffects }) : record;
}

/** Nothing is put down to our write if the author of the drift has written again since. */
function sideEffectsIn(facts: Facts, intent: Intent): SideEffect[] {
  const { finding } = facts;
  if (intent.snapshot === undefined || finding.kind !== "present" || isUndone(facts, intent)) return [];
  return sideEffectsOf(intent.snapshot, finding.subject, intent.differences);
}

/** Counts the write towards a contest with another writer. */
function withCorrectionCounted(
  { task, record, now }: Facts,
  intent: Intent,
  { mended, undone }: Results,
): WorkingRecord {
  const { kind, purpose, partial, differences } = intent;
  const undoes =
    purpose === "correct" ? !partial || isTargeted(intent) : kind === "delete" && isForbidden(task.declaration);
  const counts = undoes && (differences.length === 0 || mended.length + undone.length > 0);
  return counts ? { ...record, corrections: withCorrection(record, [...mended, ...undone], now) } : record;
}

/** A write that Azure ignored has failed. Any other success ends the backoff. */
function withIgnoredFailed({ task, record, finding, now }: Facts, intent: Intent, { ignored }: Results): WorkingRecord {
  // At a path where Azure has never shown the declared value, its own value is learned instead of failing the PUT.
  const isFailure = ({ path }: Difference): boolean =>
    isTargeted(intent) || !(intent.partial || record.learned?.unproven.includes(path));
  const refused = ignored.filter(isFailure);
  if (refused.length === 0) return { ...record, writeBackoff: undefined };
  const failed = withFailure(task, record, { ...intent, differences: refused }, ignoredWrite(refused), now);
  const waiting = differencesOf(finding).filter(({ path }) => intent.partial || touches(pathsOf(ignored), path));
  const fingerprints = waiting.map(({ fingerprint }) => fingerprint);
  return { ...failed, writeBackoff: failed.writeBackoff && { ...failed.writeBackoff, ignored: fingerprints } };
}

function afterDelete(record: WorkingRecord, { purpose }: Intent, now: number): WorkingRecord {
  const forgotten = { applied: undefined, attempted: undefined, superseded: undefined, baseline: undefined };
  return {
    ...record,
    ...forgotten,
    createEndedAt: undefined,
    replacedAt: purpose === "replace" ? now : record.replacedAt,
  };
}

function afterApply(facts: Facts, phase: OpenWrite): WorkingRecord {
  const { task, record, finding, now } = facts;
  const { intent } = phase;
  // Earlier bodies are kept for as long as something that only they declared is still there.
  const earlier = new Map(previousBodies(record).map((body) => [JSON.stringify(body), body]));
  earlier.delete(JSON.stringify(intent.applied?.body));
  const hasLeftovers = finding.kind === "present" && finding.findings.leftover.length > 0;
  const endedAt = phase.kind === "verifying" ? phase.acceptedAt : now;
  return {
    ...record,
    applied: isMatch(task.declaration) ? undefined : intent.applied,
    attempted: undefined,
    superseded: hasLeftovers ? [...earlier.values()].slice(-MAX_SUPERSEDED) : undefined,
    baseline: intent.kind === "retag" ? record.baseline : undefined,
    createEndedAt: intent.kind === "create" ? endedAt : record.createEndedAt,
    learned: phase.kind === "verifying" ? learnFrom(facts, intent) : record.learned,
  };
}

/** Nothing is learned from a write that somebody else's may have followed, or from a write of another declaration. */
function learnFrom(facts: Facts, intent: Intent): LearnedDifferences | undefined {
  const {
    finding,
    record: { learned },
  } = facts;
  const { applied } = intent;
  if (learned === undefined || finding.kind !== "present" || laterChanges(facts, intent).length > 0) return learned;
  if (applied && learned.about !== declarationHash({ ...applied, desired: applied.body })) return learned;
  // The Tags API says nothing of what a PUT would do to the other fields.
  const { drift, overridden } = finding.findings;
  const differences = [...drift, ...overridden].filter(({ path }) => intent.kind !== "retag" || isTagPath(path));
  return afterWrite(learned, { differences, unchecked: [], assumed: 0 });
}
