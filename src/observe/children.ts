/** Child discovery: which collections a resource can have beneath it, and what is in one. */
import type { Cloud, Failed } from "../arm/cloud.ts";
import { isNoSuchCollection } from "../arm/refusals.ts";
import { versionOfferedIn } from "../arm/versions.ts";
import { type JsonObject, textAt } from "../base/json.ts";
import { creatableChildren, isFilledByAzure, listingVersion } from "../catalog/children.ts";
import { factsOf, knownTypes } from "../catalog/facts.ts";
import { versionsOf } from "../catalog/schema.ts";
import { idKey, type ResourceId } from "../spec/id.ts";
import { valueAt } from "../spec/path.ts";
import { patternOf } from "../spec/patterns.ts";
import { type FailedListing, type Listing, listAll } from "./pages.ts";

const KNOWN_TYPES = new Set(knownTypes());

/** Whether the catalog says which children of this type to import. For any other type, its provider is asked. */
export function hasKnownChildren(type: string): boolean {
  return KNOWN_TYPES.has(idKey(type));
}

/** Release 0.1.0 had no facts for these types, so any child that their provider lists held back their delete. */
const FACTS_ADDED_LATER = new Set([
  "microsoft.compute/virtualmachinescalesets/virtualmachines",
  "microsoft.devices/provisioningservices",
  "microsoft.help/diagnostics",
  "microsoft.help/solutions",
  "microsoft.logic/integrationaccounts/assemblies",
  "microsoft.logic/integrationaccounts/maps",
  "microsoft.logic/integrationaccounts/schemas",
  "microsoft.netapp/netappaccounts/volumegroups",
  "microsoft.resources/deploymentstacks",
  "microsoft.securityinsights/onboardingstates",
]);

export function hadFactsInFirstRelease(type: string): boolean {
  return hasKnownChildren(type) && !FACTS_ADDED_LATER.has(idKey(type));
}

/** The collections that must be listed to find the children that `body` does not show in full. */
export async function childCollections(cloud: Cloud, id: ResourceId, body: JsonObject): Promise<string[] | Failed> {
  if (!hasKnownChildren(id.type)) return collectionsFromProvider(cloud, id);
  const { children, embedded } = factsOf(id.type);
  // A list whose items have ids is the collection itself. Any other, such as `agentPoolProfiles`, only describes it.
  const unshown = Object.entries(embedded).filter(([list]) => {
    const items = valueAt(body, patternOf(list));
    return !Array.isArray(items) || items.some((item) => textAt(item, "id") === undefined);
  });
  return [...children, ...unshown.map(([, collection]) => collection)];
}

export interface SearchedCollection {
  collection: string;
  apiVersion: string;
  /** Every member counts as content, even one that looks like a default of Azure's. */
  countsDefaults: boolean;
}

/**
 * The collections to list before a delete. They are those that the curated facts state, and those that the type's
 * provider or its schema names. `skipsDefaults` is false for a set that an earlier release stored: for a type that had no
 * facts in that release, all that the provider lists then counts.
 */
export async function collectionsToSearch(
  cloud: Cloud,
  { id, apiVersion, body }: { id: ResourceId; apiVersion: string; body: JsonObject },
  skipsDefaults: boolean,
): Promise<SearchedCollection[] | Failed> {
  const stated = hasKnownChildren(id.type) ? await childCollections(cloud, id, body) : [];
  if (!Array.isArray(stated)) return stated;
  const offered = await collectionsFromProvider(cloud, id);
  if (!Array.isArray(offered)) return offered;
  const certain = [...new Set([...stated, ...(skipsDefaults || hadFactsInFirstRelease(id.type) ? [] : offered)])];
  const searched = certain.map((collection) => ({ collection, apiVersion, countsDefaults: true }));
  const { children, embedded } = factsOf(id.type);

  // Providers also list actions as child types, so beside stated children only what the schemas confirm is added.
  const named = children.length > 0 ? offered.filter((it) => versionsOf(`${id.type}/${it}`).length > 0) : offered;
  const seen = new Set([...certain, ...Object.values(embedded)].map((it) => idKey(it).replace(/\/.*/, "")));
  for (const collection of [...named, ...creatableChildren(id.type, apiVersion)]) {
    if (seen.has(idKey(collection)) || isFilledByAzure(id.type, collection)) continue;
    seen.add(idKey(collection));
    searched.push({ collection, apiVersion: listingVersion(id.type, collection, apiVersion), countsDefaults: false });
  }
  return searched;
}

async function collectionsFromProvider(cloud: Cloud, { subscription, type }: ResourceId): Promise<string[] | Failed> {
  const [namespace = "", ...levels] = type.split("/");
  const provider = await cloud.providerTypes(subscription, namespace);
  if (provider.kind === "failed") return isNoSuchCollection(provider.failure) ? [] : provider;
  const prefix = `${levels.join("/").toLowerCase()}/`;
  return provider.types
    .filter(({ name }) => name.toLowerCase().startsWith(prefix))
    .map(({ name }) => name.slice(prefix.length))
    .filter((collection) => !collection.includes("/"));
}

/** Lists a collection whose API version is a guess. If ARM refuses it and names others, the newest is tried. */
export async function listCollection(cloud: Cloud, path: string, apiVersion: string): Promise<Listing> {
  const listing = await listAll(cloud, path, apiVersion);
  const offered = listing.kind === "failed" ? versionOfferedIn(listing.failure) : undefined;
  return offered === undefined ? listing : listAll(cloud, path, offered);
}

/** The only failed listing that may count as empty: Azure's first reply says that there is no such collection. */
export function isMissingCollection({ failure, pages }: FailedListing): boolean {
  return pages === 0 && isNoSuchCollection(failure);
}
