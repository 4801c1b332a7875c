/** The counts and times that a report draws from its incidents. */
import { DAY, HOUR, isoTime } from "../../base/clock.ts";
import { groupBy } from "../../base/group-by.ts";
import { nameOfAuthor } from "../../diff/describe.ts";
import type { Audit, AuditedIncident } from "../../operations/audit-model.ts";
import type { How } from "../../state/incidents.ts";

export type Outcome = How | "open";

export const OUTCOMES: readonly Outcome[] = ["corrected", "reverted", "accepted", "redeclared", "open"];

/** Where an incident stood at the end of the span. Counting it so gives a past span the same figures on any later day. */
export function outcomeOf({ closedAt, how }: AuditedIncident, { until }: Pick<Audit, "until">): Outcome {
  return closedAt !== undefined && how !== undefined && closedAt <= (until ?? closedAt) ? how : "open";
}

export function timeToClose({ openedAt, closedAt = openedAt }: AuditedIncident): number {
  return Math.max(0, Date.parse(closedAt) - Date.parse(openedAt));
}

/** The median, the 90th percentile and the longest, by nearest rank. Empty if no incident closed in the span. */
export function timesToClose(incidents: AuditedIncident[], audit: Audit): number[] {
  const closed = incidents.filter((it) => outcomeOf(it, audit) !== "open");
  const times = closed.map(timeToClose).sort((a, b) => a - b);
  return [0.5, 0.9, 1].flatMap((share) => times[Math.ceil(share * times.length) - 1] ?? []);
}

export function authorsOf({ changedBy }: Pick<AuditedIncident, "changedBy">): string[] {
  return [...new Set(changedBy.flatMap((change) => nameOfAuthor(change) ?? []))];
}

/** The most frequent first. An incident counts for each of its authors, or for `undefined` if it has none. */
export function byAuthor(incidents: AuditedIncident[]): [string | undefined, AuditedIncident[]][] {
  const pairs = incidents.flatMap((incident) => {
    const authors = authorsOf({ changedBy: [...(incident.earlier?.changedBy ?? []), ...incident.changedBy] });
    return (authors.length > 0 ? authors : [undefined]).map((author) => ({ author, incident }));
  });
  return [...groupBy(pairs, ({ author }) => author?.toLowerCase() ?? "").values()]
    .sort((a, b) => b.length - a.length)
    .map((group) => [group[0]?.author, group.map(({ incident }) => incident)]);
}

/** Each unit is named by that many characters of an ISO time. `step` is no longer than the unit. */
const UNITS = [
  { unit: "hour", upTo: 2 * DAY, characters: 13, step: HOUR },
  { unit: "day", upTo: 100 * DAY, characters: 10, step: DAY },
  { unit: "month", upTo: 3000 * DAY, characters: 7, step: 28 * DAY },
] as const;
const YEARS = { unit: "year", characters: 4, step: 365 * DAY } as const;

export interface Timeline {
  unit: string;
  periods: { name: string; incidents: AuditedIncident[] }[];
}

/** The incidents that opened in each hour, day, month or year of the span, whichever suits its length. */
export function timelineOf({ incidents, since, until, generatedAt }: Audit): Timeline {
  const start = Date.parse(since ?? incidents[0]?.openedAt ?? generatedAt);
  const end = Math.min(Date.parse(until ?? generatedAt), Date.parse(generatedAt));
  const { unit, characters, step } = UNITS.find(({ upTo }) => end - start <= upTo) ?? YEARS;
  const names = new Set<string>();
  for (let at = start; at < end + step; at += step) names.add(isoTime(Math.min(at, end)).slice(0, characters));
  const opened = groupBy(
    incidents.filter(({ openedAt }) => openedAt >= (since ?? openedAt)),
    ({ openedAt }) => openedAt.slice(0, characters),
  );
  const label = (name: string): string => (unit === "hour" ? `${name.slice(5).replace("T", " ")}:00` : name);
  return { unit, periods: [...names].map((name) => ({ name: label(name), incidents: opened.get(name) ?? [] })) };
}
