/** The few declarations of a set that a prune depends on, so that a small revision need read no others. Pure. */
import { idKey } from "../../spec/id.ts";
import { ALWAYS_ALLOWED } from "../../spec/policy.ts";
import { mentionedIds, referencesIn } from "../../spec/references.ts";
import { type Draft, enforces, entryIn, isWanted } from "../../state/declarations.ts";
import type { Declaration, SetRecord, Shortlist } from "../../state/documents.ts";
import type { ResourceRecord } from "../../state/resource-record.ts";
import type { Revising } from "./work.ts";

const MAX_LISTED = 50;

/** `records` is undefined if none was read, because nothing has changed and nothing is dropped. */
export function shortlistOf(
  { head, before }: Pick<Revising, "head" | "before">,
  declared: readonly Declaration[],
  records: ReadonlyMap<string, ResourceRecord> | undefined,
  { isWholeSet }: { isWholeSet: boolean },
): SetRecord["shortlist"] {
  // A deleted set does not declare what its revision names, so comparing the next revision with that would mislead.
  if (head.deleted) return undefined;
  const dropped = declared.filter((it) => it.dropped && it.dropped.fate !== "retire");
  if (dropped.length > MAX_LISTED) return undefined;
  const known = before.shortlist?.changing;
  const changing = records && (isWholeSet || known) ? changingAmong(declared, records, isWholeSet) : known;
  return { edition: head.edition, format: head.format, dropped: idsOf(dropped), changing };
}

function changingAmong(
  declared: readonly Declaration[],
  records: ReadonlyMap<string, ResourceRecord>,
  isWholeSet: boolean,
): Shortlist["changing"] {
  // What is still as the set's first revision declared it replaces nothing, and has never referred to anything else.
  const first = isWholeSet ? declared.reduce((least, { addedIn }) => Math.min(least, addedIn), Infinity) : 0;
  const changing = declared.filter((it) => it.revision > first && isChanging(it, records.get(idKey(it.id))));
  return changing.length > MAX_LISTED ? undefined : idsOf(changing);
}

/** Whether a prune may have to wait for the resource, or Azure's copy may name an id that its declaration does not. */
function isChanging(declaration: Declaration, record: ResourceRecord | undefined): boolean {
  if (declaration.origin.kind !== "named" || !isWanted(declaration) || !enforces(declaration)) return false;
  const entry = entryIn(record, declaration.set);
  if (entry?.generation !== declaration.generation || entry.status.state !== "in-sync") return true;
  const declaredIds = mentionedIds(declaration.body);
  return mentionedIds(entry.applied?.body ?? {}).some((id) => !declaredIds.includes(id));
}

function idsOf(declarations: readonly Declaration[]): string[] {
  return declarations.map(({ id }) => idKey(id)).sort();
}

/** Whether the body takes a value from another resource, so that only its record shows all the ids that it names. */
export function takesValues({ body }: Draft): boolean {
  return referencesIn(body).some((reference) => "path" in reference && reference.path !== "id");
}

/** Whether `maxPrune` could stop one of these deletes, which takes a count of the whole inventory to decide or explain. */
export function needsInventory(drafts: readonly Draft[]): boolean {
  const unwanted = drafts.filter(({ dropped }) => dropped?.fate === "prune");
  return unwanted.some(({ policy: { prune, maxPrune }, approvedAt }) => {
    const surelyAllowed = "percent" in maxPrune ? ALWAYS_ALLOWED : maxPrune.count;
    return prune && approvedAt === undefined && unwanted.length > surelyAllowed;
  });
}
