/** Runs the engine inside the CLI's process, with an in-memory queue and the state and cloud that the options name. */

import { withCutoff } from "../arm/cutoff.ts";
import { DEFAULT_ARM } from "../arm/endpoint.ts";
import { retryingCloud } from "../arm/retrying.ts";
import { SECOND } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { createEngine, type Engine } from "../controller/engine.ts";
import { connectAzure } from "../host/azure.ts";
import { lazyCredential } from "../host/credential.ts";
import { httpPost } from "../notify/post.ts";
import type { Context } from "../observe/context.ts";
import type { CommandContext } from "../operations/command.ts";
import type { Report } from "../operations/report-model.ts";
import type { RunEnding, SettleOptions } from "../operations/run.ts";
import { type Filter, readReport } from "../operations/status.ts";
import { type Run, withUnread } from "../operations/unread.ts";
import { createInProcessQueue, type InProcessQueue } from "../queue/in-process.ts";
import { keyName } from "../queue/queue.ts";
import { State } from "../state/state.ts";
import type { DamagedDocument } from "../store/errors.ts";
import { createMemoryStore } from "../store/memory.ts";
import { overlayStore } from "../store/overlay.ts";
import type { Store } from "../store/store.ts";
import { openCommandContext } from "./command-context.ts";
import { DEFAULT_TIMEOUT } from "./flags.ts";
import type { Invocation } from "./invocation.ts";
import { createLog } from "./log.ts";
import { thisWorker } from "./worker.ts";

export interface LocalEngine {
  context: CommandContext;
  engine: Engine;
  queue: InProcessQueue;
  /** Aborts the engine's calls to Azure and to receivers, and refuses later ones. */
  cutOff: () => void;
}

export async function openEngine(
  invocation: Invocation,
  log: Log = createLog(invocation, "error"),
): Promise<LocalEngine> {
  const context = await openCommandContext(invocation);
  const { clock, random, settings } = context;
  const { store } = context.state;
  const { cutOff, ...azure } = withCutoff(await connect(invocation, store));
  const queue = createInProcessQueue(clock, {
    onError: (error, { key }, dropped) =>
      log(dropped ? "error" : "warn", "message.failed", { key: keyName(key), error: messageOf(error) }),
  });
  const posts = new AbortController();
  const post = httpPost(posts.signal);
  const engine = createEngine({ store, queue, ...azure, post, clock, random, log, settings, worker: thisWorker() });
  const cutOffAll = (): void => {
    cutOff();
    posts.abort();
  };
  return { context, engine, queue, cutOff: cutOffAll };
}

/** Opens a context for `diff` and dry runs. Writes to the state and budget spending stay in memory. */
export async function openReadOnly(invocation: Invocation): Promise<Context> {
  const { state, clock, random, settings } = await openCommandContext(invocation);
  const store = overlayStore(state.store);
  const { cloud, vault } = await connect(invocation, store);
  return {
    state: new State(store),
    cloud: retryingCloud(cloud, clock),
    vault,
    clock,
    random,
    settings,
    log: createLog(invocation, "error"),
  };
}

/** Connects to Azure for a command that needs no state. */
export async function openCloud(invocation: Invocation): Promise<Context["cloud"]> {
  const { cloud } = await connect(invocation, createMemoryStore());
  return retryingCloud(cloud, invocation.clock);
}

function connect({ options, clock }: Invocation, budgetStore: Store): Promise<Pick<Context, "cloud" | "vault">> {
  return connectAzure({ arm: options.arm ?? DEFAULT_ARM, store: budgetStore, clock, credential: lazyCredential });
}

/** How long calls to Azure that are in flight at the `--timeout` get to finish. */
const CUTOFF_GRACE = SECOND;

/** What `runEngine` gives the command that drives the engine. */
export interface EngineRun {
  /** Options for `settle` or `syncAll`, with the time that is left of the `--timeout`. */
  options: () => SettleOptions;
  /** Records that every resource in the report has been enqueued. `syncAll` records this through `onResync`. */
  markRequested: () => void;
}

/** Runs the engine within the `--timeout`, and reports what that run found. */
export async function runEngine(
  { options, output, clock, stopSignal }: Invocation,
  { context, queue, cutOff }: LocalEngine,
  filter: Filter,
  work: (engineRun: EngineRun) => Promise<RunEnding>,
): Promise<{ report: Report; ending: RunEnding }> {
  const timeout = options.timeout ?? DEFAULT_TIMEOUT;
  const startedAt = clock.now();
  const signal = stopSignal();
  const damaged = new Map<string, DamagedDocument>();
  let asked: Run["asked"];
  let lastReport: Report | undefined;
  const cancel = clock.after(timeout + CUTOFF_GRACE, cutOff);
  const ending = await work({
    options: () => ({
      timeout: Math.max(0, timeout - Math.max(0, clock.now() - startedAt)),
      signal,
      damaged,
      onProgress: (handled, waiting) => output.progress(`Working: ${handled} done, ${waiting} waiting`),
      onResync: () => {
        asked = "by sweeps";
      },
      onReport: (report) => {
        if (filter.sets === undefined && filter.id === undefined) lastReport = report;
      },
    }),
    markRequested: () => {
      asked = "by name";
    },
  }).finally(cancel);
  const stored = lastReport ?? (await readReport(context.state, clock.now(), filter));
  const run = { startedAt, ending, asked, damaged, waiting: queue.waiting() };
  return { report: await withUnread(context.state, stored, run), ending };
}

export function readingProgress({ output }: Invocation): (done: number, total: number) => void {
  return (done, total) => output.progress(`Reading Azure: ${done} of ${total}`);
}
