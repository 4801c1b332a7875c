/** The process that is measured: the engine, with its whole store and queue. */
import { HOUR, MINUTE } from "../../src/base/clock.ts";
import { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import { startApp } from "../support/app.ts";
import { mixedEstate } from "../support/estate.ts";
import { noUsage } from "../support/meter.ts";
import { dismiss, launch, settingsOfThisProcess } from "../support/processes.ts";
import { Remote } from "../support/remote.ts";
import { countInSync, requireInSync } from "../support/stage.ts";
import { Invocations } from "./cost.ts";
import { withPackedRevisions } from "./packed-store.ts";
import { EVENT_DELAY, type Questions, type Scenario } from "./protocol.ts";

/** Long enough for a resync to find the last drift, should its event be lost. */
const AFTERMATH = 20 * MINUTE;

const { simulator, ...scenario } = settingsOfThisProcess<Scenario & { simulator: string }>();
const child = launch(simulator, scenario);
const clock = new VirtualClock();
const azure = new Remote<Questions>(child, clock);
let invocations = new Invocations();
const app = startApp({
  clock,
  memory: withPackedRevisions(createMemoryStore()),
  httpClient: azure.httpClient((request) => azure.ask("call", request)),
  onInvoked: (trigger, startedAt) => invocations.add(trigger, startedAt, clock.now()),
});

async function takeUpEstates(): Promise<void> {
  for (let subscription = 0; subscription < scenario.subscriptions; subscription++) {
    let applied = false;
    void app.apply(mixedEstate(scenario.perSubscription, { subscription })).then(() => (applied = true));
    await azure.runUntil(() => applied && app.backlog.idle(HOUR), HOUR);
  }
  await requireInSync(app.memory, scenario.subscriptions * scenario.perSubscription);
}

function deliverEvents(): void {
  clock.after(EVENT_DELAY, deliverEvents);
  void azure.holdClockFor(azure.ask("events")).then((raised) => {
    for (const { at, event } of raised) clock.after(at + EVENT_DELAY - clock.now(), () => app.deliver(event));
  });
}

async function liveThroughDay() {
  await azure.ask("begin");
  Object.assign(app.usage, noUsage());
  invocations = new Invocations();
  const before = process.cpuUsage();
  app.startTimer();
  deliverEvents();
  await azure.runUntil(() => false, scenario.duration);
  const { user, system } = process.cpuUsage(before);
  const processorTime = (user + system) / 1000;
  const used = { processorTime, usage: { ...app.usage }, activity: invocations.activity(processorTime) };
  const calls = await azure.ask("tally");

  await azure.runUntil(() => false, AFTERMATH);
  const { unrepaired } = await azure.ask("tally");
  const inSync = await countInSync(app.memory);
  return { ...used, ...calls, unrepaired, inSync, peakMemory: 1024 * process.resourceUsage().maxRSS };
}

export type Day = Awaited<ReturnType<typeof liveThroughDay>>;

await takeUpEstates();
const day = await liveThroughDay();
await dismiss(child);
process.send?.(day);
