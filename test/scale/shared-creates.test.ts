/** Several runs of `sync` on one store, each with a queue of its own, create one set's resources. */
import { expect, test } from "vitest";
import { ARM_LATENCY } from "../../bench/support/app.ts";
import { creationOf, GROUP, newEstate } from "../../bench/support/creation.ts";
import { LOCATION, setOf } from "../../bench/support/estate.ts";
import { TOPIC } from "../../bench/support/kinds.ts";
import { meteredStore, noUsage } from "../../bench/support/meter.ts";
import { createBudget } from "../../src/arm/budget/budget.ts";
import { createCloud } from "../../src/arm/client.ts";
import { createVault } from "../../src/arm/vault.ts";
import { HOUR, SECOND, sleep } from "../../src/base/clock.ts";
import { seededRandom } from "../../src/base/random.ts";
import { createEngine } from "../../src/controller/engine.ts";
import { applySets } from "../../src/operations/apply.ts";
import { syncAll } from "../../src/operations/run.ts";
import { createInProcessQueue } from "../../src/queue/in-process.ts";
import { createSimulator } from "../../src/simulator/simulator.ts";
import { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import { parseSet } from "../../src/spec/load.ts";
import { createMemoryStore } from "../../src/store/memory.ts";

const SIZE = 400;

test("they neither repeat each other's reads nor take a second place in the budget's queue", async () => {
  const clock = new VirtualClock();
  const azure = createSimulator({ clock, random: seededRandom("azure"), latency: ARM_LATENCY });
  azure.seed(GROUP, { location: LOCATION });
  const { httpClient } = azure;
  const store = meteredStore(createMemoryStore(), clock, noUsage());
  const estate = newEstate(TOPIC, SIZE);

  async function sync(startsAfter, index) {
    await sleep(clock, startsAfter);
    const name = `sync-${index}`;
    const queue = createInProcessQueue(clock);
    const cloud = createCloud({
      endpoint: "http://127.0.0.1:1",
      httpClient,
      clock,
      budget: createBudget({ store, clock }),
    });
    const vault = createVault({ httpClient });
    const engine = createEngine({ store, queue, cloud, vault, clock, random: seededRandom(name), worker: { name } });
    await applySets({ ...engine.context, by: name }, [parseSet(setOf(estate))], {});
    return syncAll(engine, queue, { timeout: HOUR });
  }

  expect(await clock.run(Promise.all([0, 0.1 * SECOND, 12 * SECOND].map(sync)))).toEqual(["quiet", "quiet", "quiet"]);
  const { callsOnResources, least, elapsed } = creationOf(azure.calls, estate);
  expect(azure.writes).toHaveLength(SIZE);
  expect.soft(callsOnResources / SIZE).toBeLessThanOrEqual(3.05);
  // The reserve, which routine work leaves in the bucket, takes four seconds to earn.
  expect(elapsed - least).toBeLessThan(6 * SECOND);
});
