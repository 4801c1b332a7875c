/** Seeds a simulated Azure with the resources that sets declare or refer to, as if someone else had created them. */
import { createHash } from "node:crypto";
import { type Json, type JsonObject, textAt } from "../base/json.ts";
import { createBody } from "../diff/merge.ts";
import { knownPart } from "../diff/unknowns.ts";
import type { Simulator } from "../simulator/simulator.ts";
import { ancestorsOf, idKey, mustParseId, type ResourceId } from "../spec/id.ts";
import type { Policy, ResourceSet, ResourceSpec } from "../spec/model.ts";
import { parsePath, valueAt } from "../spec/path.ts";
import { effectivePolicy } from "../spec/policy.ts";
import { mapReferences, mentionedIds, parseSecretUrl, type Reference } from "../spec/references.ts";
import { holdsUnknown } from "../spec/unknown.ts";

/** A resource that should exist, with its effective policy. */
export type DesiredResource = ResourceSpec & { policy: Policy };

export function desiredResources(sets: ResourceSet[]): DesiredResource[] {
  return sets
    .flatMap((set) => set.resources.map((spec) => ({ ...spec, policy: effectivePolicy(set.policy, spec.policy) })))
    .filter(({ policy }) => policy.complianceType !== "mustnothave");
}

/** Ignores the secret's version, because a write re-reads by version the secret that an earlier reconcile read. */
export function fakeSecret(url: string): string {
  const name = parseSecretUrl(url)?.name.toLowerCase() ?? url;
  return `Made-up-1-${createHash("sha256").update(name).digest("hex").slice(0, 16)}`;
}

/**
 * Seeds the chosen resources, and placeholders for undeclared containers and referenced resources. A resource inside an
 * absent, unchosen resource is skipped until a later call.
 */
export function seedSimulator(
  azure: Simulator,
  sets: ResourceSet[],
  isChosen: (resource: DesiredResource) => boolean,
): void {
  const declared = new Map(desiredResources(sets).map((resource) => [idKey(resource.id), resource]));
  const templates = sets.flatMap(({ pools }) => pools.flatMap(({ template }) => template));
  const visited = new Set<string>();

  function make(target: ResourceId | undefined): void {
    if (target === undefined || target.kind === "subscription" || visited.has(idKey(target.id))) return;
    visited.add(idKey(target.id));
    make(target.container);
    const resource = declared.get(idKey(target.id));
    const lacksAncestor = ancestorsOf(target).some(({ id, kind }) => kind !== "subscription" && !azure.has(id));
    if (lacksAncestor || (resource && !isChosen(resource))) return;
    if (resource) makeDeclared(resource);
    else if (!azure.has(target.id) && !isPartOfDeclared(target)) azure.seed(target.id, { location: "westeurope" });
  }

  function makeDeclared({ id, type, body, dependsOn }: DesiredResource): void {
    for (const other of dependsOn) make(mustParseId(declared.get(other)?.id ?? other));
    azure.seed(
      id,
      mapReferences(withoutUnknowns(type, body), (reference) => resolve(azure, reference)),
    );
  }

  /** Whether a declared parent creates this child, as a load balancer creates its front end. */
  function isPartOfDeclared({ kind, container }: ResourceId): boolean {
    return kind === "child" && container !== undefined && declared.has(idKey(container.id));
  }

  for (const { id } of declared.values()) make(mustParseId(id));
  const referenced = [...declared.values(), ...templates].flatMap(({ id, body }) => [
    mustParseId(id).container?.id,
    ...mentionedIds(body),
  ]);
  for (const id of referenced) {
    // A role that no set declares is one of Azure's own, and a placeholder for it would be listed as unmanaged.
    if (id !== undefined && !id.includes("$(member)") && !isRole(id)) make(mustParseId(id));
  }
}

function isRole(id: string): boolean {
  return idKey(mustParseId(id).type) === "microsoft.authorization/roledefinitions";
}

function withoutUnknowns(type: string, body: JsonObject): JsonObject {
  return holdsUnknown(body) ? createBody(type, knownPart(type, body).body) : body;
}

function resolve(azure: Simulator, reference: Reference): Json {
  if ("$secret" in reference) {
    const value = fakeSecret(reference.$secret);
    azure.vault.set(parseSecretUrl(reference.$secret)?.name ?? "", value);
    return value;
  }
  const target = azure.get(reference.$resource);
  if (reference.path === "id") return textAt(target, "id") ?? reference.$resource;
  return valueAt(target, parsePath(reference.path) ?? []) ?? null;
}
