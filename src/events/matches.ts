/** Finds the selector rules, and the rules for additions, that a written resource may newly match. */
import type { Failure } from "../arm/cloud.ts";
import { isTemporary } from "../arm/refusals.ts";
import { factsOf } from "../catalog/facts.ts";
import { loadCandidate } from "../observe/additions.ts";
import type { Context } from "../observe/context.ts";
import { sweepItem, type WorkItem } from "../reconcilers/reconciler.ts";
import { declareAddition } from "../reconcilers/sweep/additions.ts";
import {
  apiVersionOf,
  declareMatch,
  existingMatch,
  isExempt,
  mayMatch,
  type StoredResource,
} from "../reconcilers/sweep/matches.ts";
import type { ResourceId } from "../spec/id.ts";
import { matchesGroups } from "../spec/selector.ts";
import { additionsPartition } from "../state/additions.ts";
import { isMatch } from "../state/declarations.ts";
import type { SelectorRule } from "../state/documents.ts";
import { partitionOf, selectorRuleKey } from "../state/keys.ts";

/** Lists a partition's rules, once for a batch of events. */
export type RulesFor = (partition: string) => Promise<SelectorRule[]>;

interface Written {
  resource: ResourceId;
  known: StoredResource;
}

export interface NewMatches {
  /** The resource has a new declaration, and must be reconciled. */
  isDeclared: boolean;
  /** The searches to run in place of a declaration that could not be made. */
  sweeps: WorkItem[];
}

/**
 * Declares the resource under each selector rule that may match it. An event carries no tags, so the resource
 * reconciler checks the match, and removes the declaration if it is wrong.
 */
export async function declareMatches(
  context: Context,
  { resource: { id }, known }: Written,
  rulesFor: RulesFor,
): Promise<NewMatches> {
  const partition = partitionOf(id);
  const found: NewMatches = { isDeclared: false, sweeps: [] };
  for (const rule of await rulesFor(partition)) {
    if (!mayMatch(context, rule, id) || isExempt(rule, known) || existingMatch(rule, known)) continue;
    const apiVersion = await apiVersionOf(context, rule);
    if (typeof apiVersion === "string") {
      await declareMatch(context, rule, { id, apiVersion, known, approves: false });
      found.isDeclared = true;
    } else found.sweeps.push(...sweepsAfter(apiVersion.failure, partition));
  }
  return found;
}

export async function declareIfAdded(
  context: Context,
  { resource, known }: Written,
  rulesFor: RulesFor,
): Promise<NewMatches> {
  const partition = additionsPartition(resource.subscription);
  const rules = known.declarations.every(({ value }) => isMatch(value)) ? await rulesFor(partition) : [];
  const declared =
    rules.length > 0 && (await declareAddition(context, rules, await loadCandidate(context.state, resource, false)));
  return {
    isDeclared: declared === true,
    sweeps: typeof declared === "boolean" ? [] : sweepsAfter(declared, partition),
  };
}

/**
 * Looking up the resource's API version has failed. A sweep retries, so it is started at once if the failure may pass.
 * Otherwise the next resync meets the same failure, and reports it.
 */
function sweepsAfter(failure: Failure, partition: string): WorkItem[] {
  return isTemporary(failure) ? [sweepItem(partition)] : [];
}

/** A parent's PUT can add children that get no event of their own, so the selectors on their type search again. */
export async function searchesWithin(parent: ResourceId, rulesFor: RulesFor): Promise<WorkItem[]> {
  const children = Object.values(factsOf(parent.type).embedded).map((collection) => `${parent.id}/${collection}/any`);
  const rules = (await Promise.all(children.map(partitionOf).map(rulesFor))).flat();
  return rules
    .filter(({ origin }) => origin.kind === "selector" && matchesGroups(origin.selector, parent.id))
    .map((rule) => sweepItem(selectorRuleKey(rule).partition));
}
