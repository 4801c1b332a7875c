/** Renders reports for pull requests. Text from users or Azure goes in code spans, which disable links and mentions. */
import { printable } from "../../base/text.ts";
import type { Plan, PlanStep } from "../../operations/plan.ts";
import type { DifferenceView, PoolView, Report, ResourceView, SetView } from "../../operations/report-model.ts";
import { leftAlone, planSummary } from "./plan.ts";
import {
  describeCall,
  describeDifference,
  displayName,
  groupByAuthor,
  needsAttention,
  remarksOn,
  summaryOf,
} from "./words.ts";

export function reportMarkdown({ resources, pools, sets }: Report): string[] {
  const items = [
    ...resources.filter(needsAttention).flatMap(resourceItem),
    ...pools.flatMap(poolItem),
    ...sets.flatMap(gapItems),
  ];
  return page("Armature diff", summaryOf(resources), items);
}

export function planMarkdown(plan: Plan): string[] {
  const items = [
    ...plan.plan.flatMap(stepItem),
    ...leftAlone(plan).flatMap(resourceItem),
    ...plan.sets.flatMap(gapItems),
  ];
  return page("Armature plan", planSummary(plan), items);
}

function page(title: string, summary: string, items: string[]): string[] {
  return [`### ${title}`, "", summary, ...(items.length > 0 ? ["", ...items] : [])];
}

function resourceItem(resource: ResourceView): string[] {
  const { id, set, state, reason, message } = resource;
  const { groups, changedBy } = groupByAuthor(resource);
  return [
    `- **${state}** ${code(displayName(id))} in ${code(set)}, ${reason}: ${code(message)}`,
    ...groups.flatMap(({ differences, authors }) => [
      ...differences.map(differenceItem),
      ...authors.map((author) => `    - ${code(author)}`),
    ]),
    ...remarksOn({ ...resource, changedBy }).map((remark) => `  - ${code(remark)}`),
  ];
}

function poolItem({ set, name, state, reason, message }: PoolView): string[] {
  return state === "in-sync" ? [] : [`- **${state}** pool ${code(name)} in ${code(set)}, ${reason}: ${code(message)}`];
}

function gapItems({ name, gaps = [] }: SetView): string[] {
  return gaps.map(({ what, why }) => `- **gap** ${code(what)} in ${code(name)} is not checked: ${code(why)}`);
}

function stepItem({ id, set, action, obstacle, differences, calls = [] }: PlanStep): string[] {
  const heldBack = obstacle === undefined ? "" : `, held back: ${code(obstacle)}`;
  return [
    `- **${action}** ${code(displayName(id))} in ${code(set)}${heldBack}`,
    ...differences.map(differenceItem),
    ...calls.map((call) => `  - ${code(describeCall(call))}`),
  ];
}

function differenceItem(difference: DifferenceView): string {
  return `  - ${describeDifference(difference, code)}`;
}

/** Wraps text in a code span. The fence is longer than any run of backticks in the text, so no run can close it. */
function code(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = "`".repeat(longest + 1);
  const padding = longest > 0 || text === "" ? " " : "";
  return fence + padding + printable(text) + padding + fence;
}
