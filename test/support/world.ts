/** The real engine and ARM client against the simulator, in memory and under the virtual clock. */

import { createBudget } from "../../src/arm/budget/budget.ts";
import { createCloud } from "../../src/arm/client.ts";
import { createVault } from "../../src/arm/vault.ts";
import { HOUR, MINUTE } from "../../src/base/clock.ts";
import type { LogFields } from "../../src/base/log.ts";
import { seededRandom } from "../../src/base/random.ts";
import { createEngine } from "../../src/controller/engine.ts";
import type { Post } from "../../src/notify/post.ts";
import type { Settings } from "../../src/observe/context.ts";
import { applySets } from "../../src/operations/apply.ts";
import type { CommandContext } from "../../src/operations/command.ts";
import { host, settle, syncAll } from "../../src/operations/run.ts";
import { readReport } from "../../src/operations/status.ts";
import { createInProcessQueue } from "../../src/queue/in-process.ts";
import { createSimulator, type SimulatorOptions } from "../../src/simulator/simulator.ts";
import { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import { idKey } from "../../src/spec/id.ts";
import { parseSet } from "../../src/spec/load.ts";
import { readHistory } from "../../src/state/history.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import { type Store, TABLES } from "../../src/store/store.ts";

import { group, set } from "./estate.ts";

export const ARM = "http://127.0.0.1:1";

export interface WorldOptions {
  seed?: number;
  start?: number;
  simulator?: Partial<SimulatorOptions>;
  settings?: Partial<Settings>;
  store?: Store;
  /** Receives the notifications. Without it, every receiver is down. */
  post?: Post;
}

export type World = ReturnType<typeof createWorld>;

/** A pass that throws fails the test at its next step, even under `start`, where the engine itself would carry on. */
export function createWorld(options: WorldOptions = {}) {
  const clock = new VirtualClock(options.start);
  const random = seededRandom(options.seed ?? 1);
  const azure = createSimulator({ clock, random, latency: 20, ...options.simulator });
  const logs: (LogFields & { level: string; event: string })[] = [];
  let stopHost: (() => Promise<void>) | undefined;
  let maySetBeBehind = true;

  /** The host polls the sets each second, which is most of the cost of a virtual day. So a poll waits for a write to one. */
  async function noticeSets() {
    if (!maySetBeBehind) return false;
    maySetBeBehind = false;
    const isBehind = await world.engine.noticeSets().catch((error) => {
      maySetBeBehind = true;
      throw error;
    });
    maySetBeBehind ||= isBehind;
    return isBehind;
  }

  function watched(store: Store): Store {
    const put: Store["put"] = (address, ...rest) =>
      address.table === "heads" || address.table === "sets"
        ? store.put(address, ...rest).finally(() => (maySetBeBehind = true))
        : store.put(address, ...rest);
    return { get: (it) => store.get(it), list: (it) => store.list(it), delete: (...it) => store.delete(...it), put };
  }

  function boot(store: Store) {
    const queue = createInProcessQueue(clock);
    const { httpClient } = azure;
    const engine = createEngine({
      store: watched(store),
      queue,
      clock,
      random,
      cloud: createCloud({ endpoint: ARM, httpClient, clock, budget: createBudget({ store, clock }) }),
      vault: createVault({ httpClient }),
      post: options.post ?? (async () => ({ kind: "no-reply", code: "ECONNREFUSED" })),
      settings: options.settings,
      log(level, event, fields) {
        if (level !== "debug") logs.push({ ...fields, level, event });
      },
    });
    const { state, settings } = engine.context;
    const desk: CommandContext = { state, clock, random, settings, by: "tester" };
    return { store, queue, engine, state, desk };
  }

  function checkNoCrash() {
    const crash = logs.find(({ event }) => event === "pass.crashed" || event === "host.failed");
    if (crash) throw new Error(`${crash.key ?? crash.event}: ${crash.stack ?? crash.message}`);
  }

  const world = {
    clock,
    azure,
    logs,
    ...boot(options.store ?? createMemoryStore()),

    /** A new process: its queue and its memory are empty. With a new store, the state is lost as well. */
    restart(store?: Store) {
      Object.assign(world, boot(store ?? world.store));
    },

    /** Takes sets as they would be written in a file. */
    apply: (sets: object | object[], how: { allowPrune?: boolean; message?: string } = {}) =>
      clock.run(applySets(world.desk, [sets].flat().map(parseSet), how)),

    /** `armature sync`. */
    async sync(sets: object | object[] = [], how: { allowPrune?: boolean } = {}) {
      await world.apply(sets, how);
      const ending = await clock.run(syncAll(world.engine, world.queue, { timeout: 2 * HOUR }));
      if (ending !== "quiet") throw new Error("the sync never came to rest");
      return world.report();
    },

    /** `armature reconcile`. */
    async reconcile(target: { set: string } | { id: string }, { correct = false } = {}) {
      await clock.run(world.engine.request(target, { correct }));
      await clock.run(settle(world.engine, world.queue, { timeout: 30 * MINUTE }));
      world.restart();
    },

    /** `armature run`, until `stop`. */
    start({ events = true } = {}) {
      azure.onEvent = events ? (event) => void world.engine.onEvents([event]) : undefined;
      maySetBeBehind = true;
      stopHost = host({ ...world.engine, noticeSets }, world.queue);
    },

    async stop() {
      azure.onEvent = undefined;
      await clock.run(stopHost?.() ?? Promise.resolve());
    },

    async advance(duration: number) {
      await clock.advance(duration);
      checkNoCrash();
    },

    report: () => readReport(world.state, clock.now()),
    history: (set?: string) => readHistory(world.state, set),

    async statusOf(id: string, set?: string) {
      const { resources } = await world.report();
      return resources.find((it) => idKey(it.id) === idKey(id) && (set ?? it.set) === it.set);
    },

    /** The writes since the calls were last cleared, such as `PUT virtualNetworks/hub`. */
    writes: () => azure.writes.map(({ method, path }) => `${method} ${path.split("/").slice(-2).join("/")}`),

    /** All that is stored, as text. */
    async dump(tables: readonly (typeof TABLES)[number][] = TABLES) {
      return JSON.stringify(await Promise.all(tables.map((table) => world.store.list({ table }))));
    },
  };
  return world;
}

/** A world in which these resources, and their group, have been applied as set `hub` and are all in sync. */
export async function settled(resources: object[], policy?: object, options?: WorldOptions) {
  const world = createWorld(options);
  const { resources: statuses } = await world.sync(set([group(), ...resources], policy));
  const odd = statuses.find(({ state }) => state !== "in-sync");
  if (odd) throw new Error(`${odd.id} is ${odd.state}: ${odd.message}`);
  world.azure.clearCalls();
  return world;
}
