/** What sweeps remember: one row for each partition, and nothing for each resource once a sweep has ended. */
import type { Failure } from "../arm/cloud.ts";
import { unlessDamaged } from "../store/errors.ts";
import type { Range } from "../store/store.ts";
import type { SelectorRule, SetRecord } from "./documents.ts";
import { nameKey } from "./keys.ts";
import type { Backoff } from "./resource-record.ts";
import type { State } from "./state.ts";
import { Documents, type RowKey, type Stored } from "./table.ts";

/** How far a listing has been read. */
export interface Paging {
  nextLink?: string;
  pages: number;
  /** Pages in a row that held only unmanaged resources. */
  barren: number;
  /** What the reads that this listing replaces would cost. */
  worth: number;
}

/** The progress of one selector rule's search for matches. */
export interface Search {
  /** The hash of the selector rule when the search began. If the rule changes, the search restarts. */
  print: string;
  nextLink?: string;
  pages: number;
  listed?: boolean;
  /** A listed item had tags, so this listing shows tags, and an item without them has none. */
  showsTags?: boolean;
  /** Ids whose tags or values only a point read can tell. */
  unsure: string[];
  /** For a child type: the collections beneath the parents found so far that are yet to be listed. */
  collections?: string[];
  /** For a child type: why the first of those that failed could not be listed. */
  failure?: Failure;
  /** The rules for additions share their listings, so the first of their searches holds the progress of all. */
  additions?: AdditionsProgress;
}

export interface AdditionsProgress {
  /** The hashes of the listings that have ended. */
  done: string[];
  paging: Record<string, Pick<Paging, "nextLink" | "pages">>;
  /** The subscription's listings that were refused, and are made group by group instead. */
  narrowed: string[];
  /** By set: the first listing that failed, and how many have. */
  failed: Record<string, { path: string; type: string; failure: Backoff["failure"]; count: number }>;
}

/**
 * The progress of a sweep that spans several reconciles. Declarations are stored as short marks, to keep the row small.
 */
export interface Cursor {
  startedAt: number;
  /** A person is waiting for this sweep, so it skips no resource. */
  whole: boolean;
  /** Another sweep was asked for meanwhile. It starts when this one has ended. */
  next?: "routine" | "whole";
  toList: string[];
  toRead: string[];
  /** Those of `toRead` whose listed item looked different. */
  doubted: string[];
  paging: Record<string, Paging>;
  /** Listings that this sweep has given up on. */
  abandoned: string[];
  /** By declarer. */
  searches: Record<string, Search>;
  /** The generation of each selector rule when the sweep began, by declarer. */
  watches?: Record<string, number>;
  /** Reconciles in a row that finished nothing for lack of budget. */
  stalls: number;
  /** Reconciles in which Azure has throttled a search since it last answered a listing. */
  throttled?: number;
  strays?: Stray[];
  /** Counts for the log. `woken` is how many resources were enqueued. */
  tally: { resources: number; listed: number; misled: number; calls: number; woken: number };
}

export interface SearchFailure extends Pick<SelectorRule, "set" | "type" | "path" | "revision"> {
  /** The name of the selector rule. */
  watch: string;
  severity: SelectorRule["policy"]["severity"];
  since: number;
  /** The backoff of the failed listing. */
  setback: Backoff;
}

/**
 * A resource that carries a set's tag and is in no inventory. A tag alone justifies no delete, so it is only reported.
 */
export interface Stray {
  id: string;
  set: string;
}

export interface SweepRecord {
  /** The strays that the last sweep's listings happened to show. */
  strays?: Stray[];
  /** When the last sweep that ran to its end began. */
  sweptAt?: number;
  /**
   * The cursor's `watches` from that sweep. If absent, generations are compared with `sweptAt`, which relies on clocks
   * agreeing.
   */
  searched?: Record<string, number>;
  /** Listings that were refused or cost more than they saved, with when to try each again. */
  avoided: Record<string, number>;
  /** Until this time, listings of this type are assumed to leave out declared fields. */
  thinUntil?: number;
  /** By declarer. */
  failures: Record<string, SearchFailure>;
  cursor?: Cursor;
}

export function sweepRecordsOf(state: State): Documents<SweepRecord> {
  return new Documents(state.store, "collections");
}

export function collectionKey(partition: string): RowKey {
  return nameKey(partition);
}

/** The selector rules whose latest listing failed, so that their matches are unknown. */
export async function searchFailures(state: State): Promise<SearchFailure[]> {
  const current: SearchFailure[] = [];
  for (const { key: partition, value } of await sweepRecordsOf(state).list({ onDamaged: () => {} })) {
    for (const [key, failure] of Object.entries(value.failures)) {
      // A removed rule's failure can stay in the row, because the partition may never be swept again.
      if (await unlessDamaged(state.selectorRules.get({ partition, key }))) current.push(failure);
    }
  }
  return current;
}

/** What selectors cannot search in the management groups that they name. */
export function groupFailures(sets: readonly SetRecord[]): SearchFailure[] {
  return sets.flatMap(({ managementGroups = [] }) => managementGroups.flatMap(({ failures }) => failures));
}

/** The sets with a selector rule that no sweep has searched since the rule last changed. */
export async function setsAwaitingSearch(
  state: State,
  collections: readonly Stored<SweepRecord>[],
  onDamaged?: Range["onDamaged"],
): Promise<Set<string>> {
  const collectionOf = new Map(collections.map(({ key, value }) => [key, value]));
  const unsearched = (await state.selectorRules.list({ onDamaged })).filter(({ partition, key, value }) => {
    const { searched, sweptAt } = collectionOf.get(partition) ?? {};
    return ((searched ? searched[key] : sweptAt) ?? 0) < value.generation;
  });
  return new Set(unsearched.map(({ value }) => value.set));
}
