/** The contract between the controller and the reconcilers: a key and a request go in, and a result comes out. */
import type { Key, Message } from "../queue/queue.ts";
import { idKey } from "../spec/id.ts";
import type { Change } from "../state/status.ts";

/** Why a key is being reconciled. It says where and how urgently to look, never what will be found. */
export interface Request {
  cause: Message["cause"];
  /** An event or a person is waiting, so ARM calls may spend the budget's reserve. */
  urgent: boolean;
  /** The previous reconcile was cut short, perhaps after it had saved its work and before it had enqueued others. */
  unfinished?: boolean;
  /** When the previous reconcile asked to be continued, if that time is still to come. */
  dueAt?: number;
  /** The writes that events have reported since the previous reconcile. */
  changes: Change[];
  manual?: ManualRequest;
  /** A dry run holds no message lock, so it need not split a large set over several reconciles. */
  unbounded?: boolean;
  /** False means that another worker may hold the lease by now, so nothing more may be written. */
  renewLease(): Promise<boolean>;
}

/** What a person asked for with `armature reconcile`. */
export interface ManualRequest {
  /** Read and write at once, whatever the backoff. */
  now: boolean;
  /** Repair as if `correctDrift` were on. */
  correct: boolean;
  /** When the request lapses, served or not, so that it cannot repair drift that its author never saw. */
  until: number;
}

/** Another key to reconcile. Items with the cause `signal` are collapsed in the store, so they are cheap to repeat. */
export interface WorkItem {
  key: Key;
  cause: "signal" | "look" | "unsettled" | "dependency";
}

/** What a reconciler answers. One that throws is retried with backoff. */
export type Result = (
  | /** Nothing is left to do until an event, a resync or another reconciler enqueues the key. */
  { kind: "settled" }
  /** Work is unfinished, and can go on at this time. */
  | { kind: "waiting"; until: number }
  /** The next of a long series of checks or retries is due at this time. `sync` does not stay for it. */
  | { kind: "recheck"; at: number }
) & {
  enqueue: WorkItem[];
  /** The part of the manual request that is still to be served. */
  manual?: ManualRequest;
};

export function settled(enqueue: WorkItem[] = []): Result {
  return { kind: "settled", enqueue };
}

/** Without a time, there is nothing to wait for. */
export function waiting(until: number | undefined, enqueue: WorkItem[] = []): Result {
  return until === undefined ? settled(enqueue) : { kind: "waiting", until, enqueue };
}

export function resourceItem(id: string, cause: WorkItem["cause"]): WorkItem {
  return { key: { kind: "resource", id: idKey(id) }, cause };
}

export function setItem(set: string, cause: WorkItem["cause"] = "signal"): WorkItem {
  return { key: { kind: "set", set }, cause };
}

export function poolItem(set: string, pool: string, cause: WorkItem["cause"] = "signal"): WorkItem {
  return { key: { kind: "pool", set, pool }, cause };
}

export function sweepItem(partition: string, cause: WorkItem["cause"] = "signal"): WorkItem {
  return { key: { kind: "collection", partition }, cause };
}

export function earliest(...times: (number | undefined)[]): number | undefined {
  const known = times.filter((time) => time !== undefined);
  return known.length === 0 ? undefined : Math.min(...known);
}
