/** Pure questions about declarations, and the ways to make one. */

import { field, type Json, type JsonObject, sameJson, textAt } from "../base/json.ts";
import { factsOf } from "../catalog/facts.ts";
import type { Digest } from "../diff/model.ts";
import { seal } from "../diff/seal.ts";
import { knownPart } from "../diff/unknowns.ts";
import { collectionUnder, idKey, type ResourceId, subscriptionIn } from "../spec/id.ts";
import type { Policy, ResourceSpec } from "../spec/model.ts";
import { covers } from "../spec/path.ts";
import { patternOf } from "../spec/patterns.ts";
import { effectivePolicy } from "../spec/policy.ts";
import { isChildType } from "../spec/selector.ts";
import { terraformAddressIn } from "../spec/terraform-address.ts";
import type { Declaration, Origin, SelectorRule } from "./documents.ts";
import type { Formatted } from "./format.ts";
import { partitionFor } from "./keys.ts";
import type { Entry, ResourceRecord } from "./resource-record.ts";

/** What a declaration wants of its resource. */
export type Want =
  /** Its set names the resource, and wants it to exist as declared. */
  | { kind: "present" }
  /** `mustnothave`, by name or, if `matched`, through a selector or an `exclusive` collection. */
  | { kind: "absent"; matched: boolean }
  /** A selector wants these values of the resource, for as long as it exists and matches. */
  | { kind: "match" }
  /** The resource has left its set, or is a `retired` member of a pool, and is to be deleted. */
  | { kind: "prune"; retired: boolean }
  /** The resource has left its set, and is to be left as it is. */
  | { kind: "orphan" };

export function wantOf(declaration: Declaration): Want {
  const fate = declaration.dropped?.fate;
  if (fate) return fate === "orphan" ? { kind: "orphan" } : { kind: "prune", retired: fate === "retire" };
  if (isForbidden(declaration)) return { kind: "absent", matched: isMatch(declaration) };
  return { kind: isMatch(declaration) ? "match" : "present" };
}

/** Found by a selector or by `exclusive`, rather than named by its set. */
export function isMatch(declaration: Pick<Declaration, "origin">): boolean {
  return "watch" in declaration.origin;
}

export function isForbidden({ policy }: Pick<Declaration, "policy">): boolean {
  return policy.complianceType === "mustnothave";
}

/** A `mustnothave` selector with a body, which matches only what has the body's values. */
export function isNarrowed(rule: Pick<Declaration, "origin" | "policy" | "body">): boolean {
  return rule.origin.kind === "selector" && isForbidden(rule) && Object.keys(rule.body).length > 0;
}

/** Whether the declaration's body is compared with Azure's, so that its references must be resolved. */
export function usesBody(declaration: Declaration): boolean {
  return !declaration.dropped && (!isForbidden(declaration) || isNarrowed(declaration));
}

/** Whether a set names the resource and wants it to exist. */
export function isWanted(declaration: Pick<Declaration, "origin" | "policy" | "dropped">): boolean {
  return !declaration.dropped && !isMatch(declaration) && !isForbidden(declaration);
}

/** Checks for an own property, because a set may be named `constructor`. */
export function entryIn(record: ResourceRecord | undefined, declarer: string): Entry | undefined {
  return record && Object.hasOwn(record.entries, declarer) ? record.entries[declarer] : undefined;
}

/** The bodies that Azure may hold: the last applied, and those attempted since. */
export function sentBodies(entry: Pick<Entry, "applied" | "attempted">): JsonObject[] {
  return [...(entry.applied ? [entry.applied.body] : []), ...(entry.attempted ?? [])];
}

/** Every body that Armature sent and whose fields may still be on the resource, oldest first. */
export function previousBodies(entry: Pick<Entry, "applied" | "attempted" | "superseded"> | undefined): JsonObject[] {
  return entry ? [...(entry.superseded ?? []), ...sentBodies(entry)] : [];
}

/** Whether a dropped resource is gone, which is its only way to be `in-sync`. It stays declared in case it reappears. */
export function hasLeft({ dropped, set, generation }: Declaration, record: ResourceRecord | undefined): boolean {
  const entry = entryIn(record, set);
  return dropped !== undefined && entry?.generation === generation && entry.status.state === "in-sync";
}

export function enforces({ policy }: Pick<Declaration, "policy">): boolean {
  return policy.remediationAction === "enforce";
}

/** The lists in a parent's body whose items are children of this type. */
export function embeddingsOf(parentType: string, childType: string): string[] {
  return Object.entries(factsOf(parentType).embedded)
    .filter(([, collection]) => idKey(`${parentType}/${collection}`) === idKey(childType))
    .map(([path]) => path);
}

/** The parent's own body declares the child, as a security group's does its rules. An unknown name may be the child's. */
export function declaresInline(parent: Declaration, child: ResourceId): boolean {
  if (hasUnknownChildren(parent, child.type)) return true;
  return embeddingsOf(parent.type, child.type).some((path) => {
    const items = path.split(".").reduce<Json | undefined>(field, parent.body);
    return Array.isArray(items) && items.some((item) => textAt(item, "name")?.toLowerCase() === idKey(child.name));
  });
}

/** Whether the parent's body embeds children of this type whose names cannot be known. */
export function hasUnknownChildren(parent: Pick<Declaration, "type" | "body">, childType: string): boolean {
  const lists = [...embeddingsOf(parent.type, childType), `properties.${childType.split("/").at(-1)}`];
  return knownPart(parent.type, parent.body).unknowns.some(({ path, list }) =>
    lists.some((embedding) => covers(list ?? path, patternOf(embedding))),
  );
}

/** A declaration without its revision, generation and time. */
export type Draft = Omit<Declaration, "revision" | "addedIn" | "generation" | "declaredAt">;

export function draftOf(
  spec: ResourceSpec,
  from: { set: string; origin: Origin; policy: Policy; dependents: string[]; digest: Digest } & Formatted,
): Draft {
  return {
    format: from.format,
    id: spec.id,
    type: spec.type,
    apiVersion: spec.apiVersion,
    set: from.set,
    origin: from.origin,
    body: seal(spec.type, spec.body, from.digest),
    policy: effectivePolicy(from.policy, spec.policy),
    overrides: spec.policy,
    ignore: spec.ignore,
    sharedLists: spec.sharedLists,
    lookedUp: spec.lookedUp,
    openLists: spec.openLists,
    dependsOn: spec.dependsOn,
    dependents: from.dependents,
    address: terraformAddressIn(spec.key),
    exclusiveIn: spec.exclusive.length > 0 ? spec.exclusive.map((name) => partitionUnder(spec, name)) : undefined,
  };
}

function partitionUnder(parent: ResourceSpec, collection: string): string {
  return partitionFor(subscriptionIn(parent.id), collectionUnder(parent, collection).type);
}

function substanceOf(draft: Draft): unknown {
  const { apiVersion, origin, body, policy, ignore, sharedLists, dependsOn, dropped, approvedAt } = draft;
  const { lookedUp, openLists } = draft;
  return { apiVersion, origin, body, policy, ignore, sharedLists, dependsOn, dropped, approvedAt, lookedUp, openLists };
}

/**
 * The declaration to store, or undefined if nothing changed. A change to bookkeeping alone keeps the generation, so the
 * resource is not reconciled for it.
 */
export function redeclare(
  current: Declaration | undefined,
  draft: Draft,
  { revision, now }: { revision: number; now: number },
): Declaration | undefined {
  if (current === undefined || !sameJson(substanceOf(current), substanceOf(draft))) {
    // The generation comes from the clock, so that a new declaration never repeats the generation of a deleted one.
    const generation = Math.max(now, (current?.generation ?? 0) + 1);
    return { ...draft, revision, addedIn: current?.addedIn ?? revision, generation, declaredAt: now };
  }
  return sameJson(bookkeepingOf(draft), bookkeepingOf(current)) ? undefined : { ...current, ...bookkeepingOf(draft) };
}

function bookkeepingOf({ dependents, overrides, exclusiveIn, address, format = 1 }: Draft): Partial<Draft> {
  return { dependents, overrides, exclusiveIn, address, format };
}

/** The declaration for a resource that a selector rule may match. The resource reconciler confirms the match. */
export function draftOfMatch(rule: SelectorRule, id: string, apiVersion: string): Draft {
  const { type, set, origin, body, policy, ignore, sharedLists, format } = rule;
  return {
    // Release 0.1.0 cannot search a child type, but would correct or delete a match that it found in the store.
    format: origin.kind === "selector" && isChildType(type) ? 2 : format,
    id,
    type,
    apiVersion,
    set,
    origin,
    body,
    policy,
    overrides: {},
    ignore,
    sharedLists,
    dependsOn: [],
    dependents: [],
  };
}
