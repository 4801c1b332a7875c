/** The creates of `create.ts` once more, by real processes in real time: as in Azure, and with the built CLI. */
import { MINUTE, SECOND, sleep, systemClock } from "../src/base/clock.ts";
import { seededRandom } from "../src/base/random.ts";
import { applySets } from "../src/operations/apply.ts";
import { serve } from "../src/simulator/server.ts";
import { createSimulator, type Simulator } from "../src/simulator/simulator.ts";
import { parseSet } from "../src/spec/load.ts";
import { startAzurite } from "../test/support/azurite.ts";
import { type ServiceBus, startServiceBus } from "../test/support/service-bus.ts";
import { ARM_LATENCY } from "./support/app.ts";
import { bundle } from "./support/bundle.ts";
import { installWithSet, SET_FILE } from "./support/cli.ts";
import { creationOf, GROUP, newEstate, reportCreation } from "./support/creation.ts";
import { type Estate, LOCATION, setOf } from "./support/estate.ts";
import { number, type Options } from "./support/figures.ts";
import { TOPIC } from "./support/kinds.ts";
import { dismiss, inTempFolder, launch, nextMessage, timed } from "./support/processes.ts";
import { requireInSync } from "./support/stage.ts";
import { connectWorker } from "./support/worker.ts";

const WORKERS = 8;
const SYNCS = 4;
const PATIENCE = 10 * MINUTE;

async function untilEmpty({ messages }: ServiceBus): Promise<void> {
  const deadline = Date.now() + PATIENCE;
  while (messages.some(({ state }) => state !== "completed")) {
    if (Date.now() > deadline) throw new Error("the queue never came to rest");
    await sleep(systemClock, SECOND);
  }
}

function emptyGroup(): Simulator {
  const azure = createSimulator({ clock: systemClock, random: seededRandom("azure"), latency: ARM_LATENCY });
  azure.seed(GROUP, { location: LOCATION });
  return azure;
}

async function createOnAzurite(estate: Estate): Promise<void> {
  const size = estate.resources.length;
  const azure = emptyGroup();
  const program = await bundle(new URL("support/worker-process.ts", import.meta.url));
  const [arm, azurite, bus] = await Promise.all([serve(azure), startAzurite(), startServiceBus()]);
  const addresses = { arm: arm.url, storage: azurite.connectionString, serviceBus: bus.connectionString };
  const { engine, queue } = await connectWorker("desk", addresses);
  const workers = Array.from({ length: WORKERS }, () => launch(program, addresses));
  try {
    await Promise.all(workers.map(nextMessage));
    await applySets({ ...engine.context, by: "a benchmark" }, [parseSet(setOf(estate))], {});
    await engine.onSetChanged(estate.name);
    await untilEmpty(bus);
    await requireInSync(engine.context.state.store, size);
    const measure = `Creating ${number(size)} Event Grid topics, ${WORKERS} processes on Azurite and the Service Bus SDK`;
    reportCreation(measure, size, creationOf(azure.calls, estate));
  } finally {
    await Promise.all([queue.close(), ...workers.map(dismiss)]);
    azure.stop();
    await Promise.all([arm.close(), azurite.stop(), bus.stop()]);
  }
}

/** Each `sync` exits with 0 only if it finds every resource in sync. */
export function createWithSyncs(estate: Estate, syncs: number): Promise<void> {
  return inTempFolder(async (cwd) => {
    const size = estate.resources.length;
    const cli = await installWithSet(cwd, estate);
    const azure = emptyGroup();
    const arm = await serve(azure);
    const armature = (...args: string[]): Promise<unknown> =>
      timed(process.execPath, [cli, ...args, "--state", "state"], { cwd, env: { ARMATURE_ARM: arm.url } });
    try {
      await armature("apply", SET_FILE);
      await Promise.all(Array.from({ length: syncs }, () => armature("sync")));
      const measure = `Creating ${number(size)} Event Grid topics, ${syncs} of \`armature sync\` on one directory`;
      reportCreation(measure, size, creationOf(azure.calls, estate));
    } finally {
      azure.stop();
      await arm.close();
    }
  });
}

export async function run({ scale }: Options): Promise<void> {
  const estate = newEstate(TOPIC, Math.round(1000 * scale));
  await createOnAzurite(estate);
  await createWithSyncs(estate, SYNCS);
}
