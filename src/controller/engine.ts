/** Wires the controller to its ports. The Functions app and the CLI both run this engine, each with its own ports. */

import type { Cloud, Vault } from "../arm/cloud.ts";
import { type Clock, MINUTE } from "../base/clock.ts";
import { UserError } from "../base/errors.ts";
import { type Log, silentLog } from "../base/log.ts";
import type { Random } from "../base/random.ts";
import { routeEvents } from "../events/route.ts";
import { httpPost, type Post } from "../notify/post.ts";
import { type Context, DEFAULT_SETTINGS, type Settings } from "../observe/context.ts";
import { keyName, type Message, type Queue } from "../queue/queue.ts";
import { poolItem, resourceItem, setItem, sweepItem, type WorkItem } from "../reconcilers/reconciler.ts";
import { setsWithWork } from "../reconcilers/set/survey.ts";
import { parseId } from "../spec/id.ts";
import { requireSet } from "../state/heads.ts";
import { nameKey } from "../state/keys.ts";
import { State } from "../state/state.ts";
import type { Store } from "../store/store.ts";
import { enqueue } from "./enqueue.ts";
import type { WorkerIdentity } from "./lease.ts";
import { pendingOutboxes, requeuePending, sweepEverything, tick } from "./timer.ts";
import { processMessage, type Worker } from "./worker.ts";

export interface Ports {
  store: Store;
  queue: Queue;
  cloud: Cloud;
  vault: Vault;
  /** Sends notifications. By default, over HTTP. */
  post?: Post;
  clock: Clock;
  random: Random;
  log?: Log;
  settings?: Partial<Settings>;
  worker?: WorkerIdentity;
}

export interface Engine {
  context: Context;
  /** If the reconciler throws, the key is requeued and `onCrash` is called. Throws only if the requeue fails. */
  handle(message: Message, onCrash?: (error: unknown) => void): Promise<void>;
  /** Event Grid or CloudEvents objects about resources and their health. */
  onEvents(events: readonly unknown[]): Promise<void>;
  onSetChanged(name: string): Promise<void>;
  /** The timer's work, once a minute. */
  tick(): Promise<void>;
  /** Enqueues the sets that are behind their heads, for a host that gets no store events. True if there were any. */
  noticeSets(): Promise<boolean>;
  /** Enqueues a full resync, and every requeue and signal that the store holds. `reconciled` sets are not looked at again. */
  resyncNow(reconciled?: ReadonlySet<string>): Promise<void>;
  /** Enqueues the target at once, whatever its backoff. */
  request(target: { set: string } | { id: string }, options: { correct: boolean }): Promise<void>;
}

const REQUEST_TIMEOUT = 30 * MINUTE;

export function createEngine({
  store,
  queue,
  post = httpPost(),
  log = silentLog,
  settings,
  worker: identity = { name: "worker" },
  ...ports
}: Ports): Engine {
  const state = new State(store);
  const context: Context = { ...ports, state, log, settings: { ...DEFAULT_SETTINGS, ...settings } };
  const worker: Worker = { context, queue, post, identity, manualRequests: new Map(), leaseRetries: new Map() };

  return {
    context,
    handle: (message, onCrash) => processMessage(worker, message, onCrash),
    onEvents: async (events) => enqueue(context, queue, await routeEvents(context, events), { urgent: true }),
    onSetChanged: (name) => enqueue(context, queue, [headMoved(name)], { urgent: false }),
    tick: () => tick(context, queue),

    async noticeSets() {
      const behind = await state.setsBehind();
      const items = behind.map(headMoved);
      await enqueue(context, queue, items, { urgent: false });
      return behind.length > 0;
    },

    async resyncNow(reconciled) {
      await requeuePending(context, queue, { overdueOnly: false });
      await sweepEverything(context, queue);
      const sets = await state.sets.intact();
      const others = sets.filter(({ name }) => !reconciled?.has(name));
      const items = [
        ...(await setsWithWork(context, others)).map(({ name }) => setItem(name, "look")),
        ...sets.flatMap(poolItems),
        ...(await pendingOutboxes(context, sets)),
      ];
      await enqueue(context, queue, items, { urgent: false });
    },

    async request(target, { correct }) {
      const items = "set" in target ? await itemsForSet(state, target.set) : await itemsForId(state, target.id);
      const until = context.clock.now() + REQUEST_TIMEOUT;
      for (const { key } of items) worker.manualRequests.set(keyName(key), { now: true, correct, until });
      await enqueue(context, queue, items, { urgent: true });
    },
  };
}

/** Not a `look`, which reads all of the set's rows: news of one head often comes twice, and the repeat must cost little. */
function headMoved(set: string): WorkItem {
  return setItem(set, "dependency");
}

function poolItems({ name: set, pools }: { name: string; pools: string[] }): WorkItem[] {
  return pools.map((pool) => poolItem(set, pool, "look"));
}

async function itemsForSet(state: State, set: string): Promise<WorkItem[]> {
  await requireSet(state, set);
  const record = await state.sets.read(nameKey(set));
  const items = record ? [setItem(set, "look"), ...poolItems(record)] : [];
  for (const partition of Object.keys(record?.collections ?? {})) {
    const [declarations, rules] = await Promise.all([
      state.declarations.intact({ partition }),
      state.selectorRules.intact({ partition }),
    ]);
    for (const declaration of declarations) {
      if (declaration.set === set) items.push(resourceItem(declaration.id, "look"));
    }
    if (rules.some((rule) => rule.set === set)) items.push(sweepItem(partition, "look"));
  }
  return items;
}

async function itemsForId(state: State, text: string): Promise<WorkItem[]> {
  const id = parseId(text)?.id;
  if (id === undefined) throw new UserError(`${text} is not the id of a resource`);
  if ((await state.declarationsOf(id)).length === 0) throw new UserError(`no stored set declares ${id}`);
  return [resourceItem(id, "look")];
}
