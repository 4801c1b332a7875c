/** Phrases that the text and markdown reports share. */

import { isoTime } from "../../base/clock.ts";
import { groupBy } from "../../base/group-by.ts";
import { plural } from "../../base/text.ts";
import { nameOfAuthor } from "../../diff/describe.ts";
import type { ChangeView, DifferenceView, ResourceView } from "../../operations/report-model.ts";
import { displayName, subscriptionIn } from "../../spec/id.ts";
import type { PauseTarget } from "../../state/pauses.ts";
import type { CallSummary } from "../../state/resource-record.ts";

export { describeDifference } from "../../diff/describe.ts";
export { displayName };

export function displayTime(time: string | number): string {
  return (typeof time === "number" ? isoTime(time) : time).replace(/\.\d+Z$/, "Z");
}

export function describeTarget(target: PauseTarget): string {
  if (target.kind === "all") return "every set";
  return target.kind === "set" ? `set ${target.set}` : displayName(target.id);
}

export function describeAuthors(changedBy: ChangeView[] | undefined): string[] {
  if (changedBy?.length === 0) return ["author unknown"];
  return (changedBy ?? []).map(({ caller, at, operation, correlationId, source, candidate }) => {
    const correlation = correlationId === undefined ? "" : `, correlation id ${correlationId}`;
    const verb = candidate ? "also written" : source === "activity-log" ? "last written" : "changed";
    return `${verb} by ${caller ?? "an unknown author"} at ${displayTime(at)} (${operation}${correlation})`;
  });
}

interface Drift {
  differences?: DifferenceView[];
  changedBy?: ChangeView[];
}

/** Differences that share their authors, and the lines that name those. */
export interface AuthorGroup {
  differences: DifferenceView[];
  authors: string[];
}

/** For differences that are shown beside their resource's authors. Each keeps its own only if that tells it from the others. */
export function withoutSoleAuthor({ differences = [], changedBy }: Drift): DifferenceView[] {
  return hasSoleAuthor({ differences, changedBy }) ? differences.map(withoutAuthor) : differences;
}

/**
 * Groups differences so that text names each author once. `changedBy` is what no group has named, which is all of it
 * when the differences have the same author.
 */
export function groupByAuthor({ differences = [], changedBy }: Drift): {
  groups: AuthorGroup[];
  changedBy?: ChangeView[];
} {
  const named = new Set(changesOf(differences).map(nameOfAuthor));
  if (named.size === 0 || hasSoleAuthor({ differences, changedBy })) {
    return { groups: [{ differences: differences.map(withoutAuthor), authors: [] }], changedBy };
  }
  const groups = [...groupBy(differences, (it) => namesOf(it.changedBy)).values()].map((group) => ({
    differences: group.map(withoutAuthor),
    authors: [...new Set(describeAuthors(changesOf(group)))],
  }));
  const others = changedBy?.filter((it) => !named.has(nameOfAuthor(it)));
  return { groups, changedBy: others?.length ? others : undefined };
}

function hasSoleAuthor({ differences = [], changedBy }: Drift): boolean {
  return differences.every((it) => namesOf(it.changedBy) === namesOf(changedBy));
}

function namesOf(changes: ChangeView[] = []): string {
  return [...new Set(changes.map((it) => nameOfAuthor(it) ?? ""))].sort().join();
}

function changesOf(differences: DifferenceView[]): ChangeView[] {
  return differences.flatMap((it) => it.changedBy ?? []);
}

function withoutAuthor(difference: DifferenceView): DifferenceView {
  return { ...difference, changedBy: undefined };
}

/** A selector can span subscriptions, which a resource's short name leaves out. Other rules are named by a path. */
function describeFinder(id: string, rule: string): string {
  const subscription = rule.includes("/") ? undefined : subscriptionIn(id);
  return subscription === undefined ? `found by ${rule}` : `found by ${rule} in subscription ${subscription}`;
}

/** The lines printed under a resource, after its state and differences. */
export function remarksOn(resource: ResourceView): string[] {
  const { changedBy, lastFailure, unchecked, leftover = [], warnings = [], foundBy } = resource;
  return [
    ...(resource.address === undefined ? [] : [`in Terraform: ${resource.address}`]),
    // A resource that was never observed to exist has no change to attribute.
    ...(resource.reason === "NotFound" && changedBy?.length === 0 ? [] : describeAuthors(changedBy)),
    ...(lastFailure ? describeFailure(lastFailure, resource.message) : []),
    ...(unchecked.length > 0 ? [`unchecked: ${unchecked.join(", ")}`] : []),
    ...(leftover.length > 0 ? [`no longer declared, and still there: ${leftover.join(", ")}`] : []),
    ...warnings.map((warning) => `warning: ${warning}`),
    ...(foundBy !== undefined && resource.state !== "in-sync" ? [describeFinder(resource.id, foundBy)] : []),
  ];
}

function describeFailure(failure: NonNullable<ResourceView["lastFailure"]>, alreadySaid: string): string[] {
  const request = failure.requestId === undefined ? "" : ` (request id ${failure.requestId})`;
  const detail = alreadySaid.includes(failure.message) ? "" : `: ${failure.message}`;
  return [
    `latest failure, at ${displayTime(failure.at)}: ${failure.code}${detail}${request}`,
    `next try at ${displayTime(failure.retryAt)}, after ${plural(failure.count, "failure")}`,
  ];
}

export function needsAttention(resource: ResourceView): boolean {
  // A Terraform address only names the resource, so it is no reason to list one.
  const hasRemarks = remarksOn({ ...resource, address: undefined }).length > 0;
  return resource.state !== "in-sync" || resource.reason === "Accepted" || hasRemarks;
}

/** Counts resources by state, such as `9 resources: 8 in-sync, 1 drifted.` */
export function summaryOf(resources: ResourceView[]): string {
  if (resources.length === 0) return "No resources.";
  return `${plural(resources.length, "resource")}: ${tally(resources.map(({ state }) => state))}.`;
}

/** Counts words, the most frequent first, such as `2 create, 1 delete`. */
export function tally(words: string[]): string {
  return [...groupBy(words, (word) => word)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([word, { length }]) => `${length} ${word}`)
    .join(", ");
}

export function describeCall({ method, endpoint, paths }: CallSummary): string {
  const call = endpoint?.endsWith("/tags/default") ? "the Tags API" : `${method}${endpoint ? ` ${endpoint}` : ""}`;
  return `by ${call}${paths.length > 0 ? `: ${paths.join(", ")}` : ""}`;
}
