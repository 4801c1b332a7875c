/** How an incident moves, for resources and pools alike: it opens, grows, stalls and closes. Pure. */
import { withoutRequestIds } from "../arm/describe-failure.ts";
import { canonical } from "../base/json.ts";
import type { Difference } from "../diff/model.ts";
import {
  type Differing,
  type Incident,
  type IncidentChange,
  incidentId,
  markOf,
  type OpenIncident,
} from "../state/incidents.ts";
import { mergeChanges } from "../state/status.ts";

/** What a reconcile found wrong. `differences` are those that stand. */
export interface Sighting extends Omit<Incident, "incident" | "version" | "earlier" | keyof Closing | "closedAt"> {
  /** Tells the incident apart from others that open at the same moment. */
  subject: string;
  /** See `OpenIncident`. */
  declared: string;
  /** Whether a new value is worth telling at a path that differs already. */
  isSensitive: (difference: Difference) => boolean;
}

export type Closing = Required<Pick<Incident, "how">> & Pick<Incident, "reason" | "closedBy">;

/** The open incident to keep in the record, and the changes to save with it. */
export interface Followed {
  open: OpenIncident | undefined;
  changes: IncidentChange[];
}

/** Opens an incident, or brings the open one up to date. A sighting that shows nothing new changes nothing. */
export function whileWrong(before: OpenIncident | undefined, sighting: Sighting, now: number): Followed {
  const { subject, declared, isSensitive: _isSensitive, ...seen } = sighting;
  const known = before?.incident;
  let incident: Incident = {
    ...known,
    ...seen,
    incident: known?.incident ?? incidentId(subject, seen.openedAt),
    openedAt: known?.openedAt ?? seen.openedAt,
    earlier: known && earlierIn(known, seen),
    version: known?.version ?? 0,
  };

  const steps: IncidentChange["step"][] = [];
  const added = before && newsIn(sighting, before);
  if (!added || added.length > 0 || seen.state !== known?.state) steps.push({ kind: "opened", at: now, added });
  // A stalled repair is tried again from time to time, and each try that fails alike is not news.
  const stalledFor = seen.response.kind === "stalled" ? seen.status.reason : before?.stalledFor;
  if (stalledFor !== before?.stalledFor) steps.push({ kind: "stalled", at: now });
  if (steps.length === 0 && !isSameButForRequestIds(incident, known)) steps.push(undefined);

  const changes = steps.map((step) => {
    incident = { ...incident, version: incident.version + 1 };
    return { incident, step };
  });
  return { open: { incident, marks: seen.differences.map(markOf), declared, stalledFor }, changes };
}

/** For differences that end without a read, as when some of them are accepted. */
export function withOnly(open: OpenIncident, standing: Differing): Followed {
  const known = open.incident;
  const earlier = earlierIn(known, { ...standing, state: known.state });
  const incident = { ...known, ...standing, earlier, version: known.version + 1 };
  return { open: { ...open, incident, marks: standing.differences.map(markOf) }, changes: [{ incident }] };
}

function earlierIn(known: Incident, seen: Pick<Incident, "state" | "differences">): Incident["earlier"] {
  const marks = new Set(seen.differences.map(markOf));
  const gone = known.differences.filter((it) => !marks.has(markOf(it)));
  const latest = new Map([...(known.earlier?.differences ?? []), ...gone].map((it) => [it.path, it]));
  for (const { path } of seen.differences) latest.delete(path);
  const authors = seen.state === known.state ? gone.flatMap((it) => it.changedBy ?? []) : known.changedBy;
  const changedBy = mergeChanges(known.earlier?.changedBy ?? [], authors);
  return latest.size + changedBy.length > 0 ? { differences: [...latest.values()], changedBy } : undefined;
}

/** Each try of a failing call has its own request id, which is no change of the incident. */
function isSameButForRequestIds(incident: Incident, known: Incident | undefined): boolean {
  return known !== undefined && withoutRequestIds(canonical(incident)) === withoutRequestIds(canonical(known));
}

function newsIn(sighting: Sighting, before: OpenIncident): Difference[] {
  const differed = new Set(standingIn(before).map(({ path }) => path));
  return sighting.differences.filter(
    (it) => !differed.has(it.path) || (!before.marks.includes(markOf(it)) && sighting.isSensitive(it)),
  );
}

/** The differences that stood at the last sighting. */
export function standingIn({ incident, marks }: OpenIncident): Difference[] {
  return incident.differences.filter((difference) => marks.includes(markOf(difference)));
}

export function close({ incident: open }: OpenIncident, closing: Closing, now: number): Followed {
  const incident: Incident = {
    ...open,
    ...closing,
    differences: [...(open.earlier?.differences ?? []), ...open.differences],
    changedBy: mergeChanges(open.earlier?.changedBy ?? [], open.changedBy),
    earlier: undefined,
    closedAt: Math.max(now, open.openedAt),
    version: open.version + 1,
  };
  return { open: undefined, changes: [{ incident, step: { kind: "closed", at: now } }] };
}
