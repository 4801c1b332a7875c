/** Opens an incident when a resource drifts, and closes it, saying how, when a read shows that the drift has gone. Pure. */

import { governsAccess } from "../../catalog/access.ts";
import { touches } from "../../diff/learn.ts";
import type { Difference } from "../../diff/model.ts";
import { shortHash } from "../../observe/assessment.ts";
import { parsePath } from "../../spec/path.ts";
import { acceptanceOfWhole, acceptedMark } from "../../state/acceptances.ts";
import { isFromAdditions } from "../../state/additions.ts";
import { type Attribution, withAuthors } from "../../state/attributions.ts";
import { enforces, entryIn, isMatch, isWanted } from "../../state/declarations.ts";
import type { Declaration } from "../../state/documents.ts";
import { type IncidentResponse, markOf, type OpenIncident, opensIncident } from "../../state/incidents.ts";
import { declarerOf } from "../../state/keys.ts";
import type { RecordEvent } from "../../state/record-events.ts";
import type { ResourceRecord } from "../../state/resource-record.ts";
import { type Condition, mergeChanges } from "../../state/status.ts";
import { type Closing, close, type Followed, standingIn, whileWrong, withOnly } from "../incident-steps.ts";
import { hasOnlyAdditions } from "./additions.ts";
import { mayUndo } from "./authors/trust.ts";
import { deviationsOf, driftStateOf } from "./drift.ts";
import { isLeftFailed } from "./finding.ts";
import { acceptedIn, isCorrectable, pathOf } from "./kept.ts";
import type { Conclusion, Facts, Finding, Outcome, Task, WriteAction } from "./model.ts";
import { emit, type WorkingRecord } from "./record.ts";

/** Runs before a write, so that the incident is saved with the intent: the next read may show no trace of it. */
export function withIncidentBeforeWrite(facts: Facts, { unwritten }: WriteAction): WorkingRecord {
  return closeIfUndeclared(facts.task, facts.record, facts.now) ?? follow(facts, unwritten, { kind: "correcting" });
}

/** Runs when a reconcile ends. Without a finding nothing is known of the resource, so only its declaration counts. */
export function withIncident({ task, record, ending, finding }: Outcome, now: number): WorkingRecord {
  const { declaration } = task;
  const { incident } = record;
  const undeclared = closeIfUndeclared(task, record, now);
  if (undeclared) return undeclared;
  if (finding === undefined || ending.kind === "deferred") return record;
  const facts = { task, record, finding, now };
  if (ending.kind !== "forget") return follow(facts, ending.condition, responseTo(facts, ending));
  return incident ? closeIncident(declaration, record, closingOf(facts, incident), now) : record;
}

export function closeIncident(from: Declaration, record: WorkingRecord, closing: Closing, now: number): WorkingRecord {
  if (record.incident === undefined) return record;
  const closed = close(record.incident, closing, now);
  // An author that is found later is added to the closed incident.
  const incident = closed.changes.at(-1)?.incident;
  const attributions = record.attributions?.map((it): Attribution => (it.ended ? { incident, ...it } : it));
  return withFollowed(from, { ...record, attributions }, closed, now);
}

/** Takes accepted differences out of the drift and its incident, which stays open for the rest. */
export function withoutDifferences(
  from: Declaration,
  record: WorkingRecord,
  marks: string[],
  now: number,
): WorkingRecord {
  const { incident: open, drift } = record;
  const differences = open ? standingIn(open).filter((it) => !marks.includes(markOf(it))) : [];
  if (open === undefined || drift === undefined || differences.length === 0) return record;
  const changedBy = mergeChanges(
    [],
    differences.flatMap((it) => it.changedBy ?? []),
  );
  const left = { ...drift, marks: drift.marks.filter((mark) => !marks.includes(mark)), changedBy };
  return withFollowed(from, { ...record, drift: left }, withOnly(open, { differences, changedBy }), now);
}

function withFollowed(from: Declaration, record: WorkingRecord, followed: Followed, now: number): WorkingRecord {
  return followed.changes.reduce<WorkingRecord>((next, change) => emit(next, from, now, { kind: "incident", change }), {
    ...record,
    incident: followed.open,
  });
}

function closeIfUndeclared({ declaration, role }: Task, record: WorkingRecord, now: number): WorkingRecord | undefined {
  if (!declaration.dropped && role.kind !== "lapsed" && role.kind !== "yields") return undefined;
  const reason = role.kind === "yields" ? `set ${role.to} declares it` : whyUndeclared(declaration);
  return closeIncident(declaration, record, { how: "redeclared", reason }, now);
}

/** The events that close the incidents of entries whose declarations are gone, as a frozen worker can leave behind. */
export function closingsOfUndeclared(stored: ResourceRecord, kept: ResourceRecord, now: number): RecordEvent[] {
  return Object.entries(stored.entries).flatMap(([declarer, { incident }]) => {
    if (incident === undefined || entryIn(kept, declarer)) return [];
    const { set, id, severity } = incident.incident;
    const { changes } = close(incident, { how: "redeclared", reason: "it is no longer declared" }, now);
    return changes.map((change) => ({ kind: "incident", change, set, id, severity, revision: 0, at: now }));
  });
}

function whyUndeclared(declaration: Declaration): string {
  if (isFromAdditions(declaration)) return "a set declares it, or its set has stopped reporting it";
  if (isMatch(declaration)) return "the rule that matched it has gone, or a set declares it";
  return declaration.dropped?.withSet ? "its set was deleted" : "it has left the set";
}

function follow(facts: Facts, status: Condition, response: IncidentResponse): WorkingRecord {
  const { task, record, finding, now } = facts;
  const { declaration } = task;
  const { incident: open, drift } = record;
  const { id, set, type, policy } = declaration;
  const standing = opensIncident(declaration, drift) ? deviationsOf(facts) : [];
  if (standing.length === 0 && (open === undefined || !isUnresolved(facts, open))) {
    return open ? closeIncident(declaration, record, closingOf(facts, open), now) : record;
  }
  const isFresh = standing.length > 0 || open === undefined;
  const sighting = {
    subject: `${id}#${declarerOf(declaration)}`,
    id,
    set,
    severity: policy.severity,
    state: isFresh ? driftStateOf(facts) : open.incident.state,
    openedAt: drift?.since ?? now,
    differences: isFresh
      ? withAuthors(
          record,
          standing.flatMap(({ difference }) => difference ?? []),
        )
      : standingIn(open),
    changedBy: isFresh ? (drift?.changedBy ?? []) : open.incident.changedBy,
    status,
    response,
    declared: isFresh ? hashOfDeclared(declaration, finding) : open.declared,
    isSensitive: ({ path }: Difference) => governsAccess(type, parsePath(path) ?? []),
  };
  return withFollowed(declaration, record, whileWrong(open, sighting, now), now);
}

/** What was wrong is still wrong or cannot be seen, though it does not count as drift: a new declaration awaits its write, say. */
function isUnresolved({ task, record, finding }: Facts, open: OpenIncident): boolean {
  if (finding.kind === "absent") return isWanted(task.declaration) && !acceptanceOfWhole(record, "missing");
  if (finding.kind === "unreadable") return open.incident.state !== "missing";
  // A repair that left the resource failed has mended nothing, though no value may differ.
  if (finding.match.kind === "unsure" || isLeftFailed(record, finding)) return true;
  const { outstanding, findings, kept = [], desired } = finding;
  const differing = [...outstanding, ...kept, ...findings.overridden].map(({ path }) => path);
  // A reference that cannot be resolved leaves its path unchecked, which is no proof that the drift has gone.
  const unsettled = desired.problem ? [...differing, ...findings.unchecked] : differing;
  return standingIn(open).some(({ path }) => touches(unsettled, path));
}

function hashOfDeclared(declaration: Declaration, { desired }: Finding): string {
  const { apiVersion, ignore, sharedLists, policy, origin } = declaration;
  const selector = origin.kind === "selector" ? origin.selector : undefined;
  return shortHash([apiVersion, desired.body, ignore, sharedLists, policy.complianceType, selector]);
}

function closingOf(facts: Facts, open: OpenIncident): Closing {
  const { task, record, finding } = facts;
  if (isOurDoing(record, open)) return { how: "corrected" };
  const accepted = acceptedIn(facts).find((it) => !it.difference || open.marks.includes(acceptedMark(it)));
  if (accepted) return { how: "accepted", reason: accepted.reason, closedBy: accepted.by };
  const stillMissing = open.incident.state === "missing" && finding.kind === "absent";
  const isRedeclared = open.declared !== hashOfDeclared(task.declaration, finding);
  if (isRedeclared && (open.incident.state !== "missing" || stillMissing)) return { how: "redeclared" };
  const later = (record.changes ?? []).filter(({ at }) => at > open.incident.openedAt);
  const [caller, other] = new Set(later.map((change) => change.caller));
  return { how: "reverted", closedBy: other === undefined ? caller : undefined };
}

/** Whether a write of ours, for any declaration of the resource, undid the very values that the incident is about. */
function isOurDoing({ events, otherWrite }: WorkingRecord, open: OpenIncident): boolean {
  const written = events.flatMap((it) => (it.kind === "written" && it.at >= open.incident.openedAt ? [it] : []));
  const writes = [...written, ...(otherWrite ? [{ ...otherWrite, write: otherWrite.kind }] : [])];
  return writes.some(
    ({ write, purpose, differences }) =>
      write === "create" ||
      purpose === "correct" ||
      purpose === "prune" ||
      differences.some((difference) => open.marks.includes(markOf(difference))),
  );
}

function responseTo(facts: Facts, ending: Extract<Conclusion, { condition: Condition }>): IncidentResponse {
  const { task, finding } = facts;
  const { state, reason, message } = ending.condition;
  if (state === "held") return { kind: "held", why: message };
  if (state === "stalled" || reason === "Contested") return { kind: "stalled", why: message };
  if (ending.kind === "settled") {
    if (isFromAdditions(task.declaration) || hasOnlyAdditions(finding)) {
      return { kind: "reporting", why: "additions are only reported", correctable: false };
    }
    const correctable = task.role.kind === "acts" && state !== "unwanted" && isUndoable(facts, ending.condition);
    return { kind: "reporting", why: whyLeft(task, ending.condition), correctable };
  }
  return { kind: "correcting", at: reason === "Grace" ? ending.until : undefined };
}

/** `--correct` overrides `correctDrift.enabled` and `trustedWriters`. What `only` or `onDeleted` leaves alone stays. */
function isUndoable({ task, record, finding }: Facts, { reason }: Condition): boolean {
  if (finding.kind !== "present") return reason === "Deleted";
  const { outstanding, kept = [], added = [] } = finding;
  const isLeftByTrust = (it: Difference): boolean =>
    !added.includes(it) && isCorrectable(task.declaration, pathOf(it)) && !mayUndo(task, record, markOf(it));
  return outstanding.length > 0 || kept.some(isLeftByTrust);
}

function whyLeft({ declaration, role }: Task, { state, reason, message }: Condition): string {
  const { set, policy } = declaration;
  if (!enforces(declaration)) return `set ${set} only informs`;
  if (role.kind === "reports" && role.because) return role.because;
  if (state === "unwanted" && isMatch(declaration) && !policy.prune) return "prune is off";
  const mayBeCorrected = reason === "FieldsDiffer" || reason === "Deleted";
  if (mayBeCorrected && !policy.correctDrift.enabled) return "correctDrift is off";
  return mayBeCorrected && policy.correctDrift.only && !policy.trustedWriters?.length
    ? "it is outside correctDrift.only"
    : message;
}
