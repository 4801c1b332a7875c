/** Computes a set's record: what other reconcilers need to know without reading all of its declarations. Pure. */
import { idKey, isAtOrBeneath, mustParseId } from "../../spec/id.ts";
import { MEMBER, memberResources } from "../../spec/members.ts";
import type { ResourceSet, ResourceSpec } from "../../spec/model.ts";
import { effectivePolicy } from "../../spec/policy.ts";
import { mentionedIds } from "../../spec/references.ts";
import { type Draft, enforces, entryIn, hasLeft, isForbidden, isMatch, isWanted } from "../../state/declarations.ts";
import type { Declaration, PruneFigures, SetHead, SetRecord } from "../../state/documents.ts";
import { partitionOf, selectorRuleKey } from "../../state/keys.ts";
import type { ResourceRecord } from "../../state/resource-record.ts";
import type { SelectorRuleDraft } from "./selector-rules.ts";

export function emptyRecord(name: string): SetRecord {
  const prune = { unwanted: 0, inventory: 0 };
  return {
    name,
    generation: 0,
    revision: 0,
    labels: {},
    types: [],
    groups: [],
    collections: {},
    pools: [],
    reliesOn: [],
    prune,
  };
}

/** The set's record once all of the head's declarations and selector rules are stored. */
export function summarize(
  head: SetHead,
  content: ResourceSet,
  {
    declared,
    templates,
    rules,
    records,
    unread = [],
    foundIn = {},
  }: {
    declared: readonly Declaration[];
    templates: ReturnType<typeof templatesOf>;
    rules: readonly SelectorRuleDraft[];
    records: ReadonlyMap<string, ResourceRecord>;
    /** These two stand in for the declarations and the additions that were not read. */
    unread?: readonly Draft[];
    foundIn?: SetRecord["collections"];
  },
): SetRecord {
  const contained = [...declared.filter((declaration) => !isMatch(declaration)), ...unread, ...templates];
  return {
    name: head.name,
    generation: head.generation,
    revision: head.revision,
    labels: content.labels,
    ...contentsOf(contained),
    collections: collectionsOf([...declared, ...unread, ...templates], rules, foundIn),
    pools: head.deleted ? [] : content.pools.map(({ name }) => name),
    reliesOn: head.deleted ? [] : [...new Set([...reliedOn(content), ...stillReferredTo(declared, records)])].sort(),
    prune: pruneFigures(head.name, declared, records),
    source: content.source,
    finished: (head.deleted && contained.length === 0) || undefined,
  };
}

/** Each pool's template, filled in for a placeholder member, because members change without the set reconciler. */
export function templatesOf(content: ResourceSet): (ResourceSpec & Pick<Draft, "policy">)[] {
  return content.pools.flatMap((pool) =>
    memberResources(pool, "member").map((spec) => ({
      ...spec,
      policy: effectivePolicy(content.policy, pool.policy, spec.policy),
    })),
  );
}

export function collectionsOf(
  resources: readonly Pick<Draft, "id" | "policy">[],
  rules: readonly SelectorRuleDraft[],
  others: SetRecord["collections"] = {},
): SetRecord["collections"] {
  const periods = new Map(Object.entries(others));
  const add = (partition: string, period: number): void => {
    periods.set(partition, Math.min(period, periods.get(partition) ?? period));
  };
  for (const { id, policy } of resources) add(partitionOf(id), policy.resync);
  for (const rule of rules) add(selectorRuleKey(rule).partition, rule.policy.resync);
  return Object.fromEntries(periods);
}

/** The types and groups of the set's resources, including dropped resources until they are gone. */
function contentsOf(resources: readonly Pick<Draft, "id" | "type" | "policy">[]): Pick<SetRecord, "types" | "groups"> {
  const contained = resources.filter((resource) => !isForbidden(resource));
  const distinct = (names: string[]): string[] =>
    [...new Map(names.map((name) => [idKey(name), name])).values()].sort();
  return {
    types: distinct(contained.map(({ type }) => type)),
    groups: distinct(contained.flatMap(({ id }) => mustParseId(id).resourceGroup ?? [])),
  };
}

function reliedOn(content: ResourceSet): string[] {
  const wanted = content.resources.filter(
    ({ policy }) => !isForbidden({ policy: effectivePolicy(content.policy, policy) }),
  );
  const provided = new Set(wanted.map(({ id }) => idKey(id)));
  const mentions = [...wanted, ...content.pools.flatMap(({ template }) => template)].flatMap(({ id, body }) =>
    mentionedIds(body).filter((other) => !provided.has(other) && !isAtOrBeneath(other, id) && !other.includes(MEMBER)),
  );
  return [...new Set(mentions)].sort();
}

function pruneFigures(
  set: string,
  declarations: readonly Declaration[],
  records: ReadonlyMap<string, ResourceRecord>,
): PruneFigures {
  const inventory = declarations.filter((declaration) => {
    const record = records.get(idKey(declaration.id));
    const owner = hasLeft(declaration, record) ? undefined : record?.owner;
    return !isMatch(declaration) && owner?.set === set && !(declaration.dropped && owner.how === "inherited");
  });
  const drops = inventory
    .flatMap(({ dropped }) => (dropped?.fate === "prune" ? [dropped.revision] : []))
    .sort((a, b) => a - b);
  const [first, last] = [drops[0], drops.at(-1)];
  if (first === undefined || last === undefined) return { unwanted: 0, inventory: 0 };
  const stateOf = ({ id }: Declaration): string | undefined => entryIn(records.get(idKey(id)), set)?.status.state;
  const awaited = declarations.filter((declaration) =>
    isAwaited(declaration, records.get(idKey(declaration.id)), first),
  );
  const isStuck = (declaration: Declaration): boolean =>
    stateOf(declaration) === "stalled" || stateOf(declaration) === "missing";
  return {
    unwanted: drops.length,
    inventory: inventory.filter(({ addedIn, dropped }) => dropped || addedIn < last).length,
    awaiting: awaited[0]?.id,
    stuck: (awaited.length > 0 && awaited.every(isStuck)) || undefined,
  };
}

/** Whether a prune waits for this resource: a rename must create the new resource, and update its users, first. */
function isAwaited(declaration: Declaration, record: ResourceRecord | undefined, firstDrop: number): boolean {
  if (declaration.origin.kind !== "named" || !isWanted(declaration) || !enforces(declaration)) return false;
  const entry = entryIn(record, declaration.set);
  if (entry?.generation !== declaration.generation) return true;
  const { state, reason } = entry.status;
  if (entry.applied === undefined && declaration.addedIn >= firstDrop) {
    return !record?.exists || state === "reconciling" || entry.writeSetback !== undefined;
  }
  // An older resource whose write keeps failing does not hold up the prune.
  return declaration.revision >= firstDrop && state === "reconciling" && reason !== "Retrying";
}

/** Dropped ids that Azure's copy of a wanted resource still names, because its change is contained or has failed. */
function stillReferredTo(declarations: readonly Declaration[], records: ReadonlyMap<string, ResourceRecord>): string[] {
  const dropped = new Set(declarations.filter((declaration) => declaration.dropped).map(({ id }) => idKey(id)));
  if (dropped.size === 0) return [];
  return declarations
    .filter((declaration) => isWanted(declaration) && enforces(declaration))
    .flatMap(({ id, set }) => {
      const record = records.get(idKey(id));
      const applied = record?.exists ? entryIn(record, set)?.applied : undefined;
      return mentionedIds(applied?.body ?? {}).filter((other) => dropped.has(other) && !isAtOrBeneath(other, id));
    });
}
