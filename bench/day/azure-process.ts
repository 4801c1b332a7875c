/** The simulator, and the people who change things in it. Its clock follows the engine's. */
import { HOUR } from "../../src/base/clock.ts";
import { seededRandom } from "../../src/base/random.ts";
import { createSimulator, type Simulator } from "../../src/simulator/simulator.ts";
import { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import { isRepaired, makeDrift, mixedEstate, type Resource, seed } from "../support/estate.ts";
import { settingsOfThisProcess } from "../support/processes.ts";
import { answerQuestions } from "../support/remote.ts";
import type { Questions, Scenario } from "./protocol.ts";

const DRIFT_PER_HOUR = 0.01;
/** Only a resync finds the drift that these would have told of. */
const LOST_EVENTS = 0.05;

const { subscriptions, perSubscription, duration } = settingsOfThisProcess<Scenario>();
const clock = new VirtualClock();
const random = seededRandom("drift");
const raised: ReturnType<Questions["events"]> = [];
const estates = Array.from({ length: subscriptions }, (_, subscription) =>
  mixedEstate(perSubscription, { subscription }),
);
const resources = estates.flatMap((estate) => estate.resources);
const drifted: Resource[] = [];

// Taking up the estate is not measured, and goes several times faster without limits.
let azure = simulate({ throttle: false });

/** The same seed makes the same resources, generated values included. */
function simulate({ throttle }: { throttle: boolean }): Simulator {
  const simulator = createSimulator({
    clock,
    random: seededRandom("azure"),
    throttle,
    recordCalls: false,
    events: { lose: LOST_EVENTS },
    onEvent: (event) => raised.push({ at: clock.now(), event }),
  });
  for (const estate of estates) seed(simulator, estate);
  return simulator;
}

function driftOne(): void {
  const victim = resources[Math.floor(random() * resources.length)] as Resource;
  drifted.push(victim);
  makeDrift(azure, victim);
}

const answers: Questions = {
  call: (request) => azure.handle(request),
  events: () => raised.splice(0),
  begin() {
    azure = simulate({ throttle: true });
    const drifts = Math.round((resources.length * DRIFT_PER_HOUR * duration) / HOUR);
    for (let count = 0; count < drifts; count++) clock.after(random() * duration, driftOne);
  },
  tally: () => ({
    ...azure.counts,
    drifts: drifted.length,
    unrepaired: drifted.filter((resource) => !isRepaired(azure, resource)).length,
  }),
};

answerQuestions(clock, answers);
