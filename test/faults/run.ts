/** One run: a script under faults, then calm, then a quiet day. The same script always runs the same way. */
import { DAY, HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import type { Random } from "../../src/base/random.ts";
import { DEFAULT_SETTINGS } from "../../src/observe/context.ts";
import { readReport } from "../../src/operations/status.ts";
import { createSimulator } from "../../src/simulator/simulator.ts";
import { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import { readIncidents } from "../../src/state/incident-log.ts";
import { State } from "../../src/state/state.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import { type Cast, perform } from "./deeds.ts";
import { VAULT_SECRET } from "./estate.ts";
import { Fleet } from "./fleet.ts";
import { checkIncidents } from "./incidents.ts";
import type { Objection } from "./judge.ts";
import { Model } from "./model.ts";
import { RESYNC_HOURS } from "./plan.ts";
import { Ledger } from "./policies/ledger.ts";
import { checkPoliciesAtRest } from "./policies/rest.ts";
import { SHARED_NETWORK, SHARED_NETWORK_BODY } from "./pool.ts";
import { Receiver } from "./receiver.ts";
import { checkAtRest } from "./rest.ts";
import type { Script } from "./script.ts";
import type { Stage } from "./stage.ts";
import { checkNoSecret, watched } from "./watch.ts";

/** A lost event is made good by a resync, and what follows from that may sit out an hour's backoff, twice over. */
const TIME_TO_CONVERGE = (RESYNC_HOURS + 3) * HOUR;

export interface Result {
  failure?: Objection;
  struck: Record<string, number>;
  history: string[];
}

/** Mulberry32. A run draws some 20,000 numbers, which would take `seededRandom` a tenth of its time. */
function quickRandom(seed: number): Random {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

async function assemble(seed: number, result: Result, keepHistory: boolean): Promise<Cast> {
  const clock = new VirtualClock();
  const start = clock.now();
  const random = quickRandom(seed);
  const operationTime = [0.3, 2, 2, 20][seed % 4] * SECOND;
  const azure = createSimulator({ clock, random, operationTime, recordCalls: false, pageSize: 5 });
  const tell = (line: string) =>
    result.failure ?? result.history.push(`${((clock.now() - start) / SECOND).toFixed(3).padStart(10)}  ${line}`);
  const stage: Stage = {
    clock,
    random,
    azure,
    model: new Model(clock, azure),
    ledger: new Ledger(),
    receiver: new Receiver(),
    traps: [],
    weather: new Map(),
    secrets: [VAULT_SECRET],
    struck: (fault) => void (result.struck[fault] = (result.struck[fault] ?? 0) + 1),
    tell: keepHistory ? tell : undefined,
    fail: (check, message) => void (result.failure ??= { check, message }),
  };
  azure.seed(SHARED_NETWORK, SHARED_NETWORK_BODY);
  stage.store = watched(stage, createMemoryStore());
  // The engine would draw this key from the system, which no seed repeats.
  await stage.store.put({ table: "controls", partition: "", key: "digest" }, { key: `${seed}`, format: 1 }, undefined);
  const desk = { state: new State(stage.store), clock, random, settings: DEFAULT_SETTINGS, by: "tester" };
  return { stage, fleet: new Fleet(stage), desk };
}

export async function runScript({ seed, steps }: Script, { keepHistory = false } = {}): Promise<Result> {
  const result: Result = { struck: {}, history: [] };
  const cast = await assemble(seed, result, keepHistory);
  const { stage, fleet, desk } = cast;
  const { clock, model } = stage;
  const pass = (time: number) => clock.runUntil(() => result.failure !== undefined, time);
  const report = () => readReport(desk.state, clock.now());

  let tickEvery = MINUTE;
  const tick = () => {
    fleet.run((engine) => engine.tick());
    clock.after(tickEvery, tick);
  };
  clock.after(0, tick);

  for (const { wait, ...deed } of steps) {
    if (result.failure) return result;
    stage.tell?.(JSON.stringify(deed));
    await perform(cast, deed);
    await pass(wait);
  }
  await pass(MINUTE);
  stage.traps.length = 0;
  await pass(10 * MINUTE);
  stage.tell?.("the faults have stopped");
  tickEvery = 30 * MINUTE;
  await pass(15 * MINUTE);
  fleet.poolDelay = 20 * MINUTE;
  await pass(TIME_TO_CONVERGE);
  if ((await report()).resources.some(({ reason }) => reason === "DailyLimit")) await pass(DAY + HOUR);
  await checkReport(stage, report, pass);

  const calmAt = clock.now();
  stage.tell?.("the quiet day begins");
  tickEvery = fleet.poolDelay = RESYNC_HOURS * HOUR;
  await pass(DAY);
  if (model.lastWrite?.at > calmAt) {
    stage.fail("quiet day", `${model.lastWrite.what} in a world that had stopped changing`);
  }
  await checkReport(stage, report, pass);
  return result;
}

/** A write that Azure keeps refusing is still tried every hour, so a moment is picked when none is in the air. */
async function checkReport(stage: Stage, report, pass): Promise<void> {
  let shown = await report();
  if (shown.resources.some(({ state }) => state === "reconciling")) {
    await pass(MINUTE);
    shown = await report();
  }
  checkNoSecret(stage, "status", shown);
  checkAtRest(stage, shown);
  const incidents = await readIncidents(new State(stage.store), {}, stage.clock.now());
  checkNoSecret(stage, "incidents", incidents);
  checkPoliciesAtRest(stage, shown, incidents);
  checkIncidents(stage, shown, incidents);
  stage.receiver.checkAtRest(stage, incidents);
}
