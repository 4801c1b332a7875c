/** What a write must hold before it is sent: its parent's lock, budget for the call, and for some deletes an allowance. */
import type { Failure, Permit } from "../../arm/cloud.ts";
import { DAY, SECOND } from "../../base/clock.ts";
import type { Context } from "../../observe/context.ts";
import { idKey } from "../../spec/id.ts";
import { isForbidden, isMatch, isWanted } from "../../state/declarations.ts";
import type { Declaration } from "../../state/documents.ts";
import { embedsChildren, takeParentLock } from "../../state/parent-locks.ts";
import type { State } from "../../state/state.ts";
import { Documents } from "../../state/table.ts";
import { waitForDependency } from "./dependencies.ts";
import { waitForBudget } from "./failures.ts";
import { MAX_MATCHES_DELETED_DAILY, waitForParentLock } from "./gates.ts";
import type { TaskIO } from "./load.ts";
import type { Conclusion, Observation, Task } from "./model.ts";
import { blockerOf } from "./observe.ts";
import type { WorkingRecord } from "./record.ts";

/**
 * Takes the parent lock and the budget before the GET, when a write is likely. A write needs a fresh GET, so one that
 * was made before waiting for these would have to be made again.
 */
export async function reserve(io: TaskIO, task: Task, record: WorkingRecord): Promise<Conclusion | undefined> {
  const { declaration } = task;
  if (task.role.kind !== "acts" || task.dryRun) return undefined;
  const isNew = isUnapplied(task, record);
  const blocker = isNew ? await blockerOf(io, declaration) : undefined;
  if (blocker?.readiness === "in-flight") return waitForDependency(declaration, blocker, io.clock.now());
  if (task.manual?.now) return undefined;

  const mayCreate = isNew && blocker === undefined && record.writeBackoff === undefined;
  const likely = record.queuedToWrite || (mayCreate && !foundExisting.get(io.state)?.has(cohortOf(declaration)));
  // A parent's PUT carries its children as they were read, so none may be written between its GET and its PUT.
  const needsLock = likely || embedsChildren(declaration.type);
  if (needsLock && !(await io.permits.lock(io, task))) {
    return waitForParentLock(io.clock.now());
  }
  const kind = declaration.dropped || isForbidden(declaration) ? "delete" : "write";
  // Woken before its turn, perhaps by another worker, it keeps that turn. A second one would leave the first unused.
  const promised = record.status.reason === "WaitingForBudget" && !task.urgent ? task.dueAt : undefined;
  const refusal = likely && (await io.permits.take(io, task, kind, promised));
  return refusal ? waitForBudget(refusal, io.clock.now()) : undefined;
}

function isUnapplied({ declaration }: Task, record: WorkingRecord): boolean {
  return isWanted(declaration) && record.applied === undefined && record.status.state === "reconciling";
}

/** The cohorts whose latest new resource, in this process, turned out to exist. */
const foundExisting = new WeakMap<State, Set<string>>();

/** A set's resources of one top-level type, with their children. */
function cohortOf({ set, type }: Declaration): string {
  return `${set} ${idKey(type).split("/", 2).join("/")}`;
}

/**
 * A cohort's new resources tend all to exist, or all to be missing. Reserving for those that exist would make
 * them queue for a write that most never need. A wrong guess costs one GET at most.
 */
export function noteFirstRead({ state }: Context, task: Task, record: WorkingRecord, { kind }: Observation): void {
  if (!isUnapplied(task, record) || record.phase.kind !== "idle") return;
  const cohorts = foundExisting.get(state) ?? new Set<string>();
  foundExisting.set(state, cohorts);
  if (kind === "present") cohorts.add(cohortOf(task.declaration));
  if (kind === "absent") cohorts.delete(cohortOf(task.declaration));
}

/** A lock that was taken this recently has nearly all of its time left. */
const FRESH_LOCK = 2 * SECOND;

type PermitKind = "write" | "delete" | "tag";

/** The lock and the budget that one task has taken for its write. */
export class Permits {
  held: Permit | undefined;
  #kind: PermitKind | undefined;
  #lockedAt = Number.NEGATIVE_INFINITY;

  /** False if a sibling or the parent holds the lock. */
  async lock({ state, clock }: Context, { declaration }: Task): Promise<boolean> {
    const now = clock.now();
    if (now >= this.#lockedAt && now - this.#lockedAt < FRESH_LOCK) return true;
    const taken = await takeParentLock(state, clock, declaration.id);
    if (taken) this.#lockedAt = now;
    return taken;
  }

  /** Exchanges a permit of another kind. A failure means that the budget has no room yet. */
  async take(
    { cloud }: Context,
    { declaration, urgent }: Task,
    kind: PermitKind,
    promised?: number,
  ): Promise<Failure | undefined> {
    if (this.held && this.#kind === kind) return undefined;
    await this.release();
    const reserved = await cloud.reserve(kind, declaration.id, { urgent, promised });
    if (reserved.kind === "failed") return reserved.failure;
    [this.held, this.#kind] = [reserved, kind];
    return undefined;
  }

  async release(): Promise<void> {
    await this.held?.release();
    this.held = undefined;
  }
}

/** Counts the delete of an unapproved match against its set's daily limit. At the limit, returns when to try again. */
export async function takeDailyAllowance(
  { state, clock }: Context,
  declaration: Declaration,
): Promise<number | undefined> {
  if (!isMatch(declaration) || declaration.approvedAt !== undefined) return undefined;
  const now = clock.now();
  const match = `${idKey(declaration.id)}#${declaration.generation}`;
  const allowances = new Documents<{ taken: { find: string; at: number }[] }>(state.store, "controls");
  const { taken } = await allowances.update({ partition: "daily-deletes", key: declaration.set }, (row) => {
    const recent = (row?.taken ?? []).filter(({ at }) => at > now - DAY);
    const adds = recent.length < MAX_MATCHES_DELETED_DAILY && !recent.some(({ find }) => find === match);
    if (adds) return { taken: [...recent, { find: match, at: now }] };
    return recent.length === row?.taken.length ? row : { taken: recent };
  });
  return taken.some(({ find }) => find === match) ? undefined : (taken[0]?.at ?? now) + DAY;
}
