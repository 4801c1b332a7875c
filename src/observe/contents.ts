/** What would go with a resource if it were deleted, as Azure tells it now. */
import type { Cloud, Failed } from "../arm/cloud.ts";
import { failed } from "../arm/errors.ts";
import { currentApiVersion, GROUP_API_VERSION } from "../arm/versions.ts";
import { isObject, type JsonObject, listOf, textAt } from "../base/json.ts";
import { isDeclaredInline, isDefaultChild } from "../catalog/children.ts";
import { factsOf, isBuiltIn } from "../catalog/facts.ts";
import { idKey, mustParseId, parseId } from "../spec/id.ts";
import { parsePath, valueAt } from "../spec/path.ts";
import type { Declaration } from "../state/documents.ts";
import { collectionsToSearch, isMissingCollection, listCollection } from "./children.ts";
import { type FailedListing, idOfItem, listAll } from "./pages.ts";

export interface Content {
  id: string;
  body: JsonObject;
}

type Contents = { kind: "contents"; contents: Content[] } | Failed;

/** A group's listing is a cache in which deleted resources linger. This many are checked by a point read. */
const MAX_CHECKED = 20;

/** A listing that the budget stops this far in would start again at every retry, and spend the budget each time. */
const MAX_PAGES_REPEATED = 20;

/** Leaves out what the declaration itself lists, and what Azure made along with the resource. */
export async function contentsOf(
  cloud: Cloud,
  declaration: Declaration,
  observed: JsonObject,
  skipsDefaults: boolean,
): Promise<Contents> {
  const isGroup = mustParseId(declaration.id).kind === "group";
  const found = isGroup
    ? await membersOf(cloud, declaration.id)
    : await childrenOf(cloud, declaration, observed, skipsDefaults);
  if (found.kind === "failed") return found;
  const contents = found.contents.filter(({ id }) => !isBuiltIn(id));
  if (!isGroup) return { kind: "contents", contents };
  const gone = await Promise.all(contents.slice(0, MAX_CHECKED).map(({ id }) => isGone(cloud, id)));
  return { kind: "contents", contents: contents.filter((_, at) => !gone[at]) };
}

async function membersOf(cloud: Cloud, group: string): Promise<Contents> {
  const listing = await listAll(cloud, `${group}/resources`, GROUP_API_VERSION);
  return listing.kind === "failed"
    ? unlisted(listing)
    : { kind: "contents", contents: identified(group, listing.items) };
}

async function childrenOf(
  cloud: Cloud,
  declaration: Declaration,
  observed: JsonObject,
  skipsDefaults: boolean,
): Promise<Contents> {
  const { id, type, apiVersion, body } = declaration;
  const embedded = Object.entries(factsOf(type).embedded);
  const contents = embedded.flatMap(([path, collection]) => identified(`${id}/${collection}`, itemsAt(observed, path)));
  const collections = await collectionsToSearch(
    cloud,
    { id: mustParseId(id), apiVersion, body: observed },
    skipsDefaults,
  );
  if (!Array.isArray(collections)) return collections;
  for (const { collection, apiVersion, countsDefaults } of collections) {
    const listing = await listCollection(cloud, `${id}/${collection}`, apiVersion);
    if (listing.kind === "failed") {
      if (isMissingCollection(listing) && !deniesParent(listing)) continue;
      return unlisted(listing);
    }
    for (const child of identified(`${id}/${collection}`, listing.items)) {
      const isPart = isDefaultChild(child.id, child.body) || isDeclaredInline(child.id, body, observed);
      if (countsDefaults || !isPart) contents.push(child);
    }
  }

  const undeclared = new Map(contents.map((content) => [idKey(content.id), content]));
  for (const [path, collection] of embedded) {
    for (const item of itemsAt(body, path)) undeclared.delete(idKey(`${id}/${collection}/${textAt(item, "name")}`));
  }
  return { kind: "contents", contents: [...undeclared.values()] };
}

/** The parent was read a moment ago, so a 404 that blames it is stale or means that there is nothing left to delete. */
function deniesParent({ failure }: FailedListing): boolean {
  return /^(ParentResource|ResourceGroup)NotFound$/i.test(failure.code);
}

function unlisted({ failure, pages }: FailedListing): Failed {
  if (failure.class !== "deferred" || pages < MAX_PAGES_REPEATED) return failed(failure);
  const message = `The listing had not ended after ${pages} pages, when the budget for reads ran out.`;
  return failed({ class: "blocked", code: "EndlessListing", message });
}

function itemsAt(body: JsonObject, path: string): JsonObject[] {
  return listOf(valueAt(body, parsePath(path) ?? [])).filter(isObject);
}

function identified(collection: string, items: JsonObject[]): Content[] {
  return items.map((body) => ({ id: idOfItem(collection, body), body }));
}

async function isGone(cloud: Cloud, id: string): Promise<boolean> {
  const parsed = parseId(id);
  const apiVersion = parsed && (await currentApiVersion(cloud, parsed.subscription, parsed.type));
  // A deferred read counts as a member that is still there, so this one must not queue behind new work.
  return (
    typeof apiVersion === "string" && (await cloud.get({ id, apiVersion }, { providerReads: 1 })).kind === "absent"
  );
}
