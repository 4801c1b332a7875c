/** The store and the simulator, as they stand at the start of a period. */
import { readFileSync } from "node:fs";
import { periodsOf, sweepPeriod } from "../../src/controller/resync.ts";
import { nextSlot } from "../../src/reconcilers/sweep/slots.ts";
import { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import { collectionKey, sweepRecordsOf } from "../../src/state/collections.ts";
import { State } from "../../src/state/state.ts";
import { settingsOfThisProcess } from "../support/processes.ts";
import { answerQuestions } from "../support/remote.ts";
import { CopiedAzure } from "./copied-azure.ts";
import { copiedStore } from "./copied-store.ts";
import type { Original } from "./original.ts";
import type { Questions, Scenario } from "./protocol.ts";

/** How far through the subscriptions, and through the resources of each, drift is planted. */
const DRIFTS = [0, 0.5, 1];

const { subscriptions, perSubscription, start, ...files } = settingsOfThisProcess<Scenario>();
const original: Original = JSON.parse(readFileSync(files.original, "utf8"));
const store = await copiedStore({ ...original, rewrites: original.rewrites.slice(0, subscriptions) });
const clock = new VirtualClock(start);
const azure = new CopiedAzure(clock, perSubscription);
for (const share of DRIFTS) azure.plantDrift(Math.floor(share * (subscriptions - 1)), share);

// Each partition was last swept at its slot in the period before, so this period has its share of the daily point reads.
const state = new State(store);
for (const [partition, resync] of Object.entries(periodsOf(await state.sets.values()))) {
  const sweptAt = nextSlot(partition, sweepPeriod(resync), start - sweepPeriod(resync));
  await sweepRecordsOf(state).update(collectionKey(partition), () => ({ avoided: {}, failures: {}, sweptAt }));
}

answerQuestions<Questions>(clock, {
  get: async (address) => JSON.stringify((await store.get(address)) ?? null),
  list: (range) => store.listAsText(range),
  put: (address, value, expected) => store.put(address, value, expected),
  delete: (address, expected) => store.delete(address, expected),
  call: (request) => azure.handle(request),
  tally: () => azure.tally(),
});
process.send?.("ready");
