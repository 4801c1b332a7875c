import { expect, onTestFinished } from "vitest";
import { FIRST_POLICY_SEED } from "./policies/scenes.ts";
import { LAST_PLAIN_SEED } from "./scenes.ts";
import { buildSimulation, describeOutcome, type Order, type Outcome } from "./simulation.ts";

export const range = (from: number, count: number) => Array.from({ length: count }, (_, at) => from + at);

/** Seeds with policies, and a few of each older kind. */
export const FIXED_SEEDS = [...range(FIRST_POLICY_SEED, 150), ...range(1, 40), ...range(LAST_PLAIN_SEED + 1, 10)];

/** Fails with the first bad seed's shortest history. */
export async function expectToPass(order: Order): Promise<Outcome[]> {
  const simulation = await buildSimulation();
  onTestFinished(simulation.dispose);
  const outcomes = await simulation.run(order);
  const failed = outcomes.filter(({ failure }) => failure).map(({ seed }) => seed);
  if (failed.length > 0) {
    const [shortest] = await simulation.run({ seeds: failed.slice(0, 1), explain: "shortest" });
    expect.fail(`seeds ${failed.join(", ")} failed\n${describeOutcome(shortest)}`);
  }
  expect(outcomes).toHaveLength(order.seeds?.length ?? order.count);
  return outcomes;
}
