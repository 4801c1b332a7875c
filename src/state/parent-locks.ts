/**
 * Azure refuses to change two subnets of a network at once, and a parent's PUT carries its children as they were read.
 * So such children and their parent share one lock, and queue for it.
 */
import { type Clock, isFuture } from "../base/clock.ts";
import { factsOf } from "../catalog/facts.ts";
import { idKey, mustParseId, type ResourceId } from "../spec/id.ts";
import { LEASE_TIME } from "./leases.ts";
import { MAX_POLL_DELAY } from "./rewind.ts";
import type { State } from "./state.ts";
import { Documents, type RowKey } from "./table.ts";

interface ParentLock {
  holder?: { id: string; until: number };
  waiting: string[];
}

export function embedsChildren(type: string): boolean {
  return Object.keys(factsOf(type).embedded).length > 0;
}

function lockKeyOf(id: string): RowKey | undefined {
  const rootOf = (it: ResourceId): ResourceId => (factsOf(it.type).serial && it.container ? rootOf(it.container) : it);
  const parsed = mustParseId(id);
  const locked = factsOf(parsed.type).serial || embedsChildren(parsed.type);
  return locked ? { partition: "families", key: idKey(rootOf(parsed).id) } : undefined;
}

/** A lock that ends later than any poll could was written by a wrong clock, and does not count. */
function isHeldByOther({ holder }: ParentLock, id: string, now: number): boolean {
  if (holder === undefined || holder.id === idKey(id)) return false;
  return holder.until > now && !isFuture(holder.until, now + MAX_POLL_DELAY + LEASE_TIME);
}

/** Takes or extends the lock until a little after `busyUntil`, or else joins the queue for it. */
export async function takeParentLock(
  state: State,
  clock: Clock,
  id: string,
  busyUntil = clock.now(),
): Promise<boolean> {
  const key = lockKeyOf(id);
  if (key === undefined) return true;
  const me = idKey(id);
  const locks = new Documents<ParentLock>(state.store, "leases");
  const holder = { id: me, until: busyUntil + LEASE_TIME };
  // A lock that nobody wants has no row, so it is taken without a read. One that is being extended has a row.
  if (busyUntil <= clock.now() && (await locks.put(key, { holder, waiting: [] }, undefined))) return true;
  const lock = await locks.update(key, (current) => {
    const waiting = current?.waiting ?? [];
    if (current && isHeldByOther(current, id, clock.now())) {
      return waiting.includes(me) ? current : { ...current, waiting: [...waiting, me] };
    }
    return { holder, waiting: waiting.filter((other) => other !== me) };
  });
  return lock.holder?.id === me;
}

/** Unless another resource holds the lock, frees it and returns the id of the next in its queue. */
export async function releaseParentLock(state: State, clock: Clock, id: string): Promise<string | undefined> {
  const key = lockKeyOf(id);
  if (key === undefined) return undefined;
  let next: string | undefined;
  await new Documents<ParentLock>(state.store, "leases").update(key, (current) => {
    next = undefined;
    if (current === undefined || isHeldByOther(current, id, clock.now())) return current;
    const [first, ...waiting] = current.waiting.filter((other) => other !== idKey(id));
    next = first;
    return waiting.length > 0 ? { waiting } : undefined;
  });
  return next;
}
