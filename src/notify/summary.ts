/** Words a burst of steps as one chat message: what changed, who did it, what Armature did, and what to run. Pure. */
import { groupBy } from "../base/group-by.ts";
import { plural } from "../base/text.ts";
import { describeDifference, nameOfAuthor } from "../diff/describe.ts";
import { maskStored } from "../diff/report.ts";
import { formatDuration } from "../spec/duration.ts";
import { displayName } from "../spec/id.ts";
import { SEVERITIES } from "../spec/notify.ts";
import type { Incident, IncidentStep } from "../state/incidents.ts";
import { describeResponse, type NextStep, nextSteps } from "./advice.ts";
import { clip, inert, withoutAddresses } from "./inert.ts";

/** All of its text has been made inert. */
export interface Summary {
  title: string;
  sections: Section[];
}

export interface Section {
  heading: string;
  lines: string[];
  /** Commands to copy, each with what it is for. */
  next: NextStep[];
}

export const MAX_INCIDENTS = 8;
const MAX_DIFFERENCES = 3;
const MAX_AUTHORS = 3;
const MAX_LINE = 400;

const STATES: Record<Incident["state"], string> = {
  drifted: "has drifted",
  missing: "is missing",
  unwanted: "is unwanted",
};

const PAST_STATES: Record<Incident["state"], string> = {
  drifted: "had drifted",
  missing: "was missing",
  unwanted: "was unwanted",
};

/** Details the first `limit` incidents, those that need a person first, and counts the rest. */
export function summarize(set: string, steps: readonly IncidentStep[], limit = MAX_INCIDENTS): Summary {
  const latest = [...groupBy(steps, ({ incident }) => incident.incident).values()].map(asOneStep);
  const ordered = latest.toSorted((a, b) => urgency(b.incident) - urgency(a.incident));
  const rest = ordered.slice(limit).map(({ incident }) => incident);
  const outcomes = tally(latest.map(({ incident }) => outcomeOf(incident)));
  const sections = [...ordered.slice(0, limit).map(sectionOf), ...(rest.length > 0 ? [restOf(set, rest)] : [])];
  return safely(`Armature: ${plural(latest.length, "incident")} in set ${set} (${outcomes.join(", ")})`, sections);
}

/** The latest step, with what the others told and it lacks: a change that was corrected within the burst, say. */
function asOneStep(steps: IncidentStep[]): IncidentStep {
  return steps
    .toSorted((a, b) => a.incident.version - b.incident.version)
    .reduce(({ incident: before }, step) => {
      const { incident } = step;
      const gone = before.differences.filter(({ path }) => !incident.differences.some((it) => it.path === path));
      const changedBy = [...incident.changedBy, ...gone.flatMap((it) => it.changedBy ?? [])];
      return { ...step, incident: { ...incident, differences: [...incident.differences, ...gone], changedBy } };
    });
}

export function testSummary(set: string): Summary {
  const lines = ["Incidents of this set will be told here. Nothing has changed in Azure."];
  return safely(`Armature: a test of set ${set}`, [{ heading: "This destination works", lines, next: [] }]);
}

function safely(title: string, sections: Section[]): Summary {
  const line = (text: string): string => clip(inert(text), MAX_LINE);
  return {
    title: line(title),
    sections: sections.map(({ heading, lines, next }) => ({ heading: line(heading), lines: lines.map(line), next })),
  };
}

function urgency({ how, response, severity }: Incident): number {
  const need = how ? 0 : response.kind === "correcting" ? 1 : 2;
  return need * SEVERITIES.length + SEVERITIES.indexOf(severity);
}

function outcomeOf({ how, response }: Incident): string {
  return how ?? (response.kind === "stalled" ? "stalled" : "open");
}

/** Such as `["2 corrected", "1 open"]`, the most frequent first. */
function tally(words: string[]): string[] {
  return byFrequency(words).map(([word, count]) => `${count} ${word}`);
}

function byFrequency(words: string[]): [string, number][] {
  const counts = [...groupBy(words, (word) => word)].map(([word, all]): [string, number] => [word, all.length]);
  return counts.sort(([, a], [, b]) => b - a);
}

function sectionOf({ incident, added = [] }: IncidentStep): Section {
  const { id, pool, severity, state, how, status } = incident;
  const isNew = (path: string): boolean => added.some((difference) => difference.path === path);
  const differences = incident.differences
    .map(maskStored)
    .toSorted((a, b) => Number(isNew(b.path)) - Number(isNew(a.path)));
  // The line of authors says it all, unless the differences have different ones.
  const hasOneAuthor = new Set(differences.map(({ changedBy = [] }) => changedBy.map(nameOfAuthor).join())).size === 1;
  const unlisted = differences.length - MAX_DIFFERENCES;
  const name = pool === undefined ? displayName(id) : `Pool ${pool}`;
  return {
    heading: `[${severity}] ${name} ${how ? `${PAST_STATES[state]}, and was ${how}` : STATES[state]}`,
    lines: [
      ...differences
        .slice(0, MAX_DIFFERENCES)
        .map((difference) =>
          describeDifference(hasOneAuthor ? { ...difference, changedBy: undefined } : difference, partOfDifference),
        ),
      ...(unlisted > 0 ? [`and ${plural(unlisted, "more difference")}`] : []),
      ...(differences.length === 0 && how === undefined ? [status.message] : []),
      authorsLine([incident]),
      how ? endingOf(incident) : describeResponse(incident.response),
    ],
    next: commandsFor(incident),
  };
}

/** Shortens each part of a difference, so that a long observed value leaves room for the desired one. */
function partOfDifference(text: string): string {
  return clip(withoutAddresses(text), MAX_LINE / 2);
}

function authorsLine(incidents: Incident[]): string {
  const callers = incidents.flatMap(({ changedBy }) => [...new Set(changedBy.flatMap((it) => nameOfAuthor(it) ?? []))]);
  const authors = byFrequency(callers).map(([caller]) => caller);
  if (authors.length === 0) return "The author is not known.";
  const others = authors.length > MAX_AUTHORS ? ` and ${plural(authors.length - MAX_AUTHORS, "other")}` : "";
  return `Changed by ${authors.slice(0, MAX_AUTHORS).join(", ")}${others}.`;
}

function endingOf({ how, openedAt, closedAt = openedAt, closedBy, reason }: Incident): string {
  const after = `after ${formatDuration(Math.max(1000, closedAt - openedAt))}`;
  const because = reason === undefined ? "." : `: ${reason}`;
  if (how === "corrected") return `Armature corrected it ${after}.`;
  if (how === "reverted") return `${closedBy ?? "Someone else"} put it back ${after}. Armature wrote nothing.`;
  if (how === "accepted") return `Accepted${closedBy === undefined ? "" : ` by ${closedBy}`} ${after}${because}`;
  return `Its declaration changed ${after}${because}`;
}

function commandsFor({ id, set, pool, how, state, response }: Incident): NextStep[] {
  const look = { purpose: "See its status", command: `armature status ${set}` };
  if (how) return [{ purpose: "See what happened", command: `armature history ${set}` }];
  // Commands are run as copied, so an id is left out unless it is the same once made inert, and safe in double quotes.
  if (pool !== undefined || id.length > MAX_LINE || inert(id) !== id || /["$`!%\\<>&*~]/.test(id)) return [look];
  const isAcceptable = response.kind === "reporting" || (state === "drifted" && response.kind !== "stalled");
  const acceptable = isAcceptable ? state : undefined;
  const steps = nextSteps({ response, target: id, acceptable });
  return response.kind === "reporting" && response.correctable ? steps : [look, ...steps];
}

function restOf(set: string, incidents: Incident[]): Section {
  const paths = byFrequency(incidents.flatMap(({ differences }) => differences.map((it) => maskStored(it).path)));
  const commonest = paths.slice(0, MAX_DIFFERENCES).map(([path, count]) => `${path} (${count})`);
  return {
    heading: `And ${incidents.length} more: ${tally(incidents.map(outcomeOf)).join(", ")}`,
    lines: [...(commonest.length > 0 ? [`Changed most: ${commonest.join(", ")}`] : []), authorsLine(incidents)],
    next: [
      { purpose: "See what is open", command: `armature status ${set}` },
      { purpose: "See what happened", command: `armature history ${set}` },
    ],
  };
}
