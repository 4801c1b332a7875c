/** One read of the state, sorted and indexed once, so that a request only filters and pages. */
import { budgetUse } from "../arm/budget/budget.ts";
import { isoTime } from "../base/clock.ts";
import { resumeStep } from "../notify/advice.ts";
import { readTagHolds } from "../observe/holds.ts";
import { type AdviceContext, adviseOnPool, adviseOnResource } from "../operations/advice.ts";
import type { PoolView, Report } from "../operations/report-model.ts";
import { readReport } from "../operations/status.ts";
import { rankOf } from "../operations/urgency.ts";
import { idKey } from "../spec/id.ts";
import type { State } from "../state/state.ts";
import { isUnwell, type Overview, type PoolDetail, type Problem, type ResourceDetail, type SetSummary } from "./api.ts";
import { readFreshness } from "./freshness.ts";
import { searchable } from "./search.ts";

export interface DashboardData
  extends Omit<Overview, "source" | "states" | "rows" | "incidents" | "otherProblems" | "responses"> {
  resources: { resource: ResourceDetail; text: string }[];
  problems: { problem: Problem; text: string }[];
}

/** `flags` ends every command that the page shows. */
export async function readDashboardData(state: State, now: number, flags: string): Promise<DashboardData> {
  const [report, budget, tagHolds] = await Promise.all([
    readReport(state, now),
    budgetUse(state.store, now),
    readTagHolds(state, now),
  ]);
  const context = { pauses: report.pauses, flags };
  const resources = resourceDetails(report, context).map((resource) => ({ resource, text: textOf(resource) }));
  const pools = report.pools.map((pool) => poolDetail(pool, report, context));
  const problems = [
    ...resources.flatMap(({ resource, text }) => (isProblem(resource) ? [{ problem: problemOf(resource), text }] : [])),
    ...pools.filter(isProblem).map(poolProblem),
  ].sort((a, b) => rankOf(a.problem) - rankOf(b.problem) || b.problem.since.localeCompare(a.problem.since));
  return {
    ...report,
    resources,
    problems,
    pools,
    budget,
    sets: setSummaries(report, pools),
    pauses: report.pauses.map((pause) => ({ ...pause, command: resumeStep(pause.target).command + flags })),
    tagHolds: tagHolds.map(({ id, by, at, until }) => {
      const declared = report.resources.find((resource) => idKey(resource.id) === id);
      return { id: declared?.id ?? id, set: declared?.set, by, at: isoTime(at), until: isoTime(until) };
    }),
    freshness: await readFreshness(state, report.resources, now),
  };
}

/** The most urgent first. A machine that is as declared and not healthy ranks with what has drifted. */
function resourceDetails({ resources, pools }: Report, context: AdviceContext): ResourceDetail[] {
  const members = new Map(pools.flatMap((pool) => pool.members).map((member) => [idKey(member.id), member]));
  const rank = ({ state, severity, member }: ResourceDetail): number =>
    rankOf({ severity, state: state === "in-sync" && isUnwell(member) ? "drifted" : state });
  return resources
    .map((view) => ({ ...view, member: members.get(idKey(view.id)), advice: adviseOnResource(view, context) }))
    .sort((a, b) => rank(a) - rank(b));
}

function poolDetail(pool: PoolView, { resources }: Report, context: AdviceContext): PoolDetail {
  const ofMember = resources.find(({ set, pool: name }) => set === pool.set && name === pool.name);
  const severity = pool.incident?.severity ?? ofMember?.severity ?? "medium";
  return { ...pool, severity, advice: adviseOnPool(pool, context) };
}

function textOf(resource: ResourceDetail): string {
  const { id, set, type, state, reason, message, pool, foundBy, address, incident, member } = resource;
  const words = [id, set, type, state, reason, message, pool, foundBy, address, incident?.incident, member?.health];
  return searchable(words, resource);
}

/** Armature's own work in progress is no problem. A side effect of its write is one, even on what is in sync. */
function isProblem(detail: ResourceDetail | PoolDetail): boolean {
  const { state, incident } = detail;
  if ("sideEffects" in detail && detail.sideEffects?.length) return true;
  return state !== "in-sync" && (state !== "reconciling" || incident !== undefined);
}

/** The fields that a resource's problem and a pool's have in common. */
function conditionOf(detail: ResourceDetail | PoolDetail): Omit<Problem, "id" | "differences"> {
  const { set, state, severity, message, since, incident, advice } = detail;
  return {
    set,
    state,
    severity,
    message,
    since: incident?.openedAt ?? since,
    incident: incident?.incident,
    response: advice.response,
  };
}

function problemOf(resource: ResourceDetail): Problem {
  const { id, foundBy, differences, changedBy, reason, warnings = [] } = resource;
  const message = resource.state === "in-sync" ? warnings.join("; ") : resource.message;
  // A resource that was never observed to exist has no change to attribute.
  return {
    ...conditionOf(resource),
    message,
    id,
    foundBy,
    differences,
    changedBy: reason === "NotFound" ? undefined : changedBy,
  };
}

function poolProblem(pool: PoolDetail): DashboardData["problems"][number] {
  const { set, name, state, reason, message, members, incident } = pool;
  const authors = members.flatMap(({ changedBy = [] }) => changedBy);
  // A machine can fail by itself, so a pool's author is never said to be unknown.
  const changedBy = authors.length > 0 ? authors : undefined;
  const problem = { ...conditionOf(pool), id: `${set}/${name}`, pool: name, differences: [], changedBy };
  const words = ["pool", problem.id, state, reason, message, incident?.incident, ...members.map((it) => it.name)];
  return { problem, text: searchable(words, problem) };
}

function setSummaries({ sets, resources }: Report, pools: PoolDetail[]): SetSummary[] {
  const summaries = new Map<string, SetSummary>(sets.map((set) => [set.name, { ...set, states: {}, incidents: 0 }]));
  for (const item of [...resources, ...pools].sort((a, b) => rankOf(a) - rankOf(b))) {
    const set = summaries.get(item.set);
    if (set === undefined) continue;
    if (!("members" in item)) set.states[item.state] = (set.states[item.state] ?? 0) + 1;
    if (item.state === "in-sync") continue;
    set.worst ??= item.severity;
    set.rank ??= rankOf(item);
    if (item.incident) set.incidents++;
  }
  return [...summaries.values()];
}
