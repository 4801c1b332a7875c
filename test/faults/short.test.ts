/** The part of the simulation that `npm test` runs. `npm run test:faults` runs the rest. */
import { expect, test } from "vitest";
import { expectToPass, FIXED_SEEDS } from "./expect-seeds.ts";
import { buildSimulation } from "./simulation.ts";

test("the first 12 and the last 3 fixed seeds keep every invariant", () =>
  expectToPass({ seeds: [...FIXED_SEEDS.slice(0, 12), ...FIXED_SEEDS.slice(-3)] }));

test("a seed runs the same way whatever ran before it", async () => {
  const [first, , again] = await expectToPass({ seeds: [30_007, 30_008, 30_007], explain: "whole" });
  expect(first.history.length).toBeGreaterThan(100);
  expect(again).toEqual(first);
});

test("a patch that does not apply is an error, so that no broken safeguard can pass by doing nothing", async () => {
  const patch = { file: "src/reconcilers/resource/execute.ts", replace: "no such line", by: "" };
  await expect(buildSimulation([patch])).rejects.toThrow("must hold this exactly once");
});
