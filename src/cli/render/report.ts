/** Renders a report of resources, pools, sets and pauses as text. */
import type { StoredSet } from "../../operations/apply.ts";
import type { MemberView, PauseView, PoolView, Report, ResourceView, SetView } from "../../operations/report-model.ts";
import { exitCodeOf } from "../../operations/status.ts";
import { formatDuration } from "../../spec/duration.ts";
import type { ResourceState } from "../../state/status.ts";
import { type Output, type OutputLine, type Tone, toned } from "../output.ts";
import {
  type AuthorGroup,
  describeAuthors,
  describeDifference,
  describeTarget,
  displayName,
  displayTime,
  groupByAuthor,
  needsAttention,
  remarksOn,
  summaryOf,
} from "./words.ts";

export const INDENT = "    ";

/** A pool with more members than this lists only those that are not healthy. */
const MAX_MEMBERS_SHOWN = 20;

const TONE_OF: Record<ResourceState, Tone> = {
  "in-sync": "good",
  drifted: "warning",
  missing: "warning",
  unwanted: "warning",
  reconciling: "faint",
  held: "warning",
  stalled: "bad",
  unknown: "bad",
};

export function reportLines(report: Report, now: number): OutputLine[] {
  return [
    ...report.resources.filter(needsAttention).flatMap(resourceLines),
    ...report.pools.flatMap(poolLines),
    ...setProblemLines(report),
    ...report.pauses.map((pause) => pauseLine(pause, now)),
    summaryLine(report),
  ];
}

/** What is wrong with a set as a whole. */
export function setProblemLines({ sets, notifications = [] }: Report): OutputLine[] {
  return [
    ...sets.flatMap(gapLines),
    ...sets.flatMap(setWarnings),
    ...notifications.map(({ message }) => toned("bad", message)),
  ];
}

export function summaryLine(report: Report): OutputLine {
  return toned(exitCodeOf(report) === 0 && !hasGaps(report) ? "good" : "strong", summaryOf(report.resources));
}

export function resourceLines(resource: ResourceView): OutputLine[] {
  const { id, set, severity, state, reason, message } = resource;
  const { groups, changedBy } = groupByAuthor(resource);
  return [
    toned(TONE_OF[state], `${state} ${displayName(id)} [${set}, ${severity}] ${reason}: ${message}`),
    ...groups.flatMap(groupLines),
    ...acceptanceLines(resource),
    ...remarksOn({ ...resource, changedBy }).map((remark) => toned("faint", INDENT + remark)),
  ];
}

export function groupLines({ differences, authors }: AuthorGroup): OutputLine[] {
  return [
    ...differences.map((difference) => INDENT + describeDifference(difference)),
    ...authors.map((author) => toned("faint", INDENT + INDENT + author)),
  ];
}

/** When nothing else differs, the resource's message lists them. */
function acceptanceLines({ reason, acceptances = [] }: ResourceView): OutputLine[] {
  return (reason === "Accepted" ? [] : acceptances).map(({ path = "the resource", by, until, reason: why }) => {
    const term = until === undefined ? "" : ` until ${displayTime(until)}`;
    return `${INDENT}${path}: accepted by ${by}${term} (${why})`;
  });
}

export function poolLines({ set, name, state, reason, message, members }: PoolView): OutputLine[] {
  const explained = state === "in-sync" ? ":" : ` ${reason}:`;
  const shown = members.length > MAX_MEMBERS_SHOWN ? members.filter(({ health }) => health !== "healthy") : members;
  return [toned(TONE_OF[state], `${state} pool ${name} [${set}]${explained} ${message}`), ...shown.map(memberLine)];
}

function memberLine({ name, health, since, message, changedBy, replaceAt, outdated }: MemberView): OutputLine {
  const remarks = [
    message,
    ...describeAuthors(changedBy),
    outdated ? "on an earlier template" : undefined,
    replaceAt && `to be replaced at ${displayTime(replaceAt)}`,
  ].filter((remark) => remark !== undefined);
  const text = [`${name} ${health} since ${displayTime(since)}`, ...remarks].join("; ");
  return toned(health === "healthy" ? "faint" : "warning", INDENT + text);
}

export function gapLines({ name, gaps = [] }: Pick<SetView, "name" | "gaps">): OutputLine[] {
  return gaps.map(({ what, why }) => toned("warning", `gap ${what} [${name}] is not checked: ${why}`));
}

/** Whether some resources went unchecked without their set's leave. */
export function hasGaps({ sets }: Pick<Report, "sets">): boolean {
  return sets.some(({ gaps = [], allowGaps }) => gaps.length > 0 && !allowGaps);
}

function setWarnings({ name, revision, pending, deleting, refused, searching, strays }: SetView): OutputLine[] {
  if (refused !== undefined) return [toned("bad", `Set ${name} is refused: ${refused}`)];
  if (deleting) return [toned("warning", `Set ${name} is being deleted.`)];
  if (!pending) {
    const unsearched = `The selectors and exclusive collections of set ${name} have yet to be searched.`;
    const stray = (id: string): string =>
      `${id} is tagged as part of set ${name} and is not in its inventory, so it is left alone.`;
    return [...(searching ? [unsearched] : []), ...strays.map(stray)].map((text) => toned("warning", text));
  }
  const advice = "run `armature sync`, or start a host with `armature run`";
  return [toned("warning", `No engine has taken up revision ${revision} of set ${name} yet: ${advice}.`)];
}

export function pauseLine({ target, by, until, reason }: PauseView, now: number): OutputLine {
  const end = until === undefined ? "until resumed" : `for another ${formatDuration(Date.parse(until) - now)}`;
  return toned(
    "warning",
    `Writes to ${describeTarget(target)} are paused by ${by} ${end}${reason === undefined ? "." : `: ${reason}`}`,
  );
}

export function storedLine({ set, revision, changed }: StoredSet): string {
  return changed ? `Stored set ${set} as revision ${revision}.` : `Set ${set} is unchanged at revision ${revision}.`;
}

/** A damaged document is an error, so it is named on stderr, whatever the format of the result. */
export function noteDamage(output: Output, { damaged = [] }: Report): void {
  for (const damage of damaged) output.note(toned("bad", damage));
}
