import { expect, test } from "vitest";
import { Output } from "../../src/cli/output.ts";
import { pacedCloud, Turns } from "../../src/operations/pacing.ts";
import { diffSets } from "../../src/operations/plan.ts";
import { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import { parseSet } from "../../src/spec/load.ts";
import { State } from "../../src/state/state.ts";
import { set } from "../support/estate.ts";
import { createWorld } from "../support/world.ts";
import { seed, widgets } from "../sweep/support.ts";

function seeded(count) {
  const world = createWorld({ simulator: { latency: 100 } });
  const all = widgets(count);
  seed(world, all);
  return { world, context: world.engine.context, sets: [parseSet(set(all))] };
}

test("diff makes as many calls to the store for 200 resources as for 20", async () => {
  const callsFor = async (count) => {
    const { world, context, sets } = seeded(count);
    const { store } = context.state;
    let calls = 0;
    const counted = (read) => (where) => {
      calls++;
      return read(where);
    };
    const state = new State({ ...store, get: counted(store.get.bind(store)), list: counted(store.list.bind(store)) });
    await world.clock.run(diffSets({ ...context, state }, sets));
    return calls;
  };
  expect(await callsFor(200)).toBe(await callsFor(20));
});

test("diff asks for the next page before it compares, and lets timers and replies in while it does", async () => {
  const { world, context, sets } = seeded(200);
  const steps = [];
  const next = (...args) => {
    steps.push("page");
    return context.cloud.next(...args);
  };
  const onCompared = () => {
    if (steps.push("compared") === 2) world.clock.after(0, () => steps.push("timer"));
  };
  await world.clock.run(diffSets({ ...context, cloud: { ...context.cloud, next } }, sets, { onCompared }));
  expect(steps[0]).toBe("page");
  expect(steps.indexOf("timer")).toBeGreaterThan(0);
  expect(steps.indexOf("timer")).toBeLessThan(100);
});

test("no page is asked for while thousands of resources wait to be compared", async () => {
  const clock = new VirtualClock();
  const turns = new Turns(clock);
  for (let waiting = 0; waiting < 5000; waiting++) void turns.next();
  const cloud = pacedCloud({ list: async () => turns.backlog }, turns);
  expect(await clock.run(cloud.list())).toBeLessThanOrEqual(2000);
});

test.for([1000, 1001, 2000, 2500])("a result with %i items is the same JSON, in however many pieces", (length) => {
  const pieces = [];
  const stdout = { write: (text) => pieces.push(text) };
  const data = { resources: Array.from({ length }, (_, at) => ({ at, list: [at] })), none: undefined, sets: [1] };
  new Output({ stdout, stderr: stdout, env: {} }, true).result(data, []);
  expect(pieces).toHaveLength(Math.ceil(length / 1000));
  expect(pieces.join("")).toBe(`${JSON.stringify(data, undefined, 2)}\n`);
});
