/** Matches the items of a declared list with the items of an observed list. */
import { groupBy } from "../base/group-by.ts";
import { field, isObject, type Json, textAt } from "../base/json.ts";
import type { TypeFacts } from "../catalog/curated/model.ts";
import { identitiesOf } from "../catalog/identity.ts";
import type { Path } from "../spec/path.ts";
import { entryAt } from "../spec/patterns.ts";
import { isSealed } from "./sealed.ts";
import { looseKey } from "./values.ts";

/** How many of the values in `wanted` agree with `found`, and how many do not. */
export type Similarity = (wanted: Json, found: Json, path: Path) => { same: number; different: number };

interface Item {
  at: number;
  value: Json;
  identity: string | undefined;
  /** Items with different qualifiers are different items, even if all else agrees. */
  qualifier: string;
}

/** Caps the quadratic search. Past the cap, items that match by neither identity nor hash are left unpaired. */
const MAX_COMPARISONS = 10_000;

/**
 * For each wanted item, the position of its counterpart. Items are paired by identity, then by content. With `edits`,
 * each remaining item is paired with the most similar candidate, so that a change is reported at its own field.
 */
export function pair(
  facts: TypeFacts,
  path: Path,
  lists: { wanted: readonly Json[]; found: readonly Json[]; edits: boolean },
  similarity: Similarity,
): (number | undefined)[] {
  if (isIdentical(lists.wanted, lists.found)) return lists.wanted.map((_item, at) => at);
  const wanted = itemsOf(facts, path, lists.wanted);
  // A blank passes for any withheld secret, so it is offered last. Otherwise the secret's own item would be left over.
  const free = new Set(itemsOf(facts, path, lists.found).sort((a, b) => Number(isBlank(a)) - Number(isBlank(b))));
  const partners: (number | undefined)[] = wanted.map(() => undefined);
  const unpaired = (): Item[] => wanted.filter(({ at }) => partners[at] === undefined);
  const score = (a: Item, b: Item): ReturnType<Similarity> =>
    a.qualifier === b.qualifier
      ? similarity(a.value, b.value, [...path, { item: a.identity ?? String(a.at) }])
      : { same: 0, different: 1 };
  const matches = (a: Item, b: Item): boolean => score(a, b).different === 0;
  const join = (item: Item, partner: Item | undefined): void => {
    if (partner === undefined) return;
    partners[item.at] = partner.at;
    free.delete(partner);
  };

  const [ours, theirs] = [groupBy(wanted, identityKey), groupBy(free, identityKey)];
  for (const [key, [item, ...wantedDuplicates]] of ours) {
    const [partner, ...foundDuplicates] = theirs.get(key) ?? [];
    const unique = key !== undefined && wantedDuplicates.length + foundDuplicates.length === 0;
    if (unique && item !== undefined && isObject(item.value)) join(item, partner);
  }

  const shape = unpaired()[0]?.value;
  if (shape === undefined) return partners;
  const byContent = groupBy(free, ({ value }) => contentKey(shape, value));
  // The item with the most fields is matched first. Otherwise a less specific item could take its only match.
  const largestFirst = (): Item[] => unpaired().sort((a, b) => sizeOf(b.value) - sizeOf(a.value));
  for (const item of largestFirst()) {
    const candidates = byContent.get(contentKey(shape, item.value)) ?? [];
    const partner = candidates.find((other) => free.has(other) && matches(item, other));
    join(item, partner);
  }

  const searchable = unpaired().length * free.size <= MAX_COMPARISONS;
  const candidatesFor = (item: Item): Item[] => {
    if (searchable) return [...free];
    return item.identity === undefined ? [] : (theirs.get(identityKey(item)) ?? []).filter((other) => free.has(other));
  };
  for (const item of largestFirst()) {
    const partner = candidatesFor(item).find((other) => matches(item, other));
    join(item, partner);
  }
  for (const item of unpaired().filter(({ value }) => typeof value === "object")) {
    const candidates = candidatesFor(item).filter((other) => mayBeEdit(item, other, lists.edits));
    const scored = candidates.map((other) => ({ other, ...score(item, other) })).filter(({ same }) => same > 0);
    join(item, scored.sort((a, b) => a.different - b.different)[0]?.other);
  }
  return partners;
}

function isBlank({ value }: Item): boolean {
  return value === null || value === "";
}

function isIdentical(wanted: readonly Json[], found: readonly Json[]): boolean {
  return wanted.every((item, at) => item === found[at]);
}

function itemsOf(facts: TypeFacts, path: Path, values: readonly Json[]): Item[] {
  const identities = identitiesOf(facts, path, values);
  const key = entryAt(facts.qualifiers, path);
  const qualifierOf = (value: Json): string => (key === undefined ? "" : (textAt(value, key) ?? "").toLowerCase());
  return values.map((value, at) => ({ at, value, identity: identities[at], qualifier: qualifierOf(value) }));
}

function identityKey({ identity, qualifier }: Item): string | undefined {
  return identity === undefined || isSealed(identity) ? undefined : looseKey(identity) + qualifier;
}

/** Whether `other` may be an edited `item`. Items with different identities never are, however similar. */
function mayBeEdit(item: Item, other: Item, edits: boolean): boolean {
  const [a, b] = [identityKey(item), identityKey(other)];
  return a === undefined || b === undefined ? edits : a === b;
}

/** A hash of the fields that `shape` has, so that the defaults which Azure adds do not count. */
function contentKey(shape: Json, value: Json | undefined): string {
  if (isObject(shape)) {
    return Object.entries(shape)
      .map(([key, inner]) => contentKey(inner, field(value, key)))
      .join("|");
  }
  if (Array.isArray(value)) {
    const inner = Array.isArray(shape) ? (shape[0] ?? "") : "";
    return value
      .map((item) => contentKey(inner, item))
      .sort()
      .join();
  }
  return value === undefined || typeof value === "object" || isSealed(shape) ? "" : looseKey(String(value));
}

function sizeOf(value: Json): number {
  if (value === null) return 0;
  return typeof value === "object" ? Object.values(value).reduce<number>((sum, inner) => sum + sizeOf(inner), 0) : 1;
}
