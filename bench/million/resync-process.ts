/** The process that is measured: the engine with its timer and queue, for one resync period. */
// A worker in Azure has these loaded, and they are much of its memory.
import "@azure/data-tables";
import "@azure/identity";
import "@azure/service-bus";
import "@azure/storage-blob";
import { MINUTE } from "../../src/base/clock.ts";
import { limitHeapGrowth } from "../../src/host/heap.ts";
import { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import { subscriptionIn } from "../../src/spec/id.ts";
import type { Store } from "../../src/store/store.ts";
import { startApp } from "../support/app.ts";
import { dismiss, launch, nextMessage, settingsOfThisProcess } from "../support/processes.ts";
import { Remote } from "../support/remote.ts";
import type { Questions, Scenario } from "./protocol.ts";

/** The default `resync`. */
const PERIOD = 15 * MINUTE;

limitHeapGrowth();
const { backend: program, ...scenario } = settingsOfThisProcess<Scenario & { backend: string }>();
const child = launch(program, scenario);
await nextMessage(child);
const clock = new VirtualClock(scenario.start);
const backend = new Remote<Questions>(child, clock);
const store: Store = {
  get: async (address) => JSON.parse(await backend.holdClockFor(backend.ask("get", address))) ?? undefined,
  list: async (range) =>
    JSON.parse(await backend.holdClockFor(backend.ask("list", { ...range, onDamaged: undefined }))),
  put: (...args) => backend.holdClockFor(backend.ask("put", ...args)),
  delete: (...args) => backend.holdClockFor(backend.ask("delete", ...args)),
};

async function liveThroughPeriod() {
  const swept = new Set<unknown>();
  const reconciledIn = new Set<unknown>();
  const app = startApp({
    clock,
    memory: store,
    httpClient: backend.httpClient((request) => backend.ask("call", request)),
    log(_level, event, fields) {
      if (event === "resync.done") swept.add(fields?.partition);
    },
    onHandled(key) {
      if (key.kind === "resource") reconciledIn.add(subscriptionIn(key.id));
    },
  });
  const before = process.cpuUsage();
  app.startTimer();
  await backend.runUntil(() => false, PERIOD);
  const { user, system } = process.cpuUsage(before);
  return {
    ...(await backend.ask("tally")),
    partitions: swept.size,
    /** The number of subscriptions in which a resource was reconciled. */
    reconciledIn: reconciledIn.size,
    usage: app.usage,
    processorTime: (user + system) / 1000,
    peakMemory: 1024 * process.resourceUsage().maxRSS,
  };
}

export type Period = Awaited<ReturnType<typeof liveThroughPeriod>>;

const period = await liveThroughPeriod();
await dismiss(child);
process.send?.(period);
