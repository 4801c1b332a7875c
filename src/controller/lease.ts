/** Takes, renews and releases the lease that gives a key one worker at a time. */
import { uuid } from "../base/random.ts";
import type { Context } from "../observe/context.ts";
import type { Key } from "../queue/queue.ts";
import { isHeld, LEASE_TIME, type Lease, leaseKey, leasesOf } from "../state/leases.ts";
import { type Change, mergeChanges } from "../state/status.ts";
import type { Stored } from "../state/table.ts";
import type { Requeue } from "./requeue.ts";

export interface WorkerIdentity {
  name: string;
  /** True only if the named worker is known to be dead, so that its leases can be taken before they expire. */
  hasEnded?(name: string): boolean;
}

export interface HeldLease {
  /** The row before this worker took it. A `holder` in it means that the previous reconcile never finished. */
  found: Lease | undefined;
  renew(): Promise<boolean>;
  /** Saves changes in the row, so that the worker that takes over after a crash still has them. */
  keep(changes: readonly Change[]): Promise<boolean>;
  /** Forgets the changes that the lease was taken with. */
  dropReported(): void;
  changes(): Change[];
  /** Stores the requeue, or deletes the row if nothing is due. False if another worker has taken the lease over. */
  release(next: Requeue): Promise<boolean>;
}

/** Another worker has the lease, and last renewed it this long ago. */
export interface LeaseTaken {
  silentFor: number;
}

const HEARTBEAT_INTERVAL = LEASE_TIME / 3;

function isTaken(lease: Lease | undefined, worker: WorkerIdentity, now: number): boolean {
  return lease?.holder !== undefined && isHeld(lease, now) && !worker.hasEnded?.(lease.holder.name);
}

/**
 * `isNeeded` is asked before the row is written, so that a stale message costs no write. The `reported` changes are
 * saved by the write that takes the lease.
 */
export async function takeLease(
  { state, clock, random }: Context,
  worker: WorkerIdentity,
  key: Key,
  isNeeded: (lease: Lease | undefined) => boolean,
  reported: readonly Change[] = [],
): Promise<HeldLease | LeaseTaken | "unneeded"> {
  const leases = leasesOf(state);
  const rowKey = leaseKey(key);
  const token = uuid(random);
  let found: Lease | undefined;
  let changes: Change[] | undefined;
  const held = (): Lease => ({
    ...found,
    key,
    changes,
    holder: { name: worker.name, turn: token, until: clock.now() + LEASE_TIME },
  });
  const replace = (row: Stored<Lease> | undefined): Promise<string | undefined> => {
    found = row?.value;
    changes = reported.length > 0 ? mergeChanges(found?.changes ?? [], reported) : found?.changes;
    return leases.put(rowKey, held(), row?.version);
  };

  // A settled resource has no row, so its lease is usually taken without a read.
  let version = key.kind === "resource" && isNeeded(undefined) ? await replace(undefined) : undefined;
  if (version === undefined) {
    const row = await leases.get(rowKey);
    const now = clock.now();
    if (isTaken(row?.value, worker, now)) return { silentFor: now + LEASE_TIME - (row?.value.holder?.until ?? 0) };
    if (!isNeeded(row?.value)) return "unneeded";
    version = await replace(row);
  }
  if (version === undefined) return { silentFor: 0 };

  // Writes to the row are serialized. Concurrent ones would fail each other's version check, and look like a takeover.
  let last: Promise<unknown> = Promise.resolve();
  const serialized = (write: (expected: string) => Promise<string | undefined>): Promise<boolean> => {
    const result = last.then(async () => {
      if (version !== undefined) version = await write(version);
      return version !== undefined;
    });
    last = result.catch(() => {});
    return result;
  };
  const renew = (): Promise<boolean> => serialized((expected) => leases.put(rowKey, held(), expected));
  const heartbeat = (): void => {
    stopHeartbeat = clock.after(HEARTBEAT_INTERVAL, heartbeat);
    // A failed heartbeat is ignored: the lease is renewed again before each write, and a failure there stops the write.
    renew().catch(() => {});
  };
  let stopHeartbeat = clock.after(HEARTBEAT_INTERVAL, heartbeat);

  const release: HeldLease["release"] = (next) => {
    stopHeartbeat();
    return serialized(async (expected) => {
      if (next.dueAt !== undefined) return leases.put(rowKey, { key, ...next, askedAt: clock.now() }, expected);
      return (await leases.delete(rowKey, expected)) ? expected : undefined;
    });
  };
  const keep: HeldLease["keep"] = (added) => {
    changes = mergeChanges(changes ?? [], added);
    return renew();
  };
  const dropReported = (): void => {
    changes = found?.changes;
  };
  return { found, renew, keep, dropReported, changes: () => changes ?? [], release };
}
