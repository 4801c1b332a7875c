/** A pool's incident: it opens when members that were healthy fail, or when a pool that only informs differs. Pure. */

import type { Difference } from "../../diff/model.ts";
import { shortHash } from "../../observe/assessment.ts";
import { isAtOrBeneath } from "../../spec/id.ts";
import type { Severity } from "../../spec/model.ts";
import { type How, type IncidentResponse, memberPath } from "../../state/incidents.ts";
import type { Member, PoolRecord } from "../../state/pools.ts";
import { type Change, mergeChanges } from "../../state/status.ts";
import { type Closing, close, type Followed, whileWrong } from "../incident-steps.ts";
import { wasHealthy } from "./health.ts";
import { liveMembers } from "./record.ts";

export interface PoolFacts {
  /** The record as observed, before any member was retired or added. */
  observed: PoolRecord;
  severity: Severity;
  reportOnly: boolean;
  /** What events have reported since the previous reconcile. */
  changes?: Change[];
  now: number;
}

/** `record` has the status that the reconcile ends with. While health cannot be read, nothing opens or closes. */
export function withIncident(record: PoolRecord, facts: PoolFacts): PoolRecord {
  const { observed, severity, now } = facts;
  const { set, name: pool, incident: open, status } = record;
  const { state, reason, message } = status;
  const failed = liveMembers(observed).filter(hasFailed);
  if (state === "unknown" && failed.length === 0) return record;
  if (failed.length === 0 && reason !== "MembersDiffer") {
    if (open === undefined) return record;
    if (liveMembers(record).every(({ health }) => health === "healthy") && state !== "stalled" && state !== "held") {
      return closePoolIncident(record, { how: howItEnded(record) }, now);
    }
  }
  const id = `${set}/${pool}`;
  const failures = failed.map((member): Difference => {
    const difference = differenceOf(member);
    const known = open?.incident.differences.find(({ path }) => path === difference.path)?.changedBy ?? [];
    const changedBy = mergeChanges(known, facts.changes?.filter((change) => takesDown(change, member)) ?? []);
    return changedBy.length > 0 ? { ...difference, changedBy } : difference;
  });
  // Until its replacement is healthy, a failed member that has gone is still what is wrong.
  const isReplacing = failures.length === 0 && open !== undefined;
  const differences = isReplacing ? open.incident.differences : failures;
  const sighting = {
    subject: id,
    id,
    set,
    pool,
    severity,
    state: "drifted" as const,
    openedAt: now,
    differences,
    changedBy: mergeChanges(
      [],
      differences.flatMap((it) => it.changedBy ?? []),
    ),
    status: { state, reason, message },
    response: responseOf(record, facts),
    declared: open?.declared ?? hashOfDeclared(record),
    isSensitive: () => false,
  };
  const membersAtIncident = record.membersAtIncident ?? liveMembers(observed).map(({ name }) => name);
  return withFollowed({ ...record, membersAtIncident }, whileWrong(open, sighting, now));
}

function takesDown({ id, operation }: Change, { machine }: Member): boolean {
  return isAtOrBeneath(machine, id) && /\/(delete|(powerOff|deallocate)\/action)$/i.test(operation);
}

export function closePoolIncident(record: PoolRecord, closing: Closing, now: number): PoolRecord {
  if (record.incident === undefined) return record;
  return withFollowed({ ...record, membersAtIncident: undefined }, close(record.incident, closing, now));
}

function withFollowed(record: PoolRecord, { open, changes }: Followed): PoolRecord {
  const events = [...(record.events ?? []), ...changes];
  return { ...record, incident: open, events: events.length > 0 ? events : undefined };
}

/** A member that has never been healthy is still being made, which is Armature's own work. */
function hasFailed(member: Member): boolean {
  return wasHealthy(member) && (member.health === "unhealthy" || member.health === "deleted");
}

function differenceOf({ name, health, detail }: Member): Difference {
  const actual = detail ?? health;
  return { path: memberPath(name), kind: "changed", desired: "healthy", actual, fingerprint: shortHash(actual) };
}

function hashOfDeclared({ replicas, template }: PoolRecord): string {
  return shortHash([replicas, template]);
}

function howItEnded(record: PoolRecord): How {
  if (record.incident?.declared !== hashOfDeclared(record)) return "redeclared";
  const names = liveMembers(record).map(({ name }) => name);
  return names.join() === record.membersAtIncident?.join() ? "reverted" : "corrected";
}

function responseOf({ set, status, members }: PoolRecord, { reportOnly }: PoolFacts): IncidentResponse {
  if (reportOnly) return { kind: "reporting", why: `set ${set} only informs` };
  if (status.state === "held" || status.state === "stalled") return { kind: status.state, why: status.message };
  const times = members.flatMap(({ replaceAt }) => replaceAt ?? []);
  return { kind: "correcting", at: times.length > 0 ? Math.min(...times) : undefined };
}
