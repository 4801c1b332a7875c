/** Searches Azure for what selectors and `exclusive` collections match. */

import type { Failure, Page } from "../../arm/cloud.ts";
import { HOUR } from "../../base/clock.ts";
import { field, type JsonObject, textAt } from "../../base/json.ts";
import type { Context } from "../../observe/context.ts";
import { type MatchResult, matchOf } from "../../observe/match.ts";
import { idOfItem, Pager } from "../../observe/pages.ts";
import { getResource } from "../../observe/point-read.ts";
import { Resolver } from "../../observe/references.ts";
import { idKey } from "../../spec/id.ts";
import { isAdditionsPartition } from "../../state/additions.ts";
import type { Search, SearchFailure, SweepRecord } from "../../state/collections.ts";
import { draftOfMatch, isForbidden, isNarrowed } from "../../state/declarations.ts";
import type { SelectorRule } from "../../state/documents.ts";
import { declarationKey, recordKey, selectorRuleKey } from "../../state/keys.ts";
import { failedSearch } from "../search-failure.ts";
import { searchAdditions } from "./additions.ts";
import { listChildren } from "./child-search.ts";
import { newSearch } from "./cursor.ts";
import { apiVersionOf, declareMatch, existingMatch, isExempt, isOnChildren, mayMatch } from "./matches.ts";
import type { Partition } from "./partition.ts";
import { ofResources, type SweepReader } from "./reader.ts";

/** A partition's open and failed searches, by declarer. `searchSelectorRules` updates both in place. */
export interface SearchProgress extends Pick<SweepRecord, "failures"> {
  searches: Record<string, Search>;
}

/** The arguments that the steps of one rule's search share. Only `search`, its position, changes. */
interface SearchInputs {
  reader: SweepReader;
  partition: Partition;
  rule: SelectorRule;
  search: Search;
  apiVersion: string;
  match: (id: string, observed: JsonObject) => MatchResult;
  found: (id: string) => Promise<void>;
}

/** Removes each search that ends from `progress`. Returns the ids whose matches are new or have changed. */
export async function searchSelectorRules(
  reader: SweepReader,
  partition: Partition,
  progress: SearchProgress,
): Promise<string[]> {
  if (isAdditionsPartition(partition.name)) return searchAdditions(reader, partition, progress);
  const changed: string[] = [];
  await reader.each(Object.entries(progress.searches), async ([declarer, begun]) => {
    const rule = partition.watches.get(declarer);
    if (rule !== undefined) {
      const fresh = newSearch(rule);
      const search = (progress.searches[declarer] = begun.print === fresh.print ? begun : fresh);
      const end = await advance({ reader, partition, rule, search }, changed);
      if (end === "unfinished" || (end !== "finished" && reader.deferSearch(end))) return;
      if (end === "finished") {
        delete progress.failures[declarer];
        await spendApproval(reader.context, rule);
      } else progress.failures[declarer] = failureOf(reader.context, rule, end, progress.failures[declarer]);
    }
    delete progress.searches[declarer];
  });
  return changed;
}

async function advance(
  start: Omit<SearchInputs, "apiVersion" | "match" | "found">,
  changed: string[],
): Promise<"finished" | "unfinished" | Failure> {
  const { reader, partition, rule, search } = start;
  const apiVersion = await apiVersionOf(reader.context, rule);
  if (typeof apiVersion !== "string") return apiVersion.failure;
  // An approval lapses if a failing listing delays its use, because it was not meant for what exists days later.
  const isRecent = reader.context.clock.now() - (rule.approvedAt ?? 0) < HOUR;
  const approves = isRecent && rule.approvedAt !== rule.spentApproval;
  const found = async (id: string): Promise<void> => {
    const known = partition.knownOf(id);
    if (await declareMatch(reader.context, rule, { id, apiVersion, known, approves })) changed.push(id);
  };
  // Existing matches are updated to follow their rule, whether or not the listing shows them.
  for (const { id } of partition.matchesOf(rule)) await found(id);
  const inputs = { ...start, apiVersion, found, match: await matcherOf(reader.context, rule, apiVersion) };
  const failure = (await (isOnChildren(rule) ? readChildren : readPages)(inputs)) ?? (await readUnsure(inputs));
  return failure ?? (search.listed && search.unsure.length === 0 ? (search.failure ?? "finished") : "unfinished");
}

/** A reference that cannot be resolved here leaves a match unsure, for the resource reconciler to decide. */
async function matcherOf(context: Context, rule: SelectorRule, apiVersion: string): Promise<SearchInputs["match"]> {
  const resolver = new Resolver(context, { urgent: false, readsVault: false });
  const { body } = isNarrowed(rule) ? await resolver.resolve(rule, undefined) : rule;
  const digest = await context.state.digest();
  return (id, observed) => matchOf(draftOfMatch(rule, id, apiVersion), body, { observed, digest });
}

function readChildren(inputs: SearchInputs): Promise<Failure | undefined> {
  return listChildren({ ...inputs, onItem: (item) => consider(inputs, item) });
}

async function readPages(inputs: SearchInputs): Promise<Failure | undefined> {
  const { reader, rule, search } = inputs;
  const pager = new Pager(() => nextPage(inputs), search);
  while (!search.listed && !reader.spent) {
    const page = await pager.next();
    if (page.kind === "failed") return page.failure;
    for (const item of page.items) await consider(inputs, item);
    search.listed = search.nextLink === undefined;
  }
  if (search.showsTags && !isNarrowed(rule)) search.unsure = [];
  return undefined;
}

/**
 * A 404 means an empty collection only while its parent does not exist. A misspelt collection answers 404 too, and a
 * selector lists a whole subscription, where a 404 never means that there is nothing to find.
 */
async function nextPage({ reader, rule, search, apiVersion }: SearchInputs): Promise<Page> {
  const { origin, path, set } = rule;
  const page = await reader.page({ path, apiVersion, nextLink: search.nextLink }, { keep: true });
  if (page.kind !== "failed" || page.failure.status !== 404) return page;
  if (origin.kind !== "exclusive" || search.pages > 0) return page;

  const { state, cloud } = reader.context;
  const parent = await state.declarations.read(declarationKey(origin.parent, set));
  if (parent === undefined) return page;
  const reading = await cloud.get({ id: parent.id, apiVersion: parent.apiVersion });
  if (reading.kind === "failed") return reading;
  const isBeingMade = (await state.records.read(recordKey(parent.id)))?.write?.kind === "create";
  if (reading.kind === "absent" || isBeingMade) return { kind: "page", items: [] };
  // The parent may have been made since the listing was refused.
  const again = ofResources(await cloud.list(path, apiVersion));
  if (again.kind !== "failed" || again.failure.status !== 404) return again;
  const advice = "Its parent exists, so check the name under `exclusive`.";
  return { kind: "failed", failure: { ...again.failure, message: `${again.failure.message} ${advice}` } };
}

async function consider(
  { reader, partition, rule, search, match, found }: SearchInputs,
  item: JsonObject,
): Promise<void> {
  const id = idOfItem(rule.path, item);
  if (field(item, "tags") !== undefined) search.showsTags = true;
  const known = partition.knownOf(id);
  if (existingMatch(rule, known) || isExempt(rule, known) || !mayMatch(reader.context, rule, id)) return;
  if (isSpared(rule, item)) return;
  const listed = match(id, item);
  if (listed.kind === "yes") await found(id);
  else if (listed.kind === "unsure" || listed.lacks || mayHideTags(rule, search)) search.unsure.push(id);
}

/** A listing in which nothing has tags may be one that leaves them out. */
function mayHideTags({ origin }: SelectorRule, { showsTags }: Search): boolean {
  return !showsTags && origin.kind === "selector" && Object.keys(origin.selector.tags).length > 0;
}

/** Makes a point read of each resource whose listed item showed too little to decide a match. */
async function readUnsure({
  reader,
  rule,
  search,
  apiVersion,
  match,
  found,
}: SearchInputs): Promise<Failure | undefined> {
  if (!search.listed) return undefined;
  const settled = new Set<string>();
  let failure: Failure | undefined;
  await reader.each(search.unsure, async (id) => {
    const reading = await getResource(reader.context.cloud, draftOfMatch(rule, id, apiVersion), false);
    if (reading.kind === "failed") {
      if (!reader.deferSearch(reading.failure)) failure = reading.failure;
      return;
    }
    if (reading.kind === "present" && match(id, reading.body).kind !== "no") await found(id);
    settled.add(idKey(id));
  });
  search.unsure = search.unsure.filter((id) => !settled.has(idKey(id)));
  return failure;
}

/** A resource that Azure manages on behalf of another is never reported as unwanted. */
function isSpared(rule: SelectorRule, body: JsonObject): boolean {
  return isForbidden(rule) && Boolean(textAt(body, "managedBy"));
}

async function spendApproval({ state }: Context, rule: SelectorRule): Promise<void> {
  const { approvedAt, spentApproval } = rule;
  if (approvedAt === spentApproval) return;
  await state.selectorRules.update(selectorRuleKey(rule), (row) => row && { ...row, spentApproval: approvedAt });
}

function failureOf(
  context: Context,
  rule: SelectorRule,
  failure: Failure,
  before: SearchFailure | undefined,
): SearchFailure {
  const { set, type, path, revision, origin, policy } = rule;
  const search = { set, type, path, revision, watch: origin.watch, severity: policy.severity };
  return failedSearch(context, search, failure, before);
}
