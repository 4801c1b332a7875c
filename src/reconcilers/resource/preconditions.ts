/** Fetches what the gates in `gates.ts` need, one precondition at a time. Locks and budget come from `reservations.ts`. */

import { areNewlyFound } from "../../diff/compare.ts";
import { ancestorHoldOn, pauseOn, tagHoldOn } from "../../observe/holds.ts";
import { movedLookup } from "../../observe/lookups.ts";
import { isBeneath, mustParseId } from "../../spec/id.ts";
import { HOLD_TAG, tagOf } from "../../spec/tags.ts";
import { hasOptedIn } from "../../state/edition.ts";
import { nameKey } from "../../state/keys.ts";
import { poolKey, poolsOf } from "../../state/pools.ts";
import { isBehind, type State } from "../../state/state.ts";
import { hasHadGrace } from "./decide-write.ts";
import { deletionFactsOf, withContents } from "./deletion.ts";
import type { Gate, Preconditions } from "./gates.ts";
import { isStillAsLoaded, type TaskIO } from "./load.ts";
import type { Conclusion, Facts, WriteAction } from "./model.ts";
import { blockerOf, parentRecords } from "./observe.ts";
import { isScope } from "./ownership.ts";
import { takeDailyAllowance } from "./reservations.ts";

export type PreconditionSource = { [K in keyof Preconditions]: () => Promise<Preconditions[K]> };

/** The conclusion of the first gate that stops the write. */
export async function passGates(
  { clock }: TaskIO,
  gates: readonly Gate[],
  preconditions: PreconditionSource,
  facts: Facts,
  action: WriteAction,
): Promise<Conclusion | undefined> {
  for (const gate of gates) {
    if (gate.writes?.includes(action.write) === false || (facts.task.dryRun && !gate.inDryRun)) continue;
    const blocked = gate.check(await preconditions[gate.needs](), { ...facts, now: clock.now() }, action);
    if (blocked) return blocked;
  }
  return undefined;
}

export function preconditionsFor(io: TaskIO, facts: Facts, { write, purpose }: WriteAction): PreconditionSource {
  const { state } = io;
  const { task, finding } = facts;
  const { declaration } = task;
  const { id, set, origin } = declaration;
  const deletes = write === "delete";
  const firstCreate = write === "create" && facts.record.applied === undefined && facts.record.status.state !== "held";
  const present = finding.kind === "present" ? finding : undefined;
  const headAtFirst = once(async () => (await state.heads.read(nameKey(set))) ?? {});
  const headsAtFirst = once(() => headsOf(state));
  const deletion = once(
    async () => present && deletionFactsOf(io, { ...facts, finding: present }, purpose === "replace"),
  );
  const latest = once(async () => {
    const key = nameKey(set);
    const [pause, head, record] = await Promise.all([
      pauseOn(io, declaration, deletes),
      state.heads.read(key),
      state.sets.read(key),
    ]);
    return { pause, isStored: head !== undefined, isBehind: head !== undefined && isBehind(head, record), set: record };
  });

  return {
    async hold() {
      // `observe` has already noted the removal of a tag.
      const isTagged = present && tagOf(present.subject.observed, HOLD_TAG) !== undefined;
      const hold = isTagged ? await tagHoldOn(io, id, present.subject.observed) : undefined;
      return hold ?? pauseOn(io, declaration, deletes);
    },
    async isNewSinceUpgrade() {
      if (!present || task.manual?.correct) return false;
      if (purpose === "correct" && hasHadGrace(facts)) return !hasOptedIn(await headAtFirst(), "retriesAfterGrace");
      if (!areNewlyFound(present.subject, present.outstanding)) return false;
      return !hasOptedIn(await headAtFirst(), "correctsNewlyFoundDrift");
    },
    setBehind: () => headsAtFirst().then(async () => present && (await state.setsBehind())[0]),
    deletion,
    contents: () => deletion().then((known) => known && withContents(io, known)),
    async blocker() {
      // A resource that exists shows that its group does, and no change to a group stands in the way of a repair.
      const isRepair = present && facts.record.applied !== undefined;
      const dependsOn = declaration.dependsOn.filter((other) => !(isRepair && isBeneath(id, other) && isScope(other)));
      const skipsGroup =
        dependsOn.length < declaration.dependsOn.length &&
        hasOptedIn(await headAtFirst(), "repairsDespiteUnreadyGroup");
      return blockerOf(io, skipsGroup ? { ...declaration, dependsOn } : declaration);
    },
    movedLookup: () => movedLookup(io, declaration.dropped ? [] : (declaration.lookedUp ?? []), task.urgent),
    async parentBeingDeleted() {
      const { container } = mustParseId(id);
      const parents = container && !isScope(container.id) ? await parentRecords(io, id) : [];
      return parents.find((parent) => parent.write?.kind === "delete")?.id;
    },
    hasParentLock: () => io.permits.lock(io, task),
    budgetRefusal: () =>
      io.permits.take(io, task, deletes ? "delete" : write === "create" || write === "update" ? "write" : "tag"),
    ancestorHold: () => ancestorHoldOn(io, declaration, { urgent: task.urgent, firstCreate }),
    allowanceRenewsAt: () => takeDailyAllowance(io, declaration),
    latest,
    async poolBehind() {
      const { set: record } = await latest();
      if (origin.kind !== "pool" || !record?.pools.includes(origin.pool)) return undefined;
      const pool = await poolsOf(state).read(poolKey(set, origin.pool));
      return isBehind(record, pool) ? origin.pool : undefined;
    },
    declarationsUnchanged: async () =>
      (await isStillAsLoaded(io, task)) && (!deletes || (await headsAtFirst()) === (await headsOf(state))),
  };
}

function once<T>(fetch: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= fetch());
}

async function headsOf(state: State): Promise<string> {
  return (await state.heads.values())
    .map(({ name, generation }) => `${name}#${generation}`)
    .sort()
    .join();
}
