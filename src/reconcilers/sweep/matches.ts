/** Decides which resources a selector rule may match, and stores a declaration for each. */
import type { Failed } from "../../arm/cloud.ts";
import { currentApiVersion } from "../../arm/versions.ts";
import { factsOf, isBuiltIn } from "../../catalog/facts.ts";
import { childTypesOf } from "../../catalog/schema.ts";
import { allowsScope } from "../../observe/bounds.ts";
import type { Context } from "../../observe/context.ts";
import { collectionOf, idKey, parseId, subscriptionIn } from "../../spec/id.ts";
import { isChildType, matchesGroups } from "../../spec/selector.ts";
import { draftOfMatch, isForbidden, isMatch, redeclare } from "../../state/declarations.ts";
import type { Declaration, SelectorRule } from "../../state/documents.ts";
import { declarerOf, partitionOf, selectorRuleKey } from "../../state/keys.ts";
import type { ResourceRecord } from "../../state/resource-record.ts";
import type { Stored } from "../../state/table.ts";
import { unlessDamaged } from "../../store/errors.ts";

/** What the store holds about one resource. */
export interface StoredResource {
  declarations: Stored<Declaration>[];
  record: ResourceRecord | undefined;
}

/** Whether the rule can match the resource, as far as its id tells. */
export function mayMatch({ settings }: Context, rule: SelectorRule, id: string): boolean {
  const name = parseId(id)?.name.toLowerCase();
  if (name === undefined || partitionOf(id) !== selectorRuleKey(rule).partition || !allowsScope(settings, id)) {
    return false;
  }
  if (rule.origin.kind === "selector") {
    return matchesGroups(rule.origin.selector, id) && !(isOnChildren(rule) && isAzuresOwn(rule, id));
  }
  // A listing of role assignments or locks includes those of the scopes above and below.
  const isMember = idKey(collectionOf(id)) === idKey(rule.path);
  const expected = [...(rule.inline ?? []), ...factsOf(rule.type).builtIn];
  return isMember && !expected.some((other) => other.toLowerCase() === name);
}

export function isOnChildren({ origin, type }: SelectorRule): boolean {
  return origin.kind === "selector" && isChildType(type);
}

/** Azure also makes a setting such as `blobServices/default`, but its values are people's, so a body may be about them. */
function isAzuresOwn({ type, body }: SelectorRule, id: string): boolean {
  if (!isBuiltIn(id)) return false;
  const isSetting = childTypesOf(collectionOf(type)).some((it) => idKey(it.type) === idKey(type) && it.hasFixedName);
  return !isSetting || Object.keys(body).length === 0;
}

/** A `mustnothave` rule covers only unmanaged resources, never those that a set names or owns. */
export function isExempt(rule: SelectorRule, { declarations, record }: StoredResource): boolean {
  return isForbidden(rule) && (record?.owner !== undefined || declarations.some(({ value }) => !isMatch(value)));
}

export function existingMatch(rule: SelectorRule, { declarations }: StoredResource): Stored<Declaration> | undefined {
  return declarations.find(({ value }) => declarerOf(value) === declarerOf(rule));
}

export async function apiVersionOf({ cloud }: Context, rule: SelectorRule): Promise<string | Failed> {
  const subscription = subscriptionIn(rule.path);
  return rule.apiVersion ?? currentApiVersion(cloud, subscription, rule.type);
}

/**
 * Declares the match, or brings it up to date with its rule. True if there was anything to change.
 * A match keeps an approval that it has been given, and gains one only from a sweep that `approves`.
 */
export async function declareMatch(
  { state, clock }: Context,
  rule: SelectorRule,
  match: { id: string; apiVersion: string; known: StoredResource; approves: boolean },
): Promise<boolean> {
  const current = existingMatch(rule, match.known);
  const approved = isForbidden(rule) && (match.approves || current?.value.approvedAt === rule.approvedAt);
  const draft = {
    ...draftOfMatch(rule, current?.value.id ?? match.id, match.apiVersion),
    approvedAt: approved ? rule.approvedAt : undefined,
  };
  const declaration = redeclare(current?.value, draft, { revision: rule.revision, now: clock.now() });
  if (declaration === undefined) return false;
  // Losing this race is harmless: an event has just declared the match, or its reconcile has just found it gone. A
  // damaged row is reported by the resource reconciler, which is enqueued next.
  await unlessDamaged(state.declare(declaration, current?.version));
  return true;
}
