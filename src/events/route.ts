/** Maps events to the keys that they concern. Routing reads the store, and never reads a resource from Azure. */

import pLimit from "p-limit";
import { factsOf } from "../catalog/facts.ts";
import { repairFactsOf } from "../catalog/repairs/facts.ts";
import type { Context } from "../observe/context.ts";
import { keyName } from "../queue/queue.ts";
import { poolItem, resourceItem, type WorkItem } from "../reconcilers/reconciler.ts";
import type { StoredResource } from "../reconcilers/sweep/matches.ts";
import { ancestorsOf, idKey, type ResourceId } from "../spec/id.ts";
import { noteEvent } from "../state/arrivals.ts";
import { declaresInline, embeddingsOf, isForbidden, isMatch } from "../state/declarations.ts";
import type { Declaration, SelectorRule } from "../state/documents.ts";
import { partitionFor, recordKey } from "../state/keys.ts";
import type { State } from "../state/state.ts";
import { type Change, mergeChanges } from "../state/status.ts";
import { unlessDamaged } from "../store/errors.ts";
import { heldBeneath } from "./beneath.ts";
import { declareIfAdded, declareMatches, type RulesFor, searchesWithin } from "./matches.ts";
import { parseEvent, type ResourceEvent } from "./parse.ts";

const PARALLEL_RESOURCES = 16;

/** A work item, with the changes that events reported for its key. */
export type RoutedItem = WorkItem & { changes?: Change[] };

/** What one batch of events says about one resource, leaving out the events of Armature's own writes. */
interface EventSummary {
  resource: ResourceId;
  kinds: Set<ResourceEvent["kind"]>;
  changes: Change[];
  known: StoredResource;
}

export async function routeEvents(context: Context, batch: readonly unknown[]): Promise<RoutedItem[]> {
  const { state, clock } = context;
  const rules = new Map<string, Promise<SelectorRule[]>>();
  const rulesFor = (partition: string): Promise<SelectorRule[]> => {
    const listed = rules.get(partition) ?? state.selectorRules.intact({ partition });
    rules.set(partition, listed);
    return listed;
  };
  const byResource = groupByResource(context, batch);
  const [routed] = await Promise.all([
    pLimit(PARALLEL_RESOURCES).map(byResource, async ({ resource, events }) => {
      const routing = summarize(state, resource, events).then((summary) =>
        summary ? route(context, summary, rulesFor) : [],
      );
      // One resource's damaged document must not fail the rest of the batch.
      return (await unlessDamaged(routing, ({ message }) => context.log("error", "state.damaged", { message }))) ?? [];
    }),
    byResource.length > 0 ? noteEvent(state, clock.now()) : undefined,
  ]);
  return mergeByKey(routed.flat());
}

function groupByResource(
  { clock, log }: Context,
  batch: readonly unknown[],
): { resource: ResourceId; events: ResourceEvent[] }[] {
  const groups = new Map<string, { resource: ResourceId; events: ResourceEvent[] }>();
  for (const event of batch) {
    const parsed = parseEvent(event, clock.now());
    if (parsed.kind === "malformed") log("warn", "event.malformed", { cause: parsed.cause });
    if (parsed.kind === "malformed" || parsed.kind === "irrelevant") continue;
    const id = idKey(parsed.resource.id);
    const group = groups.get(id) ?? { resource: parsed.resource, events: [] };
    group.events.push(parsed);
    groups.set(id, group);
  }
  return [...groups.values()];
}

async function summarize(
  state: State,
  resource: ResourceId,
  events: ResourceEvent[],
): Promise<EventSummary | undefined> {
  const declarations = await state.declarationsOf(resource.id);
  const record = declarations.length > 0 ? await state.records.read(recordKey(resource.id)) : undefined;
  // A parent's repair may have been made at this child's endpoint.
  const { container } = resource;
  const isEndpoint = resource.kind === "child" && container && repairFactsOf(container.type).endpoints.length > 0;
  const parent =
    isEndpoint && declarations.length === 0 ? await state.records.read(recordKey(container.id)) : undefined;
  const ours = new Set((record ?? parent)?.correlationIds?.map((id) => id.toLowerCase()));
  const foreign = events.filter(({ correlationId }) => !correlationId || !ours.has(correlationId.toLowerCase()));
  if (foreign.length === 0) return undefined;
  const changes = foreign.flatMap(({ change }) => change ?? []);
  const kinds = new Set(foreign.map(({ kind }) => kind));
  return { resource, kinds, changes: mergeChanges([], changes), known: { declarations, record } };
}

async function route(context: Context, summary: EventSummary, rulesFor: RulesFor): Promise<RoutedItem[]> {
  const { resource, kinds, changes, known } = summary;
  const written = kinds.has("write") || kinds.has("tags");
  const edited = written || kinds.has("delete");
  const [matched, added, above, beneath] = await Promise.all([
    written ? declareMatches(context, summary, rulesFor) : undefined,
    kinds.has("write") ? declareIfAdded(context, summary, rulesFor) : undefined,
    edited ? affectedAncestor(context.state, summary) : [],
    edited ? affectedDescendants(context.state, summary) : [],
  ]);
  const isNew = matched?.isDeclared || added?.isDeclared;
  const itself = isNew || (known.declarations.length > 0 && (edited || kinds.has("action")));
  const ids = [...(itself ? [resource.id] : []), ...above, ...beneath.map(({ id }) => id)];
  return [
    ...ids.map((id) => ({ ...resourceItem(id, "signal"), changes })),
    ...(matched?.sweeps ?? []),
    ...(added?.sweeps ?? []),
    ...affectedMembers(summary),
    ...(kinds.has("write") ? await searchesWithin(resource, rulesFor) : []),
    ...affectedPools(summary, beneath).map((item) => ({ ...item, changes })),
  ];
}

/**
 * The nearest declared ancestor below the group. For a resource that a set names, only an ancestor whose body declares
 * it inline.
 */
async function affectedAncestor(state: State, { resource, known }: EventSummary): Promise<string[]> {
  const managed = known.declarations.some(({ value }) => !isMatch(value) && !isForbidden(value));
  for (const ancestor of ancestorsOf(resource)) {
    if (ancestor.kind === "group" || ancestor.kind === "subscription") break;
    if (managed && embeddingsOf(ancestor.type, resource.type).length === 0) break;
    const rows = await state.declarationsOf(ancestor.id);
    if (rows.some(({ value }) => !managed || declaresInline(value, resource))) return [ancestor.id];
  }
  return [];
}

async function affectedDescendants(state: State, { resource, kinds }: EventSummary): Promise<Declaration[]> {
  if (resource.kind === "subscription") return [];
  if (kinds.has("delete")) return state.declarationsBeneath(resource.id);
  if (resource.kind === "group") return [];
  const [children, held] = await Promise.all([
    kinds.has("write") ? childrenWrittenWith(state, resource) : [],
    kinds.has("tags") ? heldBeneath(state, resource.id) : [],
  ]);
  return [...children, ...held];
}

/** A parent's PUT can replace the children that its body embeds, and those that hold part of its settings. */
async function childrenWrittenWith(state: State, { id, type, subscription }: ResourceId): Promise<Declaration[]> {
  const { embedded, supplements } = factsOf(type);
  const collections = new Set([...Object.values(embedded), ...supplements.map(({ suffix }) => suffix.split("/")[0])]);
  const partitions = [...collections].map((collection) => partitionFor(subscription, `${type}/${collection}`));
  const prefix = `${idKey(id)}/`;
  return (await Promise.all(partitions.map((partition) => state.declarations.intact({ partition, prefix })))).flat();
}

function affectedMembers({ resource, kinds }: EventSummary): WorkItem[] {
  if (resource.kind !== "group" || kinds.has("delete") || !(kinds.has("write") || kinds.has("tags"))) return [];
  const which = kinds.has("tags") ? "all" : "held";
  return [{ key: { kind: "members", group: idKey(resource.id), which }, cause: "signal" }];
}

function affectedPools({ kinds, known }: EventSummary, beneath: Declaration[]): WorkItem[] {
  if (!kinds.has("health") && !kinds.has("action") && !kinds.has("delete")) return [];
  const concerned = [...known.declarations.map(({ value }) => value), ...(kinds.has("delete") ? beneath : [])];
  return concerned.flatMap(({ set, origin }) => (origin.kind === "pool" ? [poolItem(set, origin.pool)] : []));
}

function mergeByKey(items: RoutedItem[]): RoutedItem[] {
  const byKey = new Map<string, RoutedItem>();
  for (const item of items) {
    const name = keyName(item.key);
    byKey.set(name, { ...item, changes: mergeChanges(byKey.get(name)?.changes ?? [], item.changes ?? []) });
  }
  return [...byKey.values()];
}
