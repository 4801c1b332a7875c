/** Gathers what `armature report` shows, from the state alone. */
import { isoTime, MINUTE } from "../base/clock.ts";
import { groupBy } from "../base/group-by.ts";
import { overlaps } from "../base/span.ts";
import { readTagHolds } from "../observe/holds.ts";
import { idKey, isAtOrBeneath } from "../spec/id.ts";
import { type HistoryEntry, type HistoryKind, readHistory } from "../state/history.ts";
import { type IncidentQuery, readIncidents } from "../state/incident-log.ts";
import type { Differing, Incident } from "../state/incidents.ts";
import type { State } from "../state/state.ts";
import { heldBy, pausesOn } from "./advice.ts";
import type { Audit, AuditedIncident, TagHold, Unchecked } from "./audit-model.ts";
import { historyView } from "./history-view.ts";
import type { PauseView, Report, ResourceView } from "./report-model.ts";
import { readReport } from "./status.ts";
import { changeView, differenceView, incidentView } from "./views.ts";

export async function readAudit(state: State, query: IncidentQuery, now: number): Promise<Audit> {
  const { set, since, until } = query;
  // History is read first, so that each drift in it already has its incident.
  const history = await readHistory(state, set, query);
  const incidents = await readIncidents(state, query, now);
  const report = await readReport(state, now, { sets: set === undefined ? undefined : [set] });
  const tags = await readTagHolds(state, now);
  const entries = (...kinds: HistoryKind[]): HistoryEntry[] => history.filter(({ kind }) => kinds.includes(kind));
  const resourcesOf = groupBy(report.resources, (resource) => resource.set);
  return {
    generatedAt: isoTime(now),
    set,
    since: since === undefined ? undefined : isoTime(since),
    until: until === undefined ? undefined : isoTime(until),
    incidents: withPauses(incidents.map(auditedIncident), report),
    otherDrift: withoutIncident(entries("drift", "corrected"), incidents).map(historyView),
    acceptances: {
      standing: report.resources.flatMap(
        (it) => it.acceptances?.map((one) => ({ set: it.set, id: it.id, ...one })) ?? [],
      ),
      history: entries("accepted", "acceptance-ended").map(historyView),
    },
    holds: {
      pauses: report.pauses.filter((pause) => set === undefined || holdsSet(pause, set, report)),
      tags: report.resources
        .filter(({ reason }) => reason === "HoldTag" || reason === "HoldUnreadable")
        .map((it) => tagHold(it, tags)),
      history: entries("paused", "resumed").map(historyView),
    },
    unchecked: uncheckedIn(report),
    sets: report.sets.map(({ name, revision }) => ({ name, revision, resources: resourcesOf.get(name)?.length ?? 0 })),
    damaged: report.damaged,
  };
}

/** A resource's own tag holds it before that of a parent or its group does. */
function tagHold({ set, id, reason, message }: ResourceView, tags: { id: string; at: number; by?: string }[]): TagHold {
  const above = reason === "HoldTag" ? tags.filter((tag) => isAtOrBeneath(id, tag.id)) : [];
  const [nearest] = above.sort((a, b) => b.id.length - a.id.length);
  return { set, id, message, since: nearest && isoTime(nearest.at), by: nearest?.by };
}

function auditedIncident(stored: Incident): AuditedIncident {
  const { id, set, pool, closedAt, how, reason, closedBy } = stored;
  const { incident, response, ...opened } = incidentView({ incident: stored });
  return {
    incident,
    id,
    set,
    pool,
    ...opened,
    ...differingView(stored),
    earlier: stored.earlier && differingView(stored.earlier),
    ...(closedAt === undefined ? { response } : { closedAt: isoTime(closedAt), how, reason, closedBy }),
  };
}

/** An incident that awaits its correction is shown as held while a pause covers it, as `status` shows it. */
function withPauses(incidents: AuditedIncident[], { resources, pools, pauses }: Report): AuditedIncident[] {
  const waiting = [...resources, ...pools].filter(({ incident }) => incident?.response.kind === "correcting");
  const held = new Map(waiting.map((view) => [view.incident?.incident, heldBy(pausesOn(view, pauses))]));
  return incidents.map((it) => (it.response ? { ...it, response: held.get(it.incident) ?? it.response } : it));
}

function differingView({ differences, changedBy }: Differing): Pick<AuditedIncident, "differences" | "changedBy"> {
  return { differences: differences.map(differenceView), changedBy: changedBy.map(changeView) };
}

/** A pool's entries have no `id`, and are written only for its incidents. */
function withoutIncident(entries: HistoryEntry[], incidents: Incident[]): HistoryEntry[] {
  const incidentsOf = groupBy(incidents, ({ set, id }) => `${set} ${idKey(id)}`);
  return entries.filter(({ set, id, at, lastAt }) => {
    if (id === undefined) return false;
    const around = { since: at - MINUTE, until: lastAt + MINUTE };
    const candidates = incidentsOf.get(`${set} ${idKey(id)}`) ?? [];
    return !candidates.some(({ openedAt, closedAt = Infinity }) => overlaps(around, openedAt, closedAt));
  });
}

/** A pause on a resource also holds what is above and beneath it. */
function holdsSet({ target }: PauseView, set: string, { resources }: Report): boolean {
  if (target.kind !== "resource") return target.kind === "all" || target.set === set;
  const paused = `${idKey(target.id)}/`;
  return resources.map(({ id }) => `${idKey(id)}/`).some((id) => id.startsWith(paused) || paused.startsWith(id));
}

function uncheckedIn({ sets, resources, pools, damaged = [] }: Report): Unchecked[] {
  const ofSets = sets.flatMap(({ name: set, refused, pending, searching, gaps = [] }) =>
    [
      ...(refused === undefined ? [] : [`the set was refused: ${refused}`]),
      ...(pending ? ["its latest change has not been reconciled yet"] : []),
      ...(searching ? ["Azure has not been searched for all that it covers yet"] : []),
      ...gaps.map(({ what, why }) => `${what}: ${why}`),
    ].map((why) => ({ set, why })),
  );
  const ofResources = resources.flatMap(({ set, id, state, reason, message, unchecked }): Unchecked[] => {
    if (state === "unknown" || reason === "Pending") return [{ set, id, why: message }];
    return unchecked.length > 0 ? [{ set, id, paths: unchecked, why: "declared, and cannot be compared" }] : [];
  });
  const ofPools = pools
    .filter(({ state }) => state === "unknown")
    .map(({ set, name, message }) => ({ set, why: `pool ${name}: ${message}` }));
  return [...damaged.map((why) => ({ why })), ...ofSets, ...ofPools, ...ofResources];
}
