/**
 * The reconciler for one resource, and the only place that holds its current record. Every other file here is a step:
 * a pure function from one record to the next, or I/O that returns what it read. `docs/architecture.md` walks through it.
 */

import { withFollowUps } from "../../arm/follow-ups.ts";
import type { Context } from "../../observe/context.ts";
import { Resolver } from "../../observe/references.ts";
import { recordKey } from "../../state/keys.ts";
import { releaseParentLock, takeParentLock } from "../../state/parent-locks.ts";
import type { ResourceRecord } from "../../state/resource-record.ts";
import { committer } from "../commit.ts";
import { type Request, type Result, resourceItem, setItem, type WorkItem } from "../reconciler.ts";
import { advance, isUnaffected, withBackoffReset } from "./advance.ts";
import { isOnlyLookUp, withLookUpRequeue } from "./authors/inquiry.ts";
import { lookUpHiddenWrites, lookUpWhatIsDue } from "./authors/look-up.ts";
import { decide, decideBeforeRead } from "./decide.ts";
import { followUpsOf } from "./dependencies.ts";
import { execute, type Writer } from "./execute.ts";
import { GATES } from "./gates.ts";
import { withIncidentBeforeWrite } from "./incident.ts";
import { load, loadTask, type TaskIO } from "./load.ts";
import { type Ending, type Finding, type Inconclusive, type Outcome, reconciling, settle, type Task } from "./model.ts";
import { hasUnwanted, isUnswept, observe, poll, readPoint } from "./observe.ts";
import { afterPoll, isPollDue, type Polling, whilePolling } from "./phases.ts";
import { passGates, preconditionsFor } from "./preconditions.ts";
import { publish } from "./publish.ts";
import { decode, encode, isEmpty, keepOnly, type WorkingRecord } from "./record.ts";
import { noteFirstRead, Permits, reserve } from "./reservations.ts";
import { conclude, hasRead, resultOf } from "./status.ts";

/** The loop, for one declaration of the resource. A dry run has no `writer`, and stops after the gates. */
export async function reconcileDeclaration(
  io: TaskIO,
  task: Task,
  record: WorkingRecord,
  writer?: Writer,
): Promise<Outcome> {
  const now = (): number => io.clock.now();
  const stop = (ending: Ending, finding?: Finding): Outcome => conclude({ task, record, ending, finding }, now());
  // The parent lock is held until the next poll, so that no sibling is written while our operation runs.
  const awaitOperation = async (phase: Polling, finding?: Finding): Promise<Outcome> => {
    await takeParentLock(io.state, io.clock, task.declaration.id, phase.pollAt);
    return stop(whilePolling(phase), finding);
  };

  // Poll our running operation, if there is one. Otherwise, if a write is likely, reserve the parent lock and budget.
  if (record.phase.kind === "polling") {
    if (!isPollDue(task, record.phase, now())) return stop(whilePolling(record.phase));
    record = afterPoll(task, record, record.phase, await poll(io, task, record, record.phase), now());
    if (record.phase.kind === "polling") return awaitOperation(record.phase);
  } else if (record.phase.kind === "idle") {
    const early = decideBeforeRead(task, record, now()) ?? (await reserve(io, task, record));
    if (early) return stop(early);
  }

  // Observe, advance, decide.
  let finding: Finding | Inconclusive;
  const [unread, observation, readAt] = [record, await observe(io, task, record), now()];
  noteFirstRead(io, task, unread, observation);
  ({ record, finding } = advance(task, unread, observation, readAt));
  if (finding.kind === "inconclusive") return stop(finding.ending);

  // Before undoing a change on an event's word, judge the same read again with what Azure has recorded.
  const found = { task, record, finding, now: readAt };
  const evidence = decide(found).kind === "write" ? await lookUpHiddenWrites(io, found) : undefined;
  if (evidence === "slow") return stop(reconciling("Pending", "asking Azure who wrote it", now()), finding);
  if (evidence) ({ record, finding } = advance({ ...task, evidence }, unread, observation, readAt));
  if (finding.kind === "inconclusive") return stop(finding.ending);
  const facts = { task, record, finding, now: now() };
  const action = decide(facts);
  if (action.kind !== "write") return stop(action, finding);

  // Gather the preconditions, and gate.
  const preconditions = preconditionsFor(io, facts, action);
  const blocked = await passGates(io, GATES, preconditions, facts, action);
  if (writer === undefined) return { ...stop(settle(action.unwritten), finding), planned: { action, blocked } };
  if (blocked) return stop(blocked, finding);

  // Execute.
  record = withIncidentBeforeWrite(facts, action);
  const executed = await execute(io, writer, { ...facts, record }, action, preconditions);
  ({ task, record } = executed);
  if (executed.unsent) return stop(executed.unsent, finding);
  if (record.phase.kind === "polling") return awaitOperation(record.phase, finding);

  // Verify with a second GET. If another write is due, requeue: each write must pass the gates afresh.
  if (record.phase.kind === "verifying") {
    ({ record, finding } = advance(task, record, await observe(io, task, record), now()));
  }
  if (finding.kind === "inconclusive") return stop(finding.ending);
  const next = decide({ task, record, finding, now: now() });
  return stop(next.kind === "write" ? reconciling("Pending", "a further write is due", now()) : next, finding);
}

/** Loads, runs the loop for each declaration in turn, of which at most one may write, and commits. */
export async function reconcileResource(ports: Context, id: string, request: Request): Promise<Result> {
  const context = { ...ports, cloud: withFollowUps(ports.cloud) };
  const { state, clock } = context;
  const { declarations, stored, initial } = await load(context, id, request.changes);
  const save = committer(state.records, recordKey(id), stored);
  const commit = (record: ResourceRecord): Promise<void> => save(isEmpty(record) ? undefined : record);
  const resolver = new Resolver(context, { urgent: request.urgent, readsVault: true });
  const all = declarations.map(({ row }) => row.value);
  const outcomes: Outcome[] = [];
  const enqueue: WorkItem[] = [];
  let current = initial;
  let kept = all;

  for (const { row, lapsed } of declarations) {
    const declaration = row.value;
    const task = await loadTask(context, { ...request, declaration, all, owner: current.owner, lapsed });
    const before = withBackoffReset(task, decode(current, declaration, clock.now()));
    if (isUnaffected(task, before) || isOnlyLookUp(task, before, clock.now())) continue;

    const io: TaskIO = { ...context, resolver, readPoint, permits: new Permits() };
    const writer: Writer = {
      commit: (next) => commit(encode(current, declaration, next)),
      renewLease: () => request.renewLease(),
    };
    const outcome = await reconcileDeclaration(io, task, before, writer).finally(() => io.permits.release());
    outcomes.push(outcome);
    if (outcome.ending.kind === "forget") kept = kept.filter((other) => other !== declaration);
    current = keepOnly(encode(current, declaration, outcome.record), kept);
    const followUps = followUpsOf(before, outcome, outcome.record.events.slice(initial.events?.length));
    enqueue.push(...followUps.items);
    const wakesSet =
      (followUps.mayUnblockPrune && (await hasUnwanted(context, declaration.set))) ||
      (kept.includes(declaration) && (await isUnswept(context, declaration)));
    if (wakesSet) enqueue.push(setItem(declaration.set));
  }

  const lookedUp = await lookUpWhatIsDue(ports, current, kept, request.cause);
  current = lookedUp.record;
  if (lookedUp.hasNews) enqueue.push(resourceItem(id, "look"));

  // Event Grid's reports name the author of drift, so they are kept until every declaration has read the resource.
  // They are also kept during a write, to tell whether somebody else wrote at the same time.
  if (outcomes.filter(hasRead).length === all.length && !current.write) current = { ...current, changes: undefined };

  // Save the record before deleting declarations. After a crash in between, a leftover declaration is merely
  // reconciled again, whereas an owned record with no declaration would never be pruned.
  await commit(current);
  for (const { row } of declarations) if (!kept.includes(row.value)) await state.declarations.delete(row, row.version);
  // Events are cleared only once history has them, so a crash repeats them and loses none.
  enqueue.push(...(await publish(context, current.events ?? [])));
  await commit({ ...current, events: undefined });

  const nextInLine = current.write?.operation === undefined && (await releaseParentLock(state, clock, id));
  if (nextInLine) enqueue.push(resourceItem(nextInLine, "look"));
  // Roles were given before a declaration was forgotten, so one that yielded to it must be reconciled again.
  if (kept.length > 0 && kept.length < all.length) enqueue.push(resourceItem(id, "look"));
  return withLookUpRequeue(resultOf(outcomes, enqueue), current, lookedUp.againAt);
}
