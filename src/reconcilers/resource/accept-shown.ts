/**
 * What `armature accept` does to a record, from its status alone. The status changes at once, without a read, and the
 * record is marked so that the next reconcile checks it against Azure. Pure.
 */
import { plural } from "../../base/text.ts";
import { type Acceptance, acceptedCondition, acceptedMark } from "../../state/acceptances.ts";
import type { Declaration, Signature } from "../../state/documents.ts";
import { markOf } from "../../state/incidents.ts";
import type { Condition, Status } from "../../state/status.ts";
import { type Acceptable, type Terms, withAccepted, withWithdrawn } from "./acceptances.ts";
import { isUnseenChange } from "./finding.ts";
import { closeIncident, withoutDifferences } from "./incident.ts";
import { condition } from "./model.ts";
import type { WorkingRecord } from "./record.ts";

/** These stand whatever is accepted, because they are not about the resource's values. */
const NOT_ABOUT_VALUES = new Set(["NotOwned", "ClaimedByAnotherSet", "UnresolvedReference", "OutOfScope"]);

/** What the status shows that can be accepted. Nothing can while a write is under way, since that may undo it. */
export function acceptableIn(declaration: Declaration, record: WorkingRecord): Acceptable[] {
  const { status, drift, generation, phase, otherWrite } = record;
  const isCurrent = generation === declaration.generation && phase.kind === "idle" && otherWrite === undefined;
  if (!isCurrent || declaration.dropped || status.state === "unknown" || NOT_ABOUT_VALUES.has(status.reason)) return [];
  if (status.state === "unwanted" || drift?.marks.includes("present")) {
    return [{ state: "unwanted", ...(status.differences.length > 0 && { fields: status.differences.map(markOf) }) }];
  }
  if (status.state === "missing" || drift?.marks.includes("absent")) {
    // A pool replaces its deleted members, whatever is accepted.
    return declaration.origin.kind === "pool" ? [] : [{ state: "missing" }];
  }
  return status.differences
    .filter((difference) => difference.kind !== "leftover" && !isUnseenChange(difference))
    .map((difference) => ({ state: "drifted", difference }));
}

/** The acceptances whose values the resource had when it was last read. */
export function standingAcceptances({ acceptances = [], status }: WorkingRecord): Acceptance[] {
  return acceptances.filter((it) => status.accepted?.includes(acceptedMark(it)));
}

export function acceptShown(
  declaration: Declaration,
  before: WorkingRecord,
  accepted: readonly Acceptable[],
  terms: Terms,
): WorkingRecord {
  const marks = accepted.map(acceptedMark);
  // The differences of an unwanted resource only describe it.
  const isWhole = accepted.some(({ state }) => state === "unwanted");
  const differences = isWhole ? [] : before.status.differences.filter((it) => !marks.includes(markOf(it)));
  const status = {
    ...before.status,
    differences,
    accepted: [...new Set([...(before.status.accepted ?? []), ...marks])],
  };
  const record = { ...withAccepted(declaration, before, accepted, terms), status };
  if (differences.length > 0) {
    return withCondition(withoutDifferences(declaration, record, marks, terms.at), recounted(status), terms.at);
  }

  const { at, by, reason } = terms;
  const settled = { ...record, drift: undefined, settledAt: at, writeBackoff: undefined };
  const closed = closeIncident(declaration, settled, { how: "accepted", reason, closedBy: by }, at);
  return withCondition(closed, acceptedCondition(standingAcceptances(closed)), at);
}

export function undoAccepted(
  declaration: Declaration,
  before: WorkingRecord,
  undone: readonly Acceptance[],
  { by, at, reason }: Signature & { reason?: string },
): WorkingRecord {
  const back = standingAcceptances(before).filter((it) => undone.includes(it));
  const why = reason === undefined ? "taken back" : `taken back: ${reason}`;
  const withdrawn = withWithdrawn(declaration, before, undone, { why, by, at });
  const status = {
    ...before.status,
    differences: [...before.status.differences, ...back.flatMap(({ difference }) => difference ?? [])],
    accepted: standingAcceptances(withdrawn).map(acceptedMark),
  };
  const [first] = back;
  const found = first && status.state === "in-sync" ? { ...status, ...UNACCEPTED[first.state] } : status;
  return withCondition({ ...withdrawn, status }, recounted(found), at);
}

const UNACCEPTED: Record<Acceptance["state"], Condition> = {
  drifted: condition("drifted", "FieldsDiffer", ""),
  missing: condition("missing", "NotFound", "it does not exist"),
  unwanted: condition("unwanted", "MustNotExist", "it must not exist"),
};

function recounted({ state, reason, message, differences }: Status): Condition {
  const counted = `${plural(differences.length, "difference")} from its declaration`;
  return condition(state, reason, reason === "FieldsDiffer" ? counted : message);
}

function withCondition(record: WorkingRecord, found: Condition, now: number): WorkingRecord {
  const { status } = record;
  const since = status.state === found.state ? status.since : now;
  return { ...record, status: { ...status, ...found, since }, observedHash: undefined };
}
