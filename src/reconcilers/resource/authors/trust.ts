/**
 * `trustedWriters`: what only they changed is accepted, and never undone. Events can be late, lost or forged, so
 * whatever is in doubt is neither corrected nor accepted for good. Pure.
 */

import { isoTime, MINUTE } from "../../../base/clock.ts";
import { groupBy } from "../../../base/group-by.ts";
import { isTrusted } from "../../../observe/authors/claims.ts";
import { type Evidence, stampedLate, writesBetween } from "../../../observe/authors/evidence.ts";
import { acceptedMark } from "../../../state/acceptances.ts";
import { type Attribution, attributionOf, type Verdict } from "../../../state/attributions.ts";
import { isForbidden } from "../../../state/declarations.ts";
import type { Declaration } from "../../../state/documents.ts";
import { markOf } from "../../../state/incidents.ts";
import type { Change, Condition } from "../../../state/status.ts";
import { withAccepted, withWithdrawn } from "../acceptances.ts";
import type { Facts, Task } from "../model.ts";
import type { WorkingRecord } from "../record.ts";
import { authorDespiteLag, isSameWrite } from "./hidden-writes.ts";

/** The Activity Log is up to 20 minutes late, so after this long it shows every write. */
export const LOG_COMPLETE_AFTER = 30 * MINUTE;

const REASON = "a trusted writer's change";

export function trustedWritersOf({ policy }: Declaration): string[] | undefined {
  return policy.trustedWriters?.length ? policy.trustedWriters : undefined;
}

/** By the authors known so far. The log's last writer proves nothing, because the true author may be yet to show. */
export function verdictOn(it: Attribution, trusted: readonly string[]): Verdict | undefined {
  const authors = it.changedBy.filter(({ source }) => source !== "activity-log");
  if (!authors.some(({ identities }) => identities)) return undefined;
  if (authors.some((change) => isTrusted(change, trusted))) {
    return authors.every((change) => isTrusted(change, trusted)) ? "trusted" : "shared";
  }
  if (authors.some(({ identities }) => identities === undefined)) return undefined;
  if (it.ambiguous && authors.some(({ source }) => source === undefined)) return undefined;
  return it.replacesTrusted ? "shared" : "untrusted";
}

/** For a deviation that nothing else explains. Only a log that has caught up can show that no trusted writer wrote. */
export function verdictFromLog(it: Attribution, evidence: Evidence, trusted: readonly string[]): Verdict | undefined {
  // An event's write may be yet to show in the log.
  const hasOtherAuthor = it.changedBy.some((change) => !change.source && change.identities);
  if (!hasOtherAuthor && whyUnconfirmed(it, evidence, trusted) === undefined) return "trusted";
  const { log } = evidence;
  if (log?.kind !== "log" || !log.isWhole || log.readAt < it.foundAt + LOG_COMPLETE_AFTER) return undefined;
  const hidden = hiddenAuthor(it, evidence);
  if (hidden && isTrustedWrite(hidden, evidence, trusted)) return "shared";
  const late = stampedLate(evidence, it);
  const suspects = [...writesBetween(evidence, { ...it, after: it.suspectFrom ?? it.after }), ...(late ? [late] : [])];
  return it.replacesTrusted || suspects.some(({ change }) => isTrusted(change, trusted)) ? "shared" : "untrusted";
}

/** Undefined if the log shows a trusted write between the two reads, and nobody else's. */
export function whyUnconfirmed(it: Attribution, evidence: Evidence, trusted: readonly string[]): string | undefined {
  const { log } = evidence;
  if (log?.kind !== "log") return `the Activity Log cannot be read${log ? ` (${log.failure.code})` : ""}`;
  if (!log.isWhole) return "the Activity Log is too long to read";
  const between = writesBetween(evidence, it);
  const others = between.map(({ change }) => change).filter((change) => !isTrusted(change, trusted));
  if (others.length > 0) return `the Activity Log shows a write by ${namesOf(others)}`;
  // A person's write that is stamped outside the two reads would pass for part of the trusted one.
  const author = hiddenAuthor(it, evidence);
  if (author && !isTrustedWrite(author, evidence, trusted)) {
    return `Resource Graph shows that ${namesOf([author])} made the change`;
  }
  const write = between.find(({ failed }) => !failed) ?? stampedLate(evidence, it);
  return write && isTrusted(write.change, trusted) ? undefined : "the Activity Log shows no trusted write";
}

/** The change that Resource Graph gives as the cause, if it is not stamped between the two reads. */
function hiddenAuthor(it: Attribution, evidence: Evidence): Change | undefined {
  const author = authorDespiteLag(it, evidence);
  return author && (author.at < it.after || author.at > it.foundAt) ? author : undefined;
}

/** Resource Graph gives one of a writer's ids, and `trustedWriters` may hold another. The log has them all. */
function isTrustedWrite(recorded: Change, { log }: Evidence, trusted: readonly string[]): boolean {
  const logged = log?.kind === "log" ? log.writes.map(({ change }) => change) : [];
  return [recorded, ...logged.filter(isSameWrite(recorded))].some((change) => isTrusted(change, trusted));
}

function namesOf(changes: readonly Change[]): string {
  return [...new Set(changes.map(({ caller }) => caller ?? "an unknown writer"))].join(", ");
}

/** Accepts what trusted writers changed, and ends such an acceptance once its value has gone. */
export function withTrustedAccepted({ task: { declaration }, record: before, now }: Facts): WorkingRecord {
  const trusted = trustedWritersOf(declaration);
  // Left standing, it would excuse the same value whoever set it next.
  const stale = before.acceptances?.filter((it) => it.trusted && !attributionOf(before, acceptedMark(it))) ?? [];
  let record = withWithdrawn(declaration, before, stale, { why: "the value has changed again", at: now });
  for (const it of before.attributions ?? []) {
    // A pool replaces its deleted members, whoever deleted them.
    if (!trusted || it.verdict !== "trusted" || it.ended || isDeletedMember(declaration, it.mark)) continue;
    // An unwanted resource is accepted whole, and not by the fields that describe it.
    if (it.difference && isForbidden(declaration)) continue;
    // A person's acceptance needs no check.
    if (record.acceptances?.some((other) => acceptedMark(other) === it.mark)) continue;
    const state = it.difference ? "drifted" : it.mark === "absent" ? "missing" : "unwanted";
    const terms = { by: namesOf(it.changedBy), at: now, reason: REASON, trusted: true as const };
    const accepted = withAccepted(declaration, record, [{ state, difference: it.difference }], terms);
    const checked: Attribution = { ...it, verdict: "accepted", lookUpAt: it.foundAt + LOG_COMPLETE_AFTER };
    record = { ...accepted, attributions: accepted.attributions?.map((other) => (other === it ? checked : other)) };
  }
  return record;
}

function isDeletedMember({ origin }: Declaration, mark: string): boolean {
  return origin.kind === "pool" && mark === "absent";
}

/** Whether `trustedWriters` lets a deviation be undone. `reconcile --correct` decides for those that status has shown. */
export function mayUndo({ declaration, manual }: Task, record: WorkingRecord, mark: string): boolean {
  if (trustedWritersOf(declaration) === undefined || isDeletedMember(declaration, mark)) return true;
  const { state, differences } = record.status;
  const shown = [...differences.map(markOf), { missing: "absent", unwanted: "present" }[state as string]];
  return attributionOf(record, mark)?.verdict === "untrusted" || (manual?.correct === true && shown.includes(mark));
}

/** `found`, with why `trustedWriters` leaves some of the drift alone. Undefined if it leaves none. */
export function leftByTrust({ task, record }: Facts, found: Condition): Condition | undefined {
  const marks = record.drift?.marks.filter((mark) => !mayUndo(task, record, mark)) ?? [];
  const left = marks.flatMap((mark) => attributionOf(record, mark) ?? []);
  if (left.length === 0) return undefined;
  const clauses = [...groupBy(left, whyLeft)].map(([why, alike]) => {
    const paths = new Set(alike.map(({ difference }) => difference?.path ?? "it"));
    return `${paths.size > 1 ? "each of " : ""}${[...paths].join(", ")} ${why}`;
  });
  const awaits = left.some(({ verdict }) => verdict === undefined) && !task.dryRun;
  const message = task.dryRun ? found.message : [found.message, ...clauses].join("; ");
  return { ...found, reason: awaits ? "AwaitingAuthor" : found.reason, message };
}

function whyLeft({ verdict, foundAt, note, ambiguous, changedBy }: Attribution): string {
  if (verdict === undefined) {
    const limit = `, or until the Activity Log shows no trusted write, at ${isoTime(foundAt + LOG_COMPLETE_AFTER)}`;
    const author = ambiguous && changedBy.length > 0 ? "confirmed (more than one thing has changed)" : "known";
    return `is left until its author is ${author}${note ? `: ${note}` : limit}`;
  }
  if (verdict === "shared") return "is left to a person, because a trusted writer may have had a part in it";
  return `is left to a person, because its acceptance was withdrawn${note ? `: ${note}` : ""}`;
}
