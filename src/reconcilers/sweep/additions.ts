/** Searches one subscription for the additions to all of its sets at once, and declares each as a match. */
import type { Failure } from "../../arm/cloud.ts";
import { isLoginFailure, isNoSuchCollection } from "../../arm/refusals.ts";
import { currentApiVersion } from "../../arm/versions.ts";
import { groupBy } from "../../base/group-by.ts";
import { type JsonObject, textAt } from "../../base/json.ts";
import { isHarmlessMember, LOCK } from "../../catalog/access.ts";
import { isMadeByAzure } from "../../catalog/made-by-azure.ts";
import { pendingIds } from "../../observe/additions.ts";
import { shortHash } from "../../observe/assessment.ts";
import { allowsScope } from "../../observe/bounds.ts";
import type { Context } from "../../observe/context.ts";
import { idOfItem, Pager } from "../../observe/pages.ts";
import { idKey, parseId } from "../../spec/id.ts";
import { additionsRuleKey, type Candidate, draftOfAddition } from "../../state/additions.ts";
import type { AdditionsProgress, Search, SweepRecord } from "../../state/collections.ts";
import { redeclare } from "../../state/declarations.ts";
import type { Declaration, SelectorRule } from "../../state/documents.ts";
import { declarerOf, partitionOf, recordKey } from "../../state/keys.ts";
import { unlessDamaged } from "../../store/errors.ts";
import { failedSearch } from "../search-failure.ts";
import { type AdditionListing, additionListings } from "./addition-listings.ts";
import type { Partition } from "./partition.ts";
import type { SweepReader } from "./reader.ts";

interface SearchInputs {
  reader: SweepReader;
  rules: SelectorRule[];
  progress: AdditionsProgress;
  consider: (listing: AdditionListing, item: JsonObject) => Promise<Failure | undefined>;
}

/** Ends all of `searches` together, or keeps its progress in the first of them. Returns the ids of new matches. */
export async function searchAdditions(
  reader: SweepReader,
  partition: Partition,
  { searches, failures }: { searches: Record<string, Search> } & Pick<SweepRecord, "failures">,
  { remembersLocks = true } = {},
): Promise<string[]> {
  const { context } = reader;
  for (const declarer of Object.keys(searches)) if (!partition.watches.has(declarer)) delete searches[declarer];
  const rules = Object.keys(searches).flatMap((declarer) => partition.watches.get(declarer) ?? []);
  const [[first], [lead]] = [rules, Object.values(searches)];
  if (first === undefined || lead === undefined) return [];

  const [declarations, pending] = await Promise.all([
    context.state.declarationsBeneath(first.path),
    pendingIds(context.state),
  ]);
  const byId = groupBy(declarations, ({ id }) => idKey(id));
  const declarationsOf = (id: string): Declaration[] => byId.get(idKey(id)) ?? [];
  const found: string[] = [];
  const consider: SearchInputs["consider"] = async (listing, item) => {
    const id = parseId(idOfItem(listing.path, item));
    if (id === undefined || pending.has(idKey(id.id)) || isMadeByAzure(id, item)) return undefined;
    // A listing that leaves out `properties` says nothing of a container's public access.
    if (item.properties !== undefined && isHarmlessMember(id.type, item)) return undefined;
    if (/^deleting$/i.test(textAt(item, "properties", "provisioningState") ?? "")) return undefined;
    const candidate = { id, declarationsOf, isListed: listing.type === undefined };
    const declared = await declareAddition(context, rules, candidate, listing.type && listing.apiVersion);
    if (declared === true) found.push(id.id);
    return typeof declared === "boolean" ? undefined : declared;
  };

  const progress = (lead.additions ??= { done: [], paging: {}, narrowed: [], failed: {} });
  const planned = additionListings(rules, declarations).filter(
    ({ type = "" }) => remembersLocks || idKey(type) !== LOCK,
  );
  const open = (): AdditionListing[] => {
    const done = new Set(progress.done);
    const isNarrowed = ({ path }: AdditionListing): boolean =>
      progress.narrowed.includes(path) || !allowsScope(context.settings, path);
    return planned
      .flatMap((it) => (it.narrower && isNarrowed(it) ? it.narrower : it))
      .filter((it) => !done.has(keyOf(it)));
  };
  while (open().length > 0) {
    if (reader.spent) return found;
    await reader.each(open(), (listing) => read({ reader, rules, progress, consider }, listing));
  }
  for (const rule of rules) {
    recordOutcome(context, rule, progress, failures);
    delete searches[declarerOf(rule)];
  }
  return found;
}

/** Short, because a cursor may hold thousands. */
function keyOf({ path }: AdditionListing): string {
  return shortHash(idKey(path)).slice(0, 10);
}

/** Reads one listing as far as the allowance goes. A failure ends that listing alone. */
async function read({ reader, progress, consider }: SearchInputs, listing: AdditionListing): Promise<void> {
  const { path, type = "resources", apiVersion } = listing;
  const position = (progress.paging[keyOf(listing)] ??= { pages: 0 });
  const pager = new Pager((nextLink) => reader.page({ path, apiVersion, nextLink }), position);
  const fail = (failure: Failure): void => {
    for (const set of listing.sets) {
      const earlier = Object.hasOwn(progress.failed, set) ? progress.failed[set] : undefined;
      progress.failed[set] = { path, type, failure, ...earlier, count: (earlier?.count ?? 0) + 1 };
    }
  };
  do {
    if (reader.spent) return;
    const before = { ...position };
    const page = await pager.next();
    if (page.kind === "failed") {
      const { failure } = page;
      if (reader.deferSearch(failure)) return;
      if (listing.narrower && failure.class === "denied" && !isLoginFailure(failure)) progress.narrowed.push(path);
      // A group or a parent that is missing is reported as that. A subscription always has its collections.
      else if (listing.narrower || position.pages > 0 || !(await isNothingThere(reader.context, listing, failure))) {
        fail(failure);
      }
      break;
    }
    for (const item of page.items) {
      const failure = await consider(listing, item);
      if (failure && reader.deferSearch(failure)) {
        progress.paging[keyOf(listing)] = before;
        return;
      }
      if (failure) fail(failure);
    }
  } while (position.nextLink !== undefined);
  delete progress.paging[keyOf(listing)];
  progress.done.push(keyOf(listing));
}

/** A parent that Armature is still creating may refuse a listing in any way. */
async function isNothingThere({ state }: Context, { parent }: AdditionListing, failure: Failure): Promise<boolean> {
  if (isNoSuchCollection(failure) || /^(Parent)?Resource(Group)?NotFound$/i.test(failure.code)) return true;
  return parent !== undefined && (await state.records.read(recordKey(parent)))?.write?.kind === "create";
}

function recordOutcome(
  context: Context,
  rule: SelectorRule,
  { failed }: AdditionsProgress,
  failures: SweepRecord["failures"],
): void {
  const { set, revision, origin, policy } = rule;
  const before = failures[declarerOf(rule)];
  delete failures[declarerOf(rule)];
  const outcome = Object.hasOwn(failed, set) ? failed[set] : undefined;
  if (outcome === undefined) return;
  const { path, type, count } = outcome;
  const others = count > 1 ? ` (${count - 1} more failed too)` : "";
  const failure = { ...outcome.failure, message: outcome.failure.message + others };
  const search = { set, type, path, revision, watch: origin.watch, severity: policy.severity };
  failures[declarerOf(rule)] = failedSearch(context, search, failure, before);
}

/** Declares the candidate under each rule to which it is a new addition. True if there was one. */
export async function declareAddition(
  { state, cloud, clock, settings }: Context,
  rules: readonly SelectorRule[],
  candidate: Candidate,
  version?: string,
): Promise<boolean | Failure> {
  const { id, type, subscription } = candidate.id;
  const declarers = candidate.declarationsOf(id).map(declarerOf);
  let isNew = false;
  for (const rule of rules) {
    const draft = declarers.includes(declarerOf(rule)) ? undefined : draftOfAddition(rule, candidate);
    if (draft === undefined || !allowsScope(settings, id)) continue;
    const apiVersion = version ?? (await currentApiVersion(cloud, subscription, type));
    if (typeof apiVersion !== "string") return apiVersion.failure;
    // The rule names the partition first, so that the set reconciler finds the match even after a crash.
    const partition = partitionOf(id);
    if (!rule.foundIn?.includes(partition)) {
      await state.selectorRules.update(additionsRuleKey(rule.set, subscription), (row) =>
        row && !row.foundIn?.includes(partition) ? { ...row, foundIn: [...(row.foundIn ?? []), partition] } : row,
      );
    }
    const declaration = redeclare(undefined, { ...draft, apiVersion }, { revision: rule.revision, now: clock.now() });
    // Losing this race is harmless: an event or a sweep has just declared the same match.
    if (declaration) await unlessDamaged(state.declare(declaration, undefined));
    isNew = true;
  }
  return isNew;
}
