/** Gives each deviation its authors from Event Grid's events, and notes when to look up the rest. Pure. */
import { SECOND } from "../../../base/clock.ts";
import { touches } from "../../../diff/learn.ts";
import { canCause, type Deviation } from "../../../observe/authors/causes.ts";
import { STAMP_LATENESS } from "../../../observe/authors/evidence.ts";
import { acceptedMark } from "../../../state/acceptances.ts";
import { type Attribution, attributionOf } from "../../../state/attributions.ts";
import { markOf } from "../../../state/incidents.ts";
import { type Change, mergeChanges } from "../../../state/status.ts";
import { acceptedIn } from "../kept.ts";
import type { Facts } from "../model.ts";
import type { Intent, WorkingRecord } from "../record.ts";
import { digestOfUncompared, isAmbiguous, type Movement } from "./ambiguity.ts";
import { restsOnEvents, withHiddenWrites } from "./hidden-writes.ts";
import { trustedWritersOf, verdictOn } from "./trust.ts";

/** Long enough for the first message to have gone, and short enough for `armature sync` to stay for it. */
const FIRST_LOOKUP = SECOND;
/** How long a GET can go on showing the values from before a write. */
const READ_LAG = 10 * SECOND;
const MAX_ENDED = 20;

/** `readAt` is when the GET was sent. */
export function attribute(facts: Facts, deviations: readonly Deviation[], readAt: number): WorkingRecord {
  const { task, record, finding } = facts;
  const trusted = trustedWritersOf(task.declaration);
  if (finding.kind === "unreadable") return record;

  const known = record.attributions ?? fromEarlierRelease(facts, deviations);
  const shown = shownMarks(facts, deviations);
  // A path whose reference cannot be resolved is not compared, which is no proof that its deviation has gone.
  const isGone = (it: Attribution): boolean => !it.ended && !shown.includes(it.mark) && !finding.desired.problem;
  const gone = known.filter(isGone);
  const fresh = deviations.filter(({ mark }, index) => {
    const isFirst = deviations.findIndex((it) => it.mark === mark) === index;
    return isFirst && !attributionOf({ attributions: known }, mark);
  });
  const uncompared = trusted && digestOfUncompared(facts, deviations);
  const elsewhere = uncompared !== undefined && uncompared !== record.uncompared;
  const hasMoved = gone.length + fresh.length > 0 || (elsewhere && record.uncompared !== undefined);
  const added = fresh.map((deviation) => begin(facts, deviation, { fresh, gone, elsewhere }));
  const spent = added.flatMap(({ changedBy }) => changedBy);
  const late = (record.changes ?? []).filter((change) => !spent.includes(change));

  const updated = known.map((it): Attribution => {
    if (it.ended || gone.includes(it)) return asEnded(it);
    return withLateEvents(facts, hasMoved ? { ...it, overtaken: true } : it, late, hasMoved);
  });
  const attributions = withoutFinished(
    [...updated, ...added].map((it, _, all) =>
      task.evidence && trusted ? withHiddenWrites(it, all, task.evidence, trusted) : it,
    ),
  );
  // Only `trustedWriters` is worth a write to the store for each read.
  const isAccountedFor = driftMarks(facts).every((mark) => attributionOf({ attributions }, mark));
  const notesRead = (hasMoved || trusted !== undefined) && isAccountedFor && !finding.desired.problem;
  return { ...record, attributions, ...(notesRead && { readAt, uncompared }) };
}

function driftMarks({ finding }: Facts): string[] {
  return finding.kind === "present" ? (finding.kept ?? []).map(markOf) : [];
}

/** Accepted differences, and those that a changed declaration is about to write, keep their attributions too. */
function shownMarks(facts: Facts, deviations: readonly Deviation[]): string[] {
  const { finding } = facts;
  const present = finding.kind === "present" ? [...finding.outstanding, ...finding.findings.overridden] : [];
  return [
    ...deviations.map(({ mark }) => mark),
    ...acceptedIn(facts).map(acceptedMark),
    ...present.map(markOf),
    ...driftMarks(facts),
  ];
}

function begin(facts: Facts, deviation: Deviation, movement: Movement): Attribution {
  const { task, record, now } = facts;
  const { id } = task.declaration;
  const trusted = trustedWritersOf(task.declaration);
  const { readAt = 0, settledAt = 0, createEndedAt = 0, applied } = record;
  // `armature accept` moves `settledAt` without a read, so it cannot rule a trusted write out.
  const after = Math.min(trusted ? readAt : Math.max(readAt, settledAt, createEndedAt), now);
  const since = trusted ? after : Math.max(readAt, settledAt);
  const causes = (record.changes ?? []).filter((it) => isSince(it, since, trusted) && canCause(it, id, deviation));
  const begun: Attribution = { ...deviation, after, foundAt: now, changedBy: causes, own: record.correlationIds };
  const lookUpAt = isExplained(causes) ? undefined : now + FIRST_LOOKUP;
  if (trusted === undefined) return { ...begun, lookUpAt };

  const path = deviation.difference?.path;
  const replaced = movement.gone.filter((it) => path && it.difference && touches([it.difference.path], path));
  // A read that showed the effect of a write did not lag behind that write.
  const seen = (record.attributions ?? []).map(({ foundAt }) => foundAt);
  const suspectFrom = Math.min(
    Math.max(after - READ_LAG, Math.min(after, Math.max(settledAt, applied?.at ?? 0, ...seen))),
    ...replaced.flatMap((it) => (it.verdict === undefined ? (it.suspectFrom ?? it.after) : [])),
  );
  const replacesTrusted = replaced.some(({ verdict }) => verdict && verdict !== "untrusted") || undefined;
  const ambiguous = isAmbiguous(facts, deviation, movement, causes) || undefined;
  const judged = { ...begun, lookUpAt, suspectFrom, replacesTrusted, ambiguous };
  return withRecheck({ ...judged, verdict: verdictOn(judged, trusted) }, now);
}

/** While a correction waits, as under a hold, Azure's records may come to show a trusted write behind the deviation. */
function withRecheck(it: Attribution, now: number): Attribution {
  return restsOnEvents(it) || it.verdict === undefined ? { ...it, lookUpAt: it.lookUpAt ?? now + FIRST_LOOKUP } : it;
}

function asEnded(it: Attribution): Attribution {
  const isSettled = restsOnEvents(it) && isExplained(it.changedBy);
  return { ...it, ended: true, lookUpAt: isSettled ? undefined : it.lookUpAt };
}

/** Events do not say what they changed, so of several writers any one may be the author. */
function isExplained(changedBy: readonly Change[]): boolean {
  const [caller, ...others] = new Set(changedBy.map((it) => it.caller));
  return caller !== undefined && others.length === 0;
}

/**
 * Some events are stamped only to the second, so the time is rounded down. Under `trustedWriters` that is done for those
 * events alone, or a person's event from just before a read would take the blame for a trusted write after it.
 */
function isSince({ at }: Change, time: number, trusted: readonly string[] | undefined): boolean {
  return at >= (trusted && at % SECOND !== 0 ? time : Math.floor(time / SECOND) * SECOND);
}

/** A resync can find a deviation before its event arrives. */
function withLateEvents({ task, now }: Facts, it: Attribution, late: Change[], hasMoved: boolean): Attribution {
  const trusted = trustedWritersOf(task.declaration);
  const fromEvents = it.changedBy.filter(({ source }) => source === undefined);
  const isOpen = it.verdict === undefined || it.verdict === "untrusted";
  const takesMore = fromEvents.length === 0 || (trusted !== undefined && !hasMoved);
  const end = it.foundAt + (it.overtaken || it.changedBy.length > 0 ? 0 : STAMP_LATENESS);
  const isAfter = (change: Change): boolean =>
    fromEvents.length === 0 ? isSince(change, it.after, trusted) : change.at >= it.after;
  const causes = late.filter(
    (change) => isAfter(change) && change.at <= end && canCause(change, task.declaration.id, it),
  );
  if (!isOpen) return it;
  const explained = takesMore && causes.length > 0 ? { ...it, changedBy: mergeChanges(fromEvents, causes) } : it;
  const lookUpAt = explained !== it && isExplained(explained.changedBy) ? undefined : it.lookUpAt;
  if (trusted === undefined) return { ...explained, lookUpAt };
  // An author that was looked up is judged in `inquiry.ts`, which has the rest of the evidence.
  const isFromEvents = explained.changedBy.every(({ source }) => source === undefined);
  const verdict = (isFromEvents ? verdictOn(explained, trusted) : undefined) ?? it.verdict;
  const judged = {
    ...explained,
    verdict,
    lookUpAt: verdict === undefined ? (lookUpAt ?? now + FIRST_LOOKUP) : lookUpAt,
  };
  return explained === it ? judged : withRecheck(judged, now);
}

/** Release 0.1.0 kept authors for the resource as a whole. */
function fromEarlierRelease(
  { record: { drift, settledAt = 0 }, now }: Facts,
  found: readonly Deviation[],
): Attribution[] {
  if (drift === undefined) return [];
  const { since: foundAt, changedBy, marks } = drift;
  const lookUpAt = isExplained(changedBy) ? undefined : now + FIRST_LOOKUP;
  return marks.map((mark) => {
    const difference = found.find((it) => it.mark === mark)?.difference;
    return { mark, difference, after: settledAt, foundAt, changedBy, lookUpAt };
  });
}

/** An ended deviation is kept only for as long as its author is sought. */
export function withoutFinished(all: readonly Attribution[]): Attribution[] | undefined {
  const sought = all.filter((it) => it.ended && it.lookUpAt !== undefined && it.verdict !== "accepted");
  const kept = all.filter((it) => !it.ended || sought.slice(-MAX_ENDED).includes(it));
  return kept.length > 0 ? kept : undefined;
}

/** A deviation that is there again after a write has mended it is somebody's new change. */
export function withMended(record: WorkingRecord, { differences, kind }: Intent): WorkingRecord {
  if (record.drift !== undefined || record.attributions === undefined) return record;
  const marks = [
    ...differences.map(markOf),
    ...(kind === "create" ? ["absent"] : kind === "delete" ? ["present"] : []),
  ];
  const all = record.attributions.map((it): Attribution => (marks.includes(it.mark) ? asEnded(it) : it));
  return { ...record, attributions: withoutFinished(all) };
}
