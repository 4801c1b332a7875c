/** Made-up estates: what is declared, how it is put into the simulator, and how it drifts. */
import { field, isObject, type JsonObject, sameJson } from "../../src/base/json.ts";
import type { Random } from "../../src/base/random.ts";
import type { Simulator } from "../../src/simulator/simulator.ts";
import { OWNER_TAG } from "../../src/spec/tags.ts";
import { KINDS, type Kind } from "./kinds.ts";

export interface Resource {
  id: string;
  apiVersion: string;
  body: JsonObject;
  drift: JsonObject;
}

/** One subscription, declared by one set. */
export interface Estate {
  name: string;
  resources: Resource[];
  notify?: object[];
  additions?: "all";
}

export const LOCATION = "westeurope";
const PER_GROUP = 100;

export function subscriptionId(subscription: number): string {
  return `00000000-0000-0000-0000-${String(subscription + 1).padStart(12, "0")}`;
}

export function setNameOf(subscription: number): string {
  return `estate-${subscription}`;
}

export function groupId(subscription: number, group: number): string {
  return `/subscriptions/${subscriptionId(subscription)}/resourceGroups/rg-${group}`;
}

export function resourceOf(kind: Kind, group: string, index: number): Resource {
  const tags = { team: `team-${index % 7}`, environment: "production" };
  return {
    id: `${group}/providers/${kind.type}/item${index}`,
    apiVersion: kind.apiVersion,
    body: { location: LOCATION, tags, ...kind.top, properties: kind.properties(index) },
    drift: kind.drift,
  };
}

function childrenOf(parent: Resource, { child }: Kind, count: number): Resource[] {
  if (child === undefined) return [];
  return Array.from({ length: count }, (_, index) => ({
    id: `${parent.id}/${child.type}/child${index}`,
    apiVersion: parent.apiVersion,
    body: { properties: child.properties(index) },
    drift: child.drift,
  }));
}

/** Half of its resources are children, `perParent` to a collection. Parents come before their children. */
export function mixedEstate(size: number, { subscription = 0, perParent = 25, kinds = KINDS } = {}): Estate {
  const resources: Resource[] = [];
  let childrenLeft = Math.floor(size / 2);
  for (let index = 0; index < Math.ceil(size / 2); index++) {
    const kind = kinds[index % kinds.length] as Kind;
    const parent = resourceOf(kind, groupId(subscription, Math.floor(index / PER_GROUP)), index);
    const children = childrenOf(parent, kind, Math.min(perParent, childrenLeft));
    childrenLeft -= children.length;
    resources.push(parent, ...children);
  }
  return { name: setNameOf(subscription), resources };
}

/** As it would be written in a file. */
export function setOf({ name, resources, notify, additions }: Estate): object {
  return {
    apiVersion: "armature/v1",
    kind: "ResourceSet",
    name,
    policy: { correctDrift: { enabled: true }, ...(additions && { additions }) },
    ...(notify && { notify }),
    resources: resources.map(({ id, apiVersion, body }) => ({ id, apiVersion, body })),
  };
}

/** With the set's tag already on, so that Armature takes the estate up without a write. */
export function seed(azure: Simulator, { name, resources }: Estate): void {
  for (const { id, body } of resources) {
    azure.seed(id, isObject(body.tags) ? { ...body, tags: { ...body.tags, [OWNER_TAG]: name } } : body);
  }
}

export function makeDrift(azure: Simulator, { id, drift }: Resource): void {
  azure.edit(id, (body) => Object.assign(body.properties ?? {}, structuredClone(drift)));
}

/** Asks the simulator, and not Armature. */
export function isRepaired(azure: Simulator, { id, body, drift }: Resource): boolean {
  const actual = field(azure.get(id), "properties");
  return Object.keys(drift).every((key) => sameJson(field(actual, key), field(body.properties, key)));
}

/** Without repeats. */
export function sample<T>(items: readonly T[], count: number, random: Random): T[] {
  const left = [...items];
  return Array.from({ length: count }, () => left.splice(Math.floor(random() * left.length), 1)).flat();
}
