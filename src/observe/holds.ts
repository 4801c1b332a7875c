/** Holds: pauses and `armature-hold-until` tags. A hold stops writes and deletes of a resource and all beneath it. */

import type { Failed } from "../arm/cloud.ts";
import { isNoSuchCall } from "../arm/refusals.ts";
import { GROUP_API_VERSION } from "../arm/versions.ts";
import { DAY, isoTime, SECOND } from "../base/clock.ts";
import { parseIsoTime } from "../base/iso-time.ts";
import { field, isObject, type JsonObject } from "../base/json.ts";
import { ancestorsOf, idKey, isAtOrBeneath, isBeneath, mustParseId, type ResourceId, shortName } from "../spec/id.ts";
import { HOLD_TAG, tagOf } from "../spec/tags.ts";
import type { Declaration } from "../state/documents.ts";
import { type PauseTarget, readPauses } from "../state/pauses.ts";
import type { State } from "../state/state.ts";
import type { Change } from "../state/status.ts";
import { Documents } from "../state/table.ts";
import { canCause, type Deviation } from "./authors/causes.ts";
import type { Context } from "./context.ts";

export interface Hold {
  kind: "hold";
  reason: "Paused" | "HoldTag";
  message: string;
  until?: number;
  warning?: string;
}

type Held = Pick<Declaration, "id" | "set">;

/** A pause on a child also stops its parent: a PUT of the parent can change the child, and a DELETE removes it. */
export function pauseCovers(target: PauseTarget, { id, set }: Held, deletes: boolean): boolean {
  if (target.kind !== "resource") return target.kind === "all" || target.set === set;
  if (isAtOrBeneath(id, target.id)) return true;
  return (
    isBeneath(target.id, id) &&
    (deletes || (mustParseId(id).kind !== "group" && mustParseId(target.id).kind === "child"))
  );
}

export async function pauseOn({ state, clock }: Context, held: Held, deletes: boolean): Promise<Hold | undefined> {
  const pauses = (await readPauses(state, clock.now())).filter(({ target }) => pauseCovers(target, held, deletes));
  const [last] = pauses.sort((a, b) => (b.until ?? Number.MAX_VALUE) - (a.until ?? Number.MAX_VALUE));
  if (last === undefined) return undefined;
  const until = last.until === undefined ? "armature resume" : isoTime(last.until);
  const why = last.reason === undefined ? "" : `: ${last.reason}`;
  return { kind: "hold", reason: "Paused", message: `paused by ${last.by} until ${until}${why}`, until: last.until };
}

const HOLD_TAGS = "hold-tags";

/** A resource's hold tag, and when it was first seen with this value. */
interface SeenTag {
  value: string;
  at: number;
  /** Who placed it, once that is known. */
  by?: string;
}

function seenTags(state: State): Documents<SeenTag> {
  return new Documents(state.store, "controls");
}

/** A tag is easy to forget, so it holds for a day at most. A value that is not a time holds for that whole day. */
function endOf({ value, at }: SeenTag): number {
  const asked = parseIsoTime(value);
  return Number.isNaN(asked) ? at + DAY : Math.min(asked, at + DAY);
}

/** The tags that were last seen holding. Each `id` is in lower case. */
export async function readTagHolds(state: State, now: number): Promise<(SeenTag & { id: string; until: number })[]> {
  const rows = await seenTags(state).list({ partition: HOLD_TAGS, onDamaged: () => {} });
  return rows.map(({ key, value }) => ({ ...value, id: key, until: endOf(value) })).filter(({ until }) => until > now);
}

/** Notes when this value of the tag was first seen. Removing the tag resets the time, so it can hold again. */
function noteTag(state: State, id: string, seen: SeenTag | undefined): Promise<SeenTag | undefined> {
  return seenTags(state).update({ partition: HOLD_TAGS, key: idKey(id) }, (row) =>
    seen && row?.value === seen.value ? row : seen,
  );
}

export async function notePlacer(state: State, id: string, value: string, by: string): Promise<void> {
  const key = { partition: HOLD_TAGS, key: idKey(id) };
  await seenTags(state).update(key, (row) => (row?.value === value ? { ...row, by } : row));
}

/** The tag as a difference, so that its author can be found like any other's. */
export function tagDeviation(value: string): Deviation {
  const path = `tags.${HOLD_TAG}`;
  return { mark: path, difference: { path, kind: "extra", actual: value, fingerprint: "" } };
}

/** `changes` are the writes that events have reported since the resource was last read. */
export async function tagHoldOn(
  { state, clock, settings }: Context,
  id: string,
  body: JsonObject,
  changes: readonly Change[] = [],
): Promise<Hold | undefined> {
  if (!settings.tagHolds) return undefined;
  const value = tagOf(body, HOLD_TAG);
  const now = clock.now();
  const [caller, ...others] = new Set(
    changes.filter((it) => canCause(it, id, tagDeviation(value ?? ""))).map((it) => it.caller),
  );
  const by = others.length === 0 ? caller : undefined;
  const seen = await noteTag(state, id, value === undefined ? undefined : { value, at: now, by });
  if (value === undefined || seen === undefined) return undefined;
  const until = endOf(seen);
  if (until <= now) return undefined;
  return {
    kind: "hold",
    reason: "HoldTag",
    message: `held by the ${HOLD_TAG} tag of ${shortName(id)} until ${isoTime(until)}${seen.by ? `, placed by ${seen.by}` : ""}`,
    until,
    warning: Number.isNaN(parseIsoTime(value))
      ? `${HOLD_TAG} is not a time such as 2030-01-31T18:00:00Z, so it holds for a day`
      : undefined,
  };
}

/** The group and the parents that a resource sits in, each of which may carry a hold. */
function holdAncestorsOf(id: string): ResourceId[] {
  return ancestorsOf(mustParseId(id)).filter(
    // A singleton such as `blobServices/default` has no tags.
    ({ kind, name }) => kind !== "subscription" && !(kind === "child" && name === "default"),
  );
}

type TagsReading = { kind: "tags"; body: JsonObject } | Failed;

/** Reads the tags of an ancestor. An ancestor that is absent, or whose type has no tags, gives an empty body. */
async function readAncestorTags(
  { cloud, state }: Context,
  holder: ResourceId,
  held: Pick<Declaration, "type" | "apiVersion">,
  urgent: boolean,
): Promise<TagsReading> {
  const read = async (id: string, apiVersion: string): Promise<TagsReading> => {
    const reading = await cloud.get({ id, apiVersion }, { urgent });
    return reading.kind === "failed" ? reading : { kind: "tags", body: reading.kind === "present" ? reading.body : {} };
  };
  if (holder.kind === "group") return read(holder.id, GROUP_API_VERSION);

  // A parent nearly always accepts its child's API version. Other undeclared ancestors are read by the Tags API.
  const [declared] = await state.declarationsOf(holder.id);
  const apiVersion = declared?.value.apiVersion ?? (isBeneath(held.type, holder.type) ? held.apiVersion : undefined);
  const direct = apiVersion === undefined ? undefined : await read(holder.id, apiVersion);
  if (direct && (direct.kind === "tags" || !isNoSuchCall(direct.failure))) return direct;
  const tags = await read(`${holder.id}/providers/Microsoft.Resources/tags/default`, GROUP_API_VERSION);
  if (tags.kind === "failed" && !isNoSuchCall(tags.failure)) return tags;
  const body = tags.kind === "tags" ? field(tags.body, "properties") : undefined;
  return { kind: "tags", body: isObject(body) ? body : {} };
}

/** The tags of `id` could not be read at the time `at`, so whether a hold applies is unknown. */
export type UnreadableHold = Failed & { id: string; at: number };

type HoldCheck = Promise<Hold | UnreadableHold | undefined>;
type HeldResource = Pick<Declaration, "id" | "type" | "apiVersion">;

/**
 * Creating a thousand resources must not read their group a thousand times. So a first create, which can overwrite
 * nothing, may share a read of an ancestor that is no older than this and is newer than its declaration.
 */
const SHARED_READ_LIFETIME = 30 * SECOND;

const recentReads = new WeakMap<State, Map<string, { at: number; read: Promise<TagsReading> }>>();

/** The first hold tag on the group or a parent of one resource. */
export async function ancestorHoldOn(
  context: Context,
  declaration: Declaration,
  { urgent, firstCreate }: { urgent: boolean; firstCreate: boolean },
): HoldCheck {
  if (!context.settings.tagHolds) return undefined;
  const now = context.clock.now();
  const reads = recentReads.get(context.state) ?? new Map<string, { at: number; read: Promise<TagsReading> }>();
  recentReads.set(context.state, reads);
  for (const [id, { at }] of reads) if (now - at > SHARED_READ_LIFETIME) reads.delete(id);

  const tagsOf = async (ancestor: ResourceId): Promise<[ResourceId, TagsReading]> => {
    const key = idKey(ancestor.id);
    const recent = reads.get(key);
    if (firstCreate && recent && recent.at > declaration.declaredAt) return [ancestor, await recent.read];
    // Many creates wait on a shared read, each with its own GET already spent, so it may draw on the budget's reserve.
    const read = readAncestorTags(context, ancestor, declaration, urgent || firstCreate);
    reads.set(key, { at: now, read });
    if ((await read).kind === "failed") reads.delete(key);
    return [ancestor, await read];
  };
  for (const [ancestor, tags] of await Promise.all(holdAncestorsOf(declaration.id).map(tagsOf))) {
    const hold = await holdIn(context, ancestor, tags);
    if (hold) return hold;
  }
  return undefined;
}

async function holdIn(context: Context, { id }: ResourceId, tags: TagsReading): HoldCheck {
  return tags.kind === "failed" ? { ...tags, id, at: context.clock.now() } : tagHoldOn(context, id, tags.body);
}

/** Finds the first hold on resources that are created or deleted together. It reads each resource's tags only once. */
export class HoldChecker {
  readonly #context: Context;
  readonly #set: string;
  readonly #urgent: boolean;
  readonly #tagHolds = new Map<string, HoldCheck>();

  constructor(context: Context, set: string, urgent: boolean) {
    this.#context = context;
    this.#set = set;
    this.#urgent = urgent;
  }

  /** The resources do not exist yet, so only ancestors that are not among them can carry a tag. */
  onCreating(resources: readonly HeldResource[]): HoldCheck {
    const own = new Set(resources.map(({ id }) => idKey(id)));
    return this.#first(resources, (id) => holdAncestorsOf(id).filter((holder) => !own.has(idKey(holder.id))));
  }

  onDeleting(resources: readonly HeldResource[]): HoldCheck {
    return this.#first(resources, (id) => [mustParseId(id), ...holdAncestorsOf(id)]);
  }

  async #first(resources: readonly HeldResource[], holdersOf: (id: string) => ResourceId[]): HoldCheck {
    for (const { id } of resources) {
      const pause = await pauseOn(this.#context, { id, set: this.#set }, true);
      if (pause) return pause;
    }
    for (const resource of this.#context.settings.tagHolds ? resources : []) {
      for (const holder of holdersOf(resource.id)) {
        const check = this.#tagHolds.get(idKey(holder.id)) ?? this.#readTagHold(holder, resource);
        this.#tagHolds.set(idKey(holder.id), check);
        const hold = await check;
        if (hold) return hold;
      }
    }
    return undefined;
  }

  async #readTagHold(holder: ResourceId, resource: HeldResource): HoldCheck {
    return holdIn(this.#context, holder, await readAncestorTags(this.#context, holder, resource, this.#urgent));
  }
}
