/**
 * An event does not say what its write changed, so a person's event can take the blame for a trusted write whose own
 * event is late or lost. Resource Graph and the Activity Log may show that write. Pure.
 */
import { MINUTE } from "../../../base/clock.ts";
import { changesPath } from "../../../observe/authors/change-records.ts";
import { isTrusted } from "../../../observe/authors/claims.ts";
import { type Evidence, isOurs, recordedAuthor, writesBetween } from "../../../observe/authors/evidence.ts";
import type { Attribution } from "../../../state/attributions.ts";
import { type Change, mergeChanges } from "../../../state/status.ts";

/** Allows for a lagging read by a worker whose clock is a minute ahead. */
const MOST_READ_LAG = 2 * MINUTE;

/** The write that left the value can be stamped outside the two reads: the first may have lagged, or our clock be slow. */
export function authorDespiteLag(it: Attribution, evidence: Evidence): Change | undefined {
  return recordedAuthor(evidence, { ...it, after: it.after - MOST_READ_LAG });
}

/** Whether nothing but an event says that the deviation may be undone. */
export function restsOnEvents({ verdict, ended, changedBy }: Attribution): boolean {
  return verdict === "untrusted" && !ended && areEvents(changedBy);
}

function areEvents(changes: readonly Change[]): boolean {
  return changes.length > 0 && changes.every(({ source }) => !source);
}

/** Whether Resource Graph shows that a trusted writer changed the same path between the two reads. */
export function overwritesTrusted(it: Attribution, evidence: Evidence, trusted: readonly string[]): boolean {
  return evidence.records.some((record) => {
    const { change } = record;
    const isBetween = change.at > it.after && change.at <= it.foundAt && !isOurs(change, evidence, it);
    return (
      isBetween &&
      isTrusted(change, trusted) &&
      it.difference !== undefined &&
      changesPath(record, it, evidence.records)
    );
  });
}

/** Leaves the deviation to a person if a trusted write may be behind it. The writes behind `all` are accounted for. */
export function withHiddenWrites(
  it: Attribution,
  all: readonly Attribution[],
  evidence: Evidence,
  trusted: readonly string[],
): Attribution {
  const isUnconfirmed = it.ambiguous && it.verdict === undefined && !it.ended && areEvents(it.changedBy);
  if (!restsOnEvents(it) && !isUnconfirmed) return it;
  // A write that is no later than the previous read was judged by that read.
  const question = { ...it, after: it.after + 1 };
  const seen = all.filter(({ foundAt }) => foundAt < it.foundAt).flatMap(({ changedBy }) => changedBy);
  const isSuspect = (change: Change): boolean => isTrusted(change, trusted) && !seen.some(isSameWrite(change));
  const logged = writesBetween(evidence, question)
    .map(({ change }) => change)
    .filter(isSuspect);
  const author = authorDespiteLag(it, evidence);
  const records = evidence.records.filter(({ change }) => {
    const isBetween = change.at >= question.after && change.at <= it.foundAt && !isOurs(change, evidence, question);
    return ((isBetween || change === author) && isSuspect(change)) || logged.some(isSameWrite(change));
  });
  const recorded = records.map(({ change }) => change);
  const unrecorded = logged.filter((change) => !recorded.some(isSameWrite(change)));
  if (recorded.length + unrecorded.length === 0) return it;

  // Only Resource Graph can clear a trusted write, by showing that it changed other paths and that another changed this one.
  const isCleared =
    author && unrecorded.length === 0 && !records.some((record) => changesPath(record, it, evidence.records));
  if (isCleared && !recorded.includes(author)) return it;
  const candidates = unrecorded.map((change): Change => ({ ...change, candidate: true }));
  const changedBy = author ? [author] : mergeChanges(it.changedBy, [...recorded, ...candidates]);
  return { ...it, verdict: "shared", changedBy };
}

export function isSameWrite({ correlationId }: Change): (other: Change) => boolean {
  return (other) => correlationId !== undefined && other.correlationId?.toLowerCase() === correlationId.toLowerCase();
}
