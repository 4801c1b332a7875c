/** Parses ARM ids. Azure compares ids case-insensitively, so maps and row keys use `idKey`. */

export const GROUP_TYPE = "Microsoft.Resources/resourceGroups";
const SUBSCRIPTION_TYPE = "Microsoft.Resources/subscriptions";

export interface ResourceId {
  id: string;
  /** Such as `Microsoft.Network/virtualNetworks/subnets`. */
  type: string;
  name: string;
  kind: "subscription" | "group" | "resource" | "child" | "extension";
  subscription: string | undefined;
  resourceGroup: string | undefined;
  /** The parent resource, the resource that this extends, or else the group or subscription. */
  container: ResourceId | undefined;
}

export function idKey(id: string): string {
  return id.toLowerCase();
}

/** Refuses dots, separators and control characters, which could make a URL address a different resource than the id. */
function isSegment(segment: string): boolean {
  return segment.trim() !== "" && segment !== "." && segment !== ".." && !/[\\?#\p{Cc}\p{Cs}]/u.test(segment);
}

/** Far more than any of Azure's ids has. Functions that walk up an id are recursive. */
const MAX_SEGMENTS = 200;

/** A cache, because a reconcile parses the same few ids many times. */
const cache = new Map<string, ResourceId | undefined>();
const MAX_CACHED_IDS = 1000;

/** Undefined for anything that is not the id of one resource. A trailing slash is allowed. */
export function parseId(text: string): Readonly<ResourceId> | undefined {
  if (!cache.has(text)) {
    if (cache.size >= MAX_CACHED_IDS) cache.clear();
    cache.set(text, parse(text));
  }
  return cache.get(text);
}

/** The container comes from the cache, so that a large estate's ids share their ancestors. */
function parse(text: string): ResourceId | undefined {
  const id = text.endsWith("/") ? text.slice(0, -1) : text;
  const [lead, ...segments] = id.split("/");
  if (lead !== "" || segments.length > MAX_SEGMENTS) return undefined;
  const widthAt = (at: number): number => (segments[at]?.toLowerCase() === "providers" ? 4 : 2);
  let last = 0;
  while (last + widthAt(last) < segments.length) last += widthAt(last);
  const own = segments.slice(last);
  if (own.length !== widthAt(last) || !own.every(isSegment)) return undefined;
  if (last === 0) return step(id, undefined, own);
  const container = parseId(id.slice(0, -own.join("/").length - 1));
  return container && step(id, container, own);
}

function step(id: string, container: ResourceId | undefined, segments: string[]): ResourceId | undefined {
  const word = segments[0]?.toLowerCase();
  const name = segments.at(-1) ?? "";
  const common = {
    id,
    name,
    container,
    subscription: container?.subscription,
    resourceGroup: container?.resourceGroup,
  };
  const inScope = container === undefined || container.kind === "subscription" || container.kind === "group";
  if (word === "providers") {
    return { kind: inScope ? "resource" : "extension", type: `${segments[1]}/${segments[2]}`, ...common };
  }
  if (container === undefined) {
    return word === "subscriptions"
      ? { kind: "subscription", type: SUBSCRIPTION_TYPE, ...common, subscription: name }
      : undefined;
  }
  if (container.kind === "subscription" && word === "resourcegroups") {
    return { kind: "group", type: GROUP_TYPE, ...common, resourceGroup: name };
  }
  return inScope ? undefined : { kind: "child", type: `${container.type}/${segments[0]}`, ...common };
}

/** Parses an id that has already been validated. Failure is a bug. */
export function mustParseId(text: string): ResourceId {
  const id = parseId(text);
  if (id === undefined) throw new Error(`not an ARM id: ${text}`);
  return id;
}

/** Nearest first, up to the subscription. */
export function ancestorsOf(id: ResourceId): ResourceId[] {
  return id.container === undefined ? [] : [id.container, ...ancestorsOf(id.container)];
}

/** The path of the collection that lists this resource and its siblings. */
export function collectionOf(id: string): string {
  return id.slice(0, id.lastIndexOf("/"));
}

/** A collection beneath a resource, named as in `exclusive`: by its child segments, or by an extension's full type. */
export function collectionUnder(
  parent: Pick<ResourceId, "id" | "type">,
  collection: string,
): { path: string; type: string; isExtension: boolean } {
  const isExtension = /^[^/]+\.[^/]+\//.test(collection);
  if (isExtension) return { path: `${parent.id}/providers/${collection}`, type: collection, isExtension };
  // A nested collection includes the names of its parents, as in `blobServices/default/containers`.
  const levels = collection.split("/").filter((_, at) => at % 2 === 0);
  return { path: `${parent.id}/${collection}`, type: [parent.type, ...levels].join("/"), isExtension };
}

/** The subscription in any ARM path, including a path that is not an id, such as that of a listing. */
export function subscriptionIn(path: string): string | undefined {
  return /^\/subscriptions\/([^/]+)/i.exec(path)?.[1];
}

export function isBeneath(id: string, ancestor: string): boolean {
  return idKey(id).startsWith(`${idKey(ancestor)}/`);
}

export function isAtOrBeneath(id: string, ancestor: string): boolean {
  return idKey(id) === idKey(ancestor) || isBeneath(id, ancestor);
}

/** A short name for people: `virtualNetworks/hub/subnets/web`. */
export function shortName(id: string): string {
  const at = idKey(id).indexOf("/providers/");
  if (at < 0) return id.split("/").slice(-2).join("/");
  return id
    .slice(at)
    .replace(/\/providers\/[^/]+/gi, "")
    .slice(1);
}

/** A resource's name in reports, such as `rg-hub/virtualNetworks/hub/subnets/web`. */
export function displayName(id: string): string {
  const parsed = parseId(id);
  return parsed?.resourceGroup && parsed.kind !== "group" ? `${parsed.resourceGroup}/${shortName(id)}` : shortName(id);
}
