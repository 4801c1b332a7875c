/** `armature apply`: stores sets as revisions, moves their heads, and approves pruning. */
import { UserError } from "../base/errors.ts";
import { sameJson } from "../base/json.ts";
import { uuid } from "../base/random.ts";
import { VERSION } from "../base/version.ts";
import { outOfBounds } from "../reconcilers/set/admission.ts";
import type { ResourceSet } from "../spec/model.ts";
import type { SetHead } from "../state/documents.ts";
import { EDITION, isEarlierEdition } from "../state/edition.ts";
import { formatOfSet } from "../state/format.ts";
import { liveHeads, requireSet } from "../state/heads.ts";
import type { HistoryEvent } from "../state/history.ts";
import { nameKey, revisionKey } from "../state/keys.ts";
import { unlessDamaged } from "../store/errors.ts";
import { restoreFormat } from "./accept.ts";
import { type CommandContext, changeHead, checkNotNewer, eventOf, sign, writeHead } from "./command.ts";
import { lineageAfter } from "./revisions.ts";

export interface StoredSet {
  set: string;
  revision: number;
  changed: boolean;
}

/** Every set is checked, and every revision stored, before any head moves. */
export async function applySets(
  context: CommandContext,
  sets: ResourceSet[],
  options: { message?: string; allowPrune?: boolean } = {},
): Promise<StoredSet[]> {
  for (const set of sets) {
    checkNotNewer(await context.state.heads.read(nameKey(set.name)));
    const refusal = outOfBounds(set, context.settings);
    if (refusal) throw new UserError(refusal);
  }
  const stored: (StoredSet & { content: ResourceSet })[] = [];
  for (const content of sets) stored.push({ content, ...(await storeRevision(context, content, options.message)) });
  // A set that adopts goes first, or a running host could prune a resource on its way from one set to another.
  for (const { content, revision, changed } of stored.toSorted(
    (a, b) => Number(adopts(b.content)) - Number(adopts(a.content)),
  )) {
    const moves =
      changed || options.allowPrune || isEarlierEdition(await context.state.heads.read(nameKey(content.name)));
    const events = [
      ...(changed ? [eventOf(context, content.name, "revision", options.message ?? "applied", revision)] : []),
      ...(options.allowPrune ? [eventOf(context, content.name, "approved", "approved pruning", revision)] : []),
    ];
    if (moves) await moveHead(context, content, revision, options.allowPrune ?? false, events);
    else if (formatOfSet(content) === 1) await unlessDamaged(restoreFormat(context.state, content.name));
  }
  return stored.map(({ set, revision, changed }) => ({ set, revision, changed }));
}

function adopts({ policy, resources }: ResourceSet): boolean {
  return policy.adopt || resources.some((resource) => resource.policy.adopt);
}

/** A revision is written once and never changed. If another apply has taken its number, the next number is tried. */
async function storeRevision(
  context: CommandContext,
  content: ResourceSet,
  message: string | undefined,
): Promise<StoredSet> {
  const { state } = context;
  const set = content.name;
  const head = await state.heads.read(nameKey(set));
  const current = head && !head.deleted ? await state.revisions.read(revisionKey(set, head.revision)) : undefined;
  if (current && sameJson(current.content, content)) return { set, revision: current.number, changed: false };
  for (let number = (head?.revision ?? 0) + 1; ; number++) {
    const revision = { set, number, message, content, format: formatOfSet(content), ...sign(context) };
    if (await state.revisions.put(revisionKey(set, number), revision, undefined)) {
      return { set, revision: number, changed: true };
    }
  }
}

/** When two applies race, the higher revision wins, whichever reaches the head first. */
async function moveHead(
  context: CommandContext,
  content: ResourceSet,
  revision: number,
  approve: boolean,
  events: HistoryEvent[],
): Promise<void> {
  const { name, apiVersion } = content;
  // A head that is recreated after a loss must not repeat a generation that the set reconciler has already handled.
  const reconciled = (await context.state.sets.read(nameKey(name)))?.generation ?? 0;
  await writeHead(context.state, name, events, (head): SetHead => {
    if (head && head.revision > revision) return head;
    return {
      name,
      id: head && !head.deleted ? head.id : uuid(context.random),
      apiVersion,
      toolingVersion: VERSION,
      edition: EDITION,
      format: formatOfSet(content),
      revision,
      lineage: lineageAfter(head, revision),
      generation: Math.max(head?.generation ?? 0, reconciled) + 1,
      approval: approve ? { revision, ...sign(context) } : head?.deleted ? undefined : head?.approval,
      letGoRevision: head?.deleted?.prune === false ? head.revision : head?.letGoRevision,
      ...(head?.revision === revision ? { by: head.by, at: head.at } : sign(context)),
    };
  });
}

export async function approvePrune(context: CommandContext, names: string[] | "all"): Promise<void> {
  const heads =
    names === "all"
      ? await liveHeads(context.state)
      : await Promise.all(names.map((name) => requireSet(context.state, name)));
  for (const { name, revision } of heads) {
    const events = [eventOf(context, name, "approved", "approved pruning", revision)];
    await changeHead(context.state, name, events, () => ({ approval: { revision, ...sign(context) } }));
  }
}
