/** Applies what Resource Graph and the Activity Log say to the attributions whose lookup is due. Pure. */

import { isTemporary } from "../../../arm/refusals.ts";
import { MINUTE, SECOND } from "../../../base/clock.ts";
import { sameJson } from "../../../base/json.ts";
import { authorOf, type Evidence, hasGraphCaughtUp } from "../../../observe/authors/evidence.ts";
import { acceptedMark, nextExpiry } from "../../../state/acceptances.ts";
import { type Attribution, nextLookUp } from "../../../state/attributions.ts";
import type { Declaration } from "../../../state/documents.ts";
import { type Differing, type Incident, markOf } from "../../../state/incidents.ts";
import type { ResourceRecord } from "../../../state/resource-record.ts";
import { type Change, mergeChanges } from "../../../state/status.ts";
import { earliest, type Result } from "../../reconciler.ts";
import { withWithdrawn } from "../acceptances.ts";
import type { Task } from "../model.ts";
import { emit, type WorkingRecord } from "../record.ts";
import { withoutFinished } from "./attribution.ts";
import { overwritesTrusted, withHiddenWrites } from "./hidden-writes.ts";
import { LOG_COMPLETE_AFTER, trustedWritersOf, verdictFromLog, verdictOn, whyUnconfirmed } from "./trust.ts";

/** Counted from when a deviation was found. Resource Graph is up to 5 minutes late, and the Activity Log up to 20. */
const LOOKUPS = [2 * MINUTE, 6 * MINUTE, 15 * MINUTE, LOG_COMPLETE_AFTER];
/** A person's change that waits for Resource Graph is asked about more often. That is usually under a minute late. */
const AMBIGUOUS_LOOKUPS = [20 * SECOND, MINUTE, 2 * MINUTE, 4 * MINUTE, ...LOOKUPS.slice(1)];
const RETRY = 15 * SECOND;
/** How long the check of an acceptance waits for a log that is briefly unavailable. */
const CHECK_PATIENCE = MINUTE;
const UNREADABLE_RETRY = 5 * MINUTE;

/** Whether the key was requeued for a lookup alone, which needs no read of the resource. */
export function isOnlyLookUp({ declaration, all, cause, manual }: Task, record: WorkingRecord, now: number): boolean {
  const isSettled = record.generation === declaration.generation && record.observedHash !== undefined;
  const isQuiet = cause === "due" && !manual && !record.changes && all.length === 1 && nextExpiry(record) === undefined;
  return isSettled && isQuiet && dueAttributions(record, now).length > 0;
}

/** Whether a lookup has changed what the status or the next action would be. */
export function hasLearned(before: WorkingRecord, after: WorkingRecord): boolean {
  const known = ({ attributions = [] }: WorkingRecord): unknown =>
    attributions.filter(({ ended }) => !ended).map(({ changedBy, verdict, note }) => ({ changedBy, verdict, note }));
  return !sameJson(known(before), known(after));
}

/** Brings the requeue forward to the next lookup. While a write is open, lookups wait for it. */
export function withLookUpRequeue(result: Result, { entries, write }: ResourceRecord, other?: number): Result {
  const at = write ? undefined : earliest(other, ...Object.values(entries).map(nextLookUp));
  if (at === undefined) return result;
  if (result.kind === "waiting") return { ...result, until: Math.min(result.until, at) };
  return { ...result, kind: "recheck", at: result.kind === "recheck" ? Math.min(result.at, at) : at };
}

export function dueAttributions({ attributions = [] }: WorkingRecord, now: number): Attribution[] {
  return attributions.filter(({ lookUpAt = Infinity }) => lookUpAt <= now);
}

/** For a lookup that has not answered in time. Its read goes on, and the next try shares it. */
export function withLookUpPostponed(record: WorkingRecord, due: Attribution[], now: number): WorkingRecord {
  const attributions = record.attributions?.map((it) =>
    due.includes(it) ? { ...it, lookUpAt: now + 2 * SECOND } : it,
  );
  return { ...record, attributions };
}

export function withEvidence(
  declaration: Declaration,
  before: WorkingRecord,
  { due, evidence, now }: { due: Attribution[]; evidence: Evidence; now: number },
): WorkingRecord {
  const trusted = trustedWritersOf(declaration);
  let record = before;
  for (const old of due) {
    const current = record.attributions?.find((it) => it.mark === old.mark && it.foundAt === old.foundAt) ?? old;
    const isCheck = old.verdict === "accepted";
    const doubted = trusted ? withHiddenWrites(current, record.attributions ?? [], evidence, trusted) : current;
    const next = isCheck ? checked(current, evidence, trusted ?? [], now) : answered(doubted, evidence, trusted, now);
    record = { ...record, attributions: record.attributions?.map((it) => (it === current ? next : it)) };
    if (isCheck && next.verdict === "withdrawn") {
      const ended = record.acceptances?.filter((it) => it.trusted && acceptedMark(it) === old.mark) ?? [];
      record = withWithdrawn(declaration, record, ended, { why: `withdrawn: ${next.note}`, at: now });
    }
    const isNews = !isCheck && next.changedBy.length > 0 && !sameJson(callersOf(next), callersOf(old));
    if (isNews) record = withAuthorTold(declaration, record, next, old.changedBy, now);
  }
  return { ...record, attributions: withoutFinished(record.attributions ?? []) };
}

function answered(it: Attribution, evidence: Evidence, trusted: string[] | undefined, now: number): Attribution {
  const author = authorOf(evidence, it);
  const hasNamedEvent = it.changedBy.some(({ source, caller }) => source === undefined && caller !== undefined);
  const isCertain = author?.source === "resource-graph";
  const named = author && (isCertain || !hasNamedEvent) ? { ...it, changedBy: [author] } : it;
  const delays = it.ambiguous && it.verdict === undefined && hasNamedEvent ? AMBIGUOUS_LOOKUPS : LOOKUPS;
  const nextAt = delays.map((delay) => it.foundAt + delay).find((at) => at > now);
  const lookUpAt = isCertain ? undefined : isBrieflyUnavailable(evidence) && nextAt ? now + MINUTE : nextAt;
  if (trusted === undefined || it.ended || it.verdict !== undefined) return { ...named, lookUpAt };

  // Resource Graph gives one of a writer's ids, and `trustedWriters` may hold another. The log has them all.
  const recorded = verdictOn(named, trusted);
  // The record of a list or an object does not show that it left the value that was found, so a later one may follow.
  const isStructured = typeof it.difference?.actual === "object" && it.difference.actual !== null;
  const judge = isStructured && !hasNamedEvent && !hasGraphCaughtUp(evidence, it) ? verdictFromLog : verdictByLoggedIds;
  const verdict = recorded === "trusted" ? recorded : judge(named, evidence, trusted);
  const isShared = verdict === "untrusted" && overwritesTrusted(it, evidence, trusted);
  if (verdict !== undefined) return { ...named, verdict: isShared ? "shared" : verdict, lookUpAt, note: undefined };
  const { log } = evidence;
  const isRead = log?.kind === "log" && log.isWhole;
  const note = isRead ? undefined : whyUnconfirmed(it, evidence, trusted);
  return { ...named, note, lookUpAt: nextAt ?? now + (isRead ? RETRY : UNREADABLE_RETRY) };
}

function verdictByLoggedIds(it: Attribution, evidence: Evidence, trusted: string[]): Attribution["verdict"] {
  const [author] = it.changedBy;
  if (author?.source === "resource-graph") {
    const writes = evidence.log?.kind === "log" ? evidence.log.writes : [];
    const logged = writes.find(({ change }) => change.correlationId && change.correlationId === author.correlationId);
    const identities = [...(author.identities ?? []), ...(logged?.change.identities ?? [])];
    const isUserName = author.caller?.includes("@");
    if (logged || isUserName) return verdictOn({ ...it, changedBy: [{ ...author, identities }] }, trusted);
  }
  return verdictFromLog(it, evidence, trusted);
}

function checked(it: Attribution, evidence: Evidence, trusted: string[], now: number): Attribution {
  const dueAt = it.foundAt + LOG_COMPLETE_AFTER;
  const isEarly = evidence.log?.kind === "log" && evidence.log.readAt < dueAt;
  if (isEarly || (isBrieflyUnavailable(evidence) && now < dueAt + CHECK_PATIENCE)) {
    return { ...it, lookUpAt: now + RETRY };
  }
  const note = whyUnconfirmed(it, evidence, trusted);
  if (note === undefined) return { ...it, lookUpAt: undefined };
  // The event may have been forged, so only what Azure has recorded still names an author.
  const author = authorOf(evidence, it);
  const changedBy = author ? [author] : evidence.log?.kind === "log" ? [] : it.changedBy;
  return { ...it, verdict: "withdrawn", note, changedBy, lookUpAt: undefined };
}

function isBrieflyUnavailable({ log }: Evidence): boolean {
  return log?.kind === "failed" && isTemporary(log.failure);
}

function callersOf({ changedBy }: Attribution): unknown[] {
  return changedBy.map(({ caller, source }) => [caller, source]);
}

/** Tells history of an author that was looked up. The next read tells the incident, unless the deviation has ended. */
function withAuthorTold(
  declaration: Declaration,
  record: WorkingRecord,
  it: Attribution,
  suspects: readonly Change[],
  now: number,
): WorkingRecord {
  const { changedBy, difference, mark, foundAt } = it;
  const state = difference ? "drifted" : mark === "absent" ? "missing" : "unwanted";
  const differences = difference ? [{ ...difference, changedBy }] : [];
  const told = emit(record, declaration, foundAt, { kind: "drift-attributed", state, differences, changedBy });
  if (!it.ended) return told;
  const withName = (part: Differing): Differing => ({
    differences: part.differences.map((other) => (markOf(other) === mark ? { ...other, changedBy } : other)),
    // The log's last writer, and the events that were suspected, give way once the author is known.
    changedBy: mergeChanges(
      part.changedBy.filter(
        (change) => change.source !== "activity-log" && !suspects.some((other) => sameJson(other, change)),
      ),
      [...part.differences.flatMap((other) => (markOf(other) === mark ? [] : (other.changedBy ?? []))), ...changedBy],
    ),
  });
  const named = (incident: Incident): Incident => ({
    ...incident,
    ...(incident.closedAt === undefined
      ? { earlier: withName(incident.earlier ?? { differences: [], changedBy: [] }) }
      : withName(incident)),
    version: incident.version + 1,
  });
  const open = record.incident;
  const known = it.incident ?? open?.incident;
  if (known === undefined) return told;
  const incident = named(known);
  const attributions = told.attributions?.map((other) =>
    other.incident?.incident === incident.incident ? { ...other, incident } : other,
  );
  const next = { ...told, attributions, incident: open && !it.incident ? { ...open, incident } : open };
  return emit(next, declaration, now, { kind: "incident", change: { incident } });
}
