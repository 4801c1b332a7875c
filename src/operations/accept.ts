/**
 * `armature accept`: accepts the values that status shows, or takes that back. It needs only the store. It changes the
 * record by compare-and-swap, so a reconcile that read the record earlier cannot save its intent, and sends no write.
 */
import { UserError } from "../base/errors.ts";
import { acceptableIn, acceptShown, standingAcceptances, undoAccepted } from "../reconcilers/resource/accept-shown.ts";
import type { Acceptable } from "../reconcilers/resource/acceptances.ts";
import { decode, encode, type WorkingRecord } from "../reconcilers/resource/record.ts";
import { rowsOf } from "../reconcilers/set/rows.ts";
import { shortName } from "../spec/id.ts";
import { parsePath } from "../spec/path.ts";
import { isWithin, patternOf } from "../spec/patterns.ts";
import type { Declaration, SetHead } from "../state/documents.ts";
import { formatOfSet } from "../state/format.ts";
import { requireSet } from "../state/heads.ts";
import { addHistory } from "../state/history.ts";
import { saveIncident } from "../state/incident-log.ts";
import { nameKey, recordKey, revisionKey } from "../state/keys.ts";
import type { PauseTarget } from "../state/pauses.ts";
import { historyOf, type RecordEvent } from "../state/record-events.ts";
import type { State } from "../state/state.ts";
import { unlessDamaged } from "../store/errors.ts";
import { type CommandContext, changeHead, checkNotNewer, sign, writeHead } from "./command.ts";

export type AcceptTarget = Exclude<PauseTarget, { kind: "all" }>;

/** What was accepted, or taken back, for one declaration. */
export interface Accepted {
  id: string;
  set: string;
  items: Acceptable[];
}

/** Without `paths`, all that differs is accepted. A path stands for itself and all beneath it. */
export function accept(
  context: CommandContext,
  target: AcceptTarget,
  { paths, reason, until }: { paths?: string[]; reason: string; until?: number },
): Promise<Accepted[]> {
  const terms = { ...sign(context), reason, until };
  return changeAcceptances(context, target, paths, {
    verb: "accept",
    candidates(declaration, record) {
      const open = acceptableIn(declaration, record);
      // Naming a path or a resource that is accepted already gives it a new reason and time.
      const renews = paths !== undefined || (target.kind === "resource" && record.status.reason === "Accepted");
      const renewed = renews ? standingAcceptances(record) : [];
      return [...open, ...renewed.map(({ state, difference }) => ({ state, difference }))];
    },
    change: (declaration, record, items) => acceptShown(declaration, record, items, terms),
  });
}

export function undoAccept(
  context: CommandContext,
  target: AcceptTarget,
  { paths, reason }: { paths?: string[]; reason?: string } = {},
): Promise<Accepted[]> {
  return changeAcceptances(context, target, paths, {
    verb: "take back",
    candidates: (_declaration, record) => record.acceptances ?? [],
    change: (declaration, record, items) => undoAccepted(declaration, record, items, { ...sign(context), reason }),
  });
}

interface Command<Item> {
  verb: string;
  candidates: (declaration: Declaration, record: WorkingRecord) => Item[];
  change: (declaration: Declaration, record: WorkingRecord, items: Item[]) => WorkingRecord;
}

async function changeAcceptances<Item extends Acceptable>(
  { state, clock }: CommandContext,
  target: AcceptTarget,
  paths: string[] | undefined,
  { verb, candidates, change }: Command<Item>,
): Promise<Accepted[]> {
  for (const path of paths ?? []) patternOf(path);
  const isChosen = (item: Item): boolean => paths === undefined || isUnder(paths, item);

  // Everything is checked before anything is changed, so that one mistyped path changes nothing.
  const found: Found[] = [];
  for (const declaration of await declarationsUnder(state, target)) {
    const record = decode(await state.records.read(recordKey(declaration.id)), declaration, clock.now());
    found.push({ declaration, record, items: candidates(declaration, record) });
  }
  checkChosen(target, verb, found, paths);
  const chosen = found.filter(({ items }) => items.some((it) => paths === undefined || isUnder(paths, it)));
  const sets = new Set(chosen.map(({ declaration }) => declaration.set));
  for (const set of sets) checkNotNewer(await state.heads.read(nameKey(set)));

  const done: Accepted[] = [];
  for (const { declaration } of chosen) {
    let items: Item[] = [];
    let events: RecordEvent[] = [];
    await state.records.update(recordKey(declaration.id), (stored) => {
      const before = decode(stored, declaration, clock.now());
      items = candidates(declaration, before).filter(isChosen);
      const after = items.length > 0 ? change(declaration, before, items) : before;
      events = after.events.slice(before.events.length);
      return stored && after !== before ? encode(stored, declaration, after) : stored;
    });
    await showAtOnce(state, events);
    if (items.length > 0) done.push({ id: declaration.id, set: declaration.set, items });
  }
  // Writing the head wakes a host, and format 2 stops release 0.1.0, which would undo what is accepted.
  for (const set of sets) {
    await changeHead(state, set, [], (head) => ({ format: verb === "accept" ? 2 : head.format, ...wakeUp(head) }));
  }
  if (verb !== "accept") for (const set of sets) await unlessDamaged(restoreFormat(state, set));
  if (done.length === 0) throw new UserError(`there is nothing to ${verb} any more; see armature status`);
  return done;
}

/** Marks the head's next generation as one that changes no declaration, so that status does not call the set pending. */
function wakeUp({ generation, wakeUps }: SetHead): Pick<SetHead, "wakeUps"> {
  return { wakeUps: { from: wakeUps?.to === generation ? wakeUps.from : generation, to: generation + 1 } };
}

/** Gives a set format 1 again, if only acceptances had raised it and they have all ended. */
export async function restoreFormat(state: State, set: string): Promise<void> {
  const seen = await state.heads.read(nameKey(set));
  if (seen?.format !== 2 || seen.deleted) return;
  const revision = await state.revisions.read(revisionKey(set, seen.revision));
  if (revision === undefined || formatOfSet(revision.content) === 2) return;
  for (const { id } of await declarationsUnder(state, { kind: "set", set })) {
    if ((await state.records.read(recordKey(id)))?.format === 2) return;
  }
  // An `accept` writes the head after its records, so one that ran meanwhile has raised the generation, or soon will.
  await writeHead(state, set, [], (head) =>
    head?.generation === seen.generation
      ? { ...head, ...wakeUp(head), format: 1, generation: head.generation + 1 }
      : head,
  );
}

/** The events stay in the record as well, for the next reconcile to log and to send to the set's destinations. */
async function showAtOnce(state: State, events: readonly RecordEvent[]): Promise<void> {
  for (const event of events) {
    const entry = historyOf(event);
    if (entry) await addHistory(state, entry);
    if (event.kind === "incident") await saveIncident(state, event.change.incident);
  }
}

async function declarationsUnder(state: State, target: AcceptTarget): Promise<Declaration[]> {
  if (target.kind === "set") {
    await requireSet(state, target.set);
    const record = await state.sets.read(nameKey(target.set));
    return record ? (await rowsOf(state.declarations, record)).map(({ value }) => value) : [];
  }
  const rows = await state.declarationsOf(target.id);
  if (rows.length === 0) throw new UserError(`no stored set declares or matches ${target.id}`);
  return rows.map(({ value }) => value);
}

function isUnder(paths: string[], { difference }: Acceptable): boolean {
  return difference !== undefined && isWithin(paths, parsePath(difference.path) ?? []);
}

interface Found {
  declaration: Declaration;
  record: WorkingRecord;
  items: Acceptable[];
}

function checkChosen(target: AcceptTarget, verb: string, found: Found[], paths: string[] = []): void {
  const subject = target.kind === "set" ? `set ${target.set}` : shortName(target.id);
  const items = found.flatMap((it) => it.items);
  if (items.length === 0) {
    const status = target.kind === "resource" ? found[0]?.record.status : undefined;
    const why = status ? `: its status is ${status.state}, ${status.reason}` : "";
    throw new UserError(`${subject} has nothing to ${verb}${why}`);
  }
  const unmatched = paths.find((path) => !items.some((item) => isUnder([path], item)));
  if (unmatched === undefined) return;
  const known = [...new Set(items.flatMap(({ difference }) => difference?.path ?? []))];
  const advice = known.length > 0 ? `choose from ${known.join(", ")}` : "leave out --path to mean the whole resource";
  throw new UserError(`${subject} has nothing to ${verb} at ${unmatched}; ${advice}`);
}
