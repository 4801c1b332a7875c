/**
 * Runs the engine in a local process, in place of the Functions app's triggers: for `sync`, `reconcile`, `delete` and
 * `run`.
 */
import { MINUTE, SECOND, sleep, withTimeLimit } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import { sameJson } from "../base/json.ts";
import type { Engine } from "../controller/engine.ts";
import { forgetSchedule, scheduleSweeps, TICK } from "../controller/resync.ts";
import { requeuePending } from "../controller/timer.ts";
import type { Context } from "../observe/context.ts";
import type { InProcessQueue } from "../queue/in-process.ts";
import { keyName, type Message, type Queue } from "../queue/queue.ts";
import { setItem } from "../reconcilers/reconciler.ts";
import { nameKey } from "../state/keys.ts";
import { KEY_LEASES, leaseKey, leasesOf } from "../state/leases.ts";
import { DamagedDocument, unlessDamaged } from "../store/errors.ts";
import type { Report } from "./report-model.ts";
import { readReport } from "./status.ts";

const CONCURRENCY = 32;
/** A wait longer than this is left for the next run. */
const HORIZON = MINUTE;
const IDLE_CHECK = 0.025 * SECOND;
const SET_CHECK = SECOND;

export interface SettleOptions {
  timeout: number;
  signal?: AbortSignal;
  onProgress?(handled: number, waiting: number): void;
  /** Collects the keys whose reconciles hit a damaged document, by key name. These keys are not retried. */
  damaged?: Map<string, DamagedDocument>;
  /** Called once `syncAll` has stored the sets' declarations and enqueued the resync. */
  onResync?(): void;
  /** Called with the report on every set from which `syncAll` concluded that it is done. */
  onReport?(report: Report): void;
}

export type RunEnding = "quiet" | "timeout" | "stopped";

/** One command's run of the engine. */
interface ActiveRun extends SettleOptions {
  damaged: Map<string, DamagedDocument>;
  isOver: () => boolean;
}

function runWithTimeout(
  { context }: Engine,
  options: SettleOptions,
  work: (run: ActiveRun) => Promise<RunEnding>,
): Promise<RunEnding> {
  const { timeout, damaged = new Map<string, DamagedDocument>() } = options;
  return withTimeLimit(context.clock, timeout, async (isOver) => {
    const ending = await work({ ...options, damaged, isOver });
    // Throw for a caller that does not collect damage, so that it is never silent.
    const [damage] = options.damaged ? [] : damaged.values();
    if (damage) throw damage;
    return ending;
  });
}

/**
 * Handles messages until only long waits remain. If a reconciler throws, so does this function, unless the cause is a
 * damaged document, which stops only the keys that need it.
 */
export function settle(engine: Engine, queue: InProcessQueue, options: SettleOptions): Promise<RunEnding> {
  return runWithTimeout(engine, options, (run) => drainQueue(engine, queue, run));
}

async function drainQueue(engine: Engine, queue: InProcessQueue, run: ActiveRun): Promise<RunEnding> {
  const { clock } = engine.context;
  const errors: unknown[] = [];
  const failed = (error: unknown): void => void errors.push(error);
  let handled = 0;
  const stop = queue.consume(
    async (message) => {
      await handleUnlessRoutine(engine, message, run).catch(failed);
      run.onProgress?.(++handled, queue.size());
    },
    { concurrency: CONCURRENCY },
  );
  try {
    while (errors.length === 0) {
      if (await isQuiet(engine, queue, run)) return "quiet";
      if (run.signal?.aborted) return "stopped";
      if (run.isOver()) return "timeout";
      await sleep(clock, IDLE_CHECK);
    }
    throw errors[0];
  } finally {
    await stop();
  }
}

/** The rechecks of a pool or a management group never end, and a receiver may be down for long, so these are left to the next run. */
async function handleUnlessRoutine(engine: Engine, message: Message, { damaged }: ActiveRun): Promise<void> {
  const name = keyName(message.key);
  if (damaged.has(name)) return;
  const mayBeRoutine = ["pool", "set", "outbox"].includes(message.key.kind) && message.cause === "due";
  const lease = mayBeRoutine ? await leasesOf(engine.context.state).read(leaseKey(message.key)) : undefined;
  if (lease?.routine && !lease.holder) return;
  await engine.handle(message, (error) => {
    if (!(error instanceof DamagedDocument)) throw error;
    damaged.set(name, error);
  });
}

/** The queue still holds stale messages, so the lease rows decide whether work is due. */
async function isQuiet({ context }: Engine, queue: InProcessQueue, run: ActiveRun): Promise<boolean> {
  if (!queue.idle(2 * SECOND)) return false;
  if (queue.idle(HORIZON)) return true;
  const pending = await hasWorkSoon(context, run);
  if (pending) await sleep(context.clock, 0.2 * SECOND);
  return !pending && queue.idle(2 * SECOND);
}

async function hasWorkSoon({ state, clock }: Context, { damaged }: ActiveRun): Promise<boolean> {
  const leases = await leasesOf(state).intact({ partition: KEY_LEASES });
  return leases.some(
    ({ key, holder, routine, dueAt = 0 }) =>
      !damaged.has(keyName(key)) && (holder !== undefined || (!routine && dueAt <= clock.now() + HORIZON)),
  );
}

/** All of `armature sync`, once the sets are stored. */
export function syncAll(engine: Engine, queue: InProcessQueue, options: SettleOptions): Promise<RunEnding> {
  return runWithTimeout(engine, options, (run) => sync(engine, queue, run));
}

async function sync(engine: Engine, queue: InProcessQueue, run: ActiveRun): Promise<RunEnding> {
  const { state, clock } = engine.context;
  const setsBehind = async (): Promise<string[]> =>
    (await state.setsBehind()).filter((set) => !run.damaged.has(keyName(setItem(set).key)));
  // A set's first reconcile stores every row. A later one may read only what has changed, and would miss a lost row.
  const newSets = new Set<string>();
  // Reconcile sets first, so that the resync sweeps their current declarations. What they enqueue waits meanwhile.
  for (let behind = await setsBehind(); behind.length > 0; behind = await setsBehind()) {
    for (const set of behind) {
      const message: Message = { ...setItem(set, "look"), urgent: false, at: clock.now() };
      if ((await unlessDamaged(state.sets.get(nameKey(set)))) === undefined) newSets.add(set);
      await handleUnlessRoutine(engine, message, run);
    }
    if (run.signal?.aborted) return "stopped";
    if (run.isOver()) return "timeout";
    if ((await setsBehind()).length > 0) await sleep(clock, 0.25 * SECOND);
  }
  await engine.resyncNow(newSets);
  run.onResync?.();
  // Another process may hold part of the work. Its queue is not visible here, so wait on its leases and on the
  // statuses.
  for (let before: string[] = []; ; ) {
    const ending = await drainQueue(engine, queue, run);
    if (ending !== "quiet") return ending;
    const report = await readReport(state, clock.now());
    const underWay = reconcilingIn(report);
    if (underWay.length === 0 || (sameJson(underWay, before) && !(await hasWorkSoon(engine.context, run)))) {
      run.onReport?.(report);
      return ending;
    }
    if (run.signal?.aborted) return "stopped";
    if (run.isOver()) return "timeout";
    before = underWay;
    await sleep(clock, 0.5 * SECOND);
    await requeuePending(engine.context, queue, { overdueOnly: true });
  }
}

function reconcilingIn({ resources }: Report): string[] {
  return resources.filter(({ state }) => state === "reconciling").map(({ id, reason }) => `${id} ${reason}`);
}

/** All of `armature run`: consumes the queue, runs the timer, and polls the heads in place of the store's events. */
export function host(engine: Engine, queue: Queue): () => Promise<void> {
  const { context } = engine;
  const handle = async (message: Message): Promise<void> => {
    await engine.handle(message);
    // A set with a `resync` of seconds cannot wait for the next tick to have its sweeps begin.
    if (message.key.kind === "set") await scheduleSweeps(context, queue);
  };
  const stopConsuming = queue.consume(handle, { concurrency: CONCURRENCY });
  let started = false;
  const stops = [
    repeat(engine, SET_CHECK, () => engine.noticeSets()),
    repeat(engine, TICK, async () => {
      // An earlier process's queue was lost when that process ended.
      if (!started) await requeuePending(context, queue, { overdueOnly: false });
      started = true;
      await engine.tick();
    }),
  ];
  return async () => {
    await Promise.all(stops.map((stop) => stop()));
    await stopConsuming();
    // The scheduled sweeps end with this queue. Saying so lets the dashboard warn at once, and can safely fail.
    await forgetSchedule(context.state).catch(() => {});
  };
}

function repeat(
  { context: { clock, log } }: Engine,
  interval: number,
  work: () => Promise<unknown>,
): () => Promise<void> {
  let running: Promise<unknown> | undefined;
  const run = (): void => {
    cancel = clock.after(interval, run);
    running ??= work()
      .catch((error: unknown) => log("error", "host.failed", { message: messageOf(error) }))
      .finally(() => {
        running = undefined;
      });
  };
  let cancel = clock.after(0, run);
  return async () => {
    cancel();
    await running;
  };
}
