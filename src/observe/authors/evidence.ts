/** What Resource Graph and the Activity Log say about who caused a deviation. Pure. */
import type { Failed } from "../../arm/cloud.ts";
import { MINUTE } from "../../base/clock.ts";
import type { Change } from "../../state/status.ts";
import type { LoggedWrite } from "./activity-log.ts";
import { canCause, type Deviation } from "./causes.ts";
import { type ChangeRecord, recordedCause } from "./change-records.ts";

/** Azure stamps a write when its operation ends, which can be this long after a GET has shown its effect. */
export const STAMP_LATENESS = MINUTE;

/** Resource Graph shows a change at most this long after it was made. */
const GRAPH_LATENESS = 5 * MINUTE;

/** A deviation that came about between two reads. */
export interface Question extends Deviation {
  after: number;
  foundAt: number;
  /** The correlation ids of Armature's latest writes when it was found. */
  own?: string[];
}

export interface Evidence {
  id: string;
  /** Empty if Resource Graph refused. */
  records: ChangeRecord[];
  /** When Resource Graph was read. Absent if it refused. */
  recordsReadAt?: number;
  /** Absent if it was not needed. Without `isWhole`, older writes may be missing. */
  log?: { kind: "log"; writes: LoggedWrite[]; readAt: number; isWhole: boolean } | Failed;
  /** The correlation ids of Armature's latest writes. */
  own: string[];
}

/** Resource Graph's record of the very change, else the Activity Log's last writer. */
export function authorOf(evidence: Evidence, question: Question): Change | undefined {
  const writes = writesBetween(evidence, question).filter(({ failed }) => !failed);
  const last = writes.at(-1) ?? (question.after > 0 ? stampedLate(evidence, question) : undefined);
  return provenAuthor(evidence, question) ?? (last?.change.caller === undefined ? undefined : last.change);
}

/** The record of a create holds no values, so it explains a difference only once no later change can be yet to show. */
export function provenAuthor(evidence: Evidence, question: Question): Change | undefined {
  const author = recordedAuthor(evidence, question);
  return question.difference && isCreate(evidence, author) && !hasGraphCaughtUp(evidence, question)
    ? undefined
    : author;
}

function isCreate({ records }: Evidence, change: Change | undefined): boolean {
  return records.some((record) => record.change === change && record.type === "create");
}

/** Whether Resource Graph had every change from before the deviation was found. */
export function hasGraphCaughtUp({ recordsReadAt = 0 }: Evidence, { foundAt }: Question): boolean {
  return recordsReadAt >= foundAt + GRAPH_LATENESS;
}

export function recordedAuthor(evidence: Evidence, question: Question): Change | undefined {
  const { after, foundAt } = question;
  const upTo = (end: number): Change | undefined =>
    recordedCause(
      evidence.records.filter(({ change }) => change.at >= after && change.at <= end),
      question,
    );
  const [early, late] = [upTo(foundAt), upTo(foundAt + STAMP_LATENESS)];
  // A create explains any difference, so a change that names the value is preferred, even if it is stamped late.
  const change = early && !(question.difference && isCreate(evidence, early)) ? early : (late ?? early);
  return change?.caller === undefined || isOurs(change, evidence, question) ? undefined : change;
}

/** Other people's logged writes that can have caused the deviation, and that were under way between the two reads. */
export function writesBetween(evidence: Evidence, question: Question): LoggedWrite[] {
  const { id, log } = evidence;
  return (log?.kind === "log" ? log.writes : []).filter(
    ({ change, startedAt }) =>
      change.at >= question.after &&
      startedAt <= question.foundAt &&
      canCause(change, id, question) &&
      !isOurs(change, evidence, question),
  );
}

/** The first write after the read, if only its end is logged: it may have begun before the read. */
export function stampedLate(evidence: Evidence, question: Question): LoggedWrite | undefined {
  const later = { ...question, after: question.foundAt, foundAt: question.foundAt + STAMP_LATENESS };
  const [first] = writesBetween(evidence, later);
  return first && !first.failed && first.startedAt === first.change.at ? first : undefined;
}

export function isOurs({ correlationId }: Change, evidence: Evidence, { own = [] }: Question): boolean {
  return [...evidence.own, ...own].some((id) => id.toLowerCase() === correlationId?.toLowerCase());
}
