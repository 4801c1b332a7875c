/** Handles one message: takes the lease on its key, runs the reconciler, and requeues the key as the result asks. */

import { isFuture, SECOND } from "../base/clock.ts";
import { messageOf, UserError } from "../base/errors.ts";
import { enqueueMembers } from "../events/beneath.ts";
import type { Post } from "../notify/post.ts";
import { reconcileOutbox } from "../notify/reconcile.ts";
import type { Context } from "../observe/context.ts";
import { type Key, keyName, type Message, type Queue } from "../queue/queue.ts";
import { LeaseLost } from "../reconcilers/commit.ts";
import { reconcilePool } from "../reconcilers/pool/reconcile.ts";
import type { ManualRequest, Request, Result } from "../reconcilers/reconciler.ts";
import { reconcileResource } from "../reconcilers/resource/reconcile.ts";
import { ignoresDependency } from "../reconcilers/resource/unaffected.ts";
import { reconcileSet } from "../reconcilers/set/reconcile.ts";
import { reconcileSweep } from "../reconcilers/sweep/reconcile.ts";
import type { Lease } from "../state/leases.ts";
import { readSignal, type Signal, signalsOf, takeSignal } from "../state/signals.ts";
import type { Stored } from "../state/table.ts";
import { enqueue } from "./enqueue.ts";
import { type HeldLease, type LeaseTaken, takeLease, type WorkerIdentity } from "./lease.ts";
import { type Requeue, requeueFor, requeueMessage } from "./requeue.ts";

export interface Worker {
  context: Context;
  queue: Queue;
  post: Post;
  identity: WorkerIdentity;
  /** By key name. Kept in memory, so that a request ends with the command that made it. */
  manualRequests: Map<string, ManualRequest>;
  /** When each message that found its key leased is to be delivered again, oldest first. */
  leaseRetries: Map<string, number>;
}

/** Most reconciles end in a moment. The longer a lease goes unrenewed, the likelier that its holder is dead. */
const LEASE_RETRY = { min: 0.5 * SECOND, max: 4 * SECOND };

export async function processMessage(
  worker: Worker,
  message: Message,
  onCrash?: (error: unknown) => void,
): Promise<void> {
  const { context } = worker;
  const { key, cause } = message;
  const queueAge = Math.max(0, context.clock.now() - message.at);
  context.log("debug", "message.handled", { kind: key.kind, cause, queueAge });

  if (cause === "dependency" && key.kind === "resource" && (await ignoresDependency(context, key.id))) return;
  const signal = cause === "signal" ? await readSignal(context.state, key) : undefined;
  const needed = (found: Lease | undefined): boolean => isNeeded(message, found, signal !== undefined);
  const lease = await takeLease(context, worker.identity, key, needed, signal?.value.changes);
  if (lease === "unneeded") return;
  if ("silentFor" in lease) return retryWhenReleased(worker, message, lease);

  try {
    const request = await requestFor(context, message, lease, signal);
    const { urgent } = request;
    const result = await reconcileWithManualRequest(worker, key, request);
    // Enqueue other keys before releasing the lease: if this worker dies here, the lease expires and the key is retried.
    await enqueue(context, worker.queue, result.enqueue, { urgent });
    await release(worker, { key, urgent }, lease, requeueFor(result, context.random));
  } catch (error) {
    await retryAfterCrash(worker, message, lease, error);
    if (!(error instanceof LeaseLost)) onCrash?.(error);
  }
}

/** A message is stale if a later reconcile has taken its signal, or has replaced the time that it was due at. */
function isNeeded({ cause, at }: Message, lease: Lease | undefined, signalled: boolean): boolean {
  if (lease?.holder !== undefined) return true;
  if (cause === "due") return lease?.dueAt !== undefined && lease.dueAt <= at;
  return cause !== "signal" || signalled;
}

/** Takes the key's signal. A signal, or a previous reconcile that never finished, overrides the message's cause. */
async function requestFor(
  { state, clock }: Context,
  message: Message,
  lease: HeldLease,
  signal?: Stored<Signal>,
): Promise<Request> {
  // The lease already holds this signal's changes. If the row has changed since, another reconcile may have used them.
  let signalled = signal !== undefined && (await signalsOf(state).delete(signal, signal.version));
  if (!signalled) {
    lease.dropReported();
    signalled = await takeSignal(state, message.key, async (reported) => {
      if (!(await lease.keep(reported))) throw new LeaseLost(keyName(message.key));
    });
  }
  const changes = lease.changes();
  const unfinished = lease.found?.holder !== undefined || lease.found?.crashes !== undefined;
  const cause = signalled ? "signal" : unfinished ? "look" : message.cause;
  const urgent = message.urgent || changes.length > 0;
  const { dueAt = 0, askedAt } = lease.found ?? {};
  const isEarly = dueAt > clock.now() && !isFuture(askedAt, clock.now());
  return { cause, urgent, unfinished, changes, ...(isEarly && { dueAt }), renewLease: () => lease.renew() };
}

/** Passes on the key's manual request, if any, and keeps the part that the reconciler has yet to serve. */
async function reconcileWithManualRequest(worker: Worker, key: Key, request: Request): Promise<Result> {
  const { context, manualRequests } = worker;
  const name = keyName(key);
  const pending = manualRequests.get(name);
  const manual = pending && pending.until > context.clock.now() ? pending : undefined;
  const result = await reconcile(worker, key, { ...request, manual });
  // A request that arrived during this reconcile is left for the next.
  if (manualRequests.get(name) !== pending) return result;
  if (result.manual) manualRequests.set(name, result.manual);
  else manualRequests.delete(name);
  return result;
}

function reconcile({ context, post }: Worker, key: Key, request: Request): Promise<Result> {
  switch (key.kind) {
    case "resource":
      return reconcileResource(context, key.id, request);
    case "set":
      return reconcileSet(context, key.set, request);
    case "pool":
      return reconcilePool(context, key.set, key.pool, request);
    case "collection":
      return reconcileSweep(context, key.partition, request);
    case "members":
      return enqueueMembers(context.state, key);
    case "outbox":
      return reconcileOutbox(context, post, key, request);
  }
}

/** The requeue is stored before its message is sent, so that the timer can replace a lost message. */
async function release(
  { context, queue }: Worker,
  { key, urgent }: Pick<Message, "key" | "urgent">,
  lease: HeldLease,
  requeue: Requeue,
): Promise<void> {
  const stored = await lease.release(requeue);
  const next = requeueMessage(requeue, { stored, now: context.clock.now() });
  // Retries to receivers that hang must not fill the share of a host's workers that is kept for urgent repairs.
  const staysUrgent = urgent && !(key.kind === "outbox" && requeue.routine);
  if (next) await queue.send([{ key, cause: next.cause, urgent: staysUrgent, at: next.at }]);
}

/** Requeues the key with backoff. If that fails too, the first error is thrown, so that the queue redelivers. */
async function retryAfterCrash(worker: Worker, message: Message, lease: HeldLease, error: unknown): Promise<void> {
  const { clock, log, random } = worker.context;
  const crashes = (lease.found?.crashes ?? 0) + 1;
  const requeue = requeueFor({ kind: "crashed", error, crashes, changes: lease.changes(), at: clock.now() }, random);
  if (!(error instanceof LeaseLost)) {
    const stack = error instanceof Error && !(error instanceof UserError) ? error.stack : undefined;
    log("error", "pass.crashed", { key: keyName(message.key), message: messageOf(error), crashes, stack });
  }
  try {
    await release(worker, message, lease, requeue);
  } catch {
    throw error;
  }
}

/** Keeps one delayed retry per key and cause. Otherwise every duplicate requeues itself until the lease is released. */
async function retryWhenReleased(worker: Worker, message: Message, { silentFor }: LeaseTaken): Promise<void> {
  const { context, queue, leaseRetries } = worker;
  const now = context.clock.now();
  for (const [name, at] of leaseRetries) {
    if (at > now) break;
    leaseRetries.delete(name);
  }
  const name = `${message.cause} ${message.urgent} ${keyName(message.key)}`;
  const earliest = Math.max(now, message.at);
  if ((leaseRetries.get(name) ?? 0) > earliest) return;
  const at = earliest + Math.min(Math.max(Math.floor(silentFor / 2), LEASE_RETRY.min), LEASE_RETRY.max);
  await queue.send([{ ...message, at }]);
  leaseRetries.delete(name);
  leaseRetries.set(name, at);
}
