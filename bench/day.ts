/** A day in the life of a large estate: whether all is repaired, in how much memory and time, and at what cost. */
import { DAY, SECOND } from "../src/base/clock.ts";
import { monthlyCost, queueOperations, storageTransactions } from "./day/cost.ts";
import type { Day } from "./day/engine-process.ts";
import type { Scenario } from "./day/protocol.ts";
import { bundle } from "./support/bundle.ts";
import { megabytes, number, type Options, report } from "./support/figures.ts";
import { dismiss, launch, nextMessage } from "./support/processes.ts";

/** Node would otherwise let garbage grow with the size of the machine. */
const HEAP_LIMIT = "--max-old-space-size=600";

export async function simulateDay(scenario: Scenario): Promise<Day & { size: number }> {
  const simulator = await bundle(new URL("day/azure-process.ts", import.meta.url));
  const engine = await bundle(new URL("day/engine-process.ts", import.meta.url));
  const child = launch(engine, { ...scenario, simulator }, [HEAP_LIMIT]);
  const day = await nextMessage<Day>(child);
  await dismiss(child);
  return { ...day, size: scenario.subscriptions * scenario.perSubscription };
}

function reportCost({ size, usage, activity, reads, polls, writes }: Day & { size: number }): void {
  report({
    measure: `A day's use at ${number(size)} resources`,
    measured: [
      `${number(activity.shared / SECOND)} Functions seconds in ${number(activity.invocations)} invocations`,
      `${number(queueOperations(usage))} queue operations`,
      `${number(storageTransactions(usage))} storage transactions`,
      `${number(reads + polls)} ARM reads and ${number(writes)} writes`,
    ].join(", "),
  });
  const dollars = (...amounts: number[]): string =>
    `$${number(
      amounts.reduce((sum, amount) => sum + amount),
      2,
    )}`;
  const cost = monthlyCost(usage, activity, activity.shared);
  const parts = Object.entries(cost).map(([service, amount]) => `${service} ${dollars(amount)}`);
  const unshared = dollars(...Object.values(monthlyCost(usage, activity, activity.unshared)));
  report({
    measure: `A month's cost at ${number(size)} resources`,
    measured: `${dollars(...Object.values(cost))} (${parts.join(", ")}); ${unshared} if no instance is shared`,
  });
}

export async function run({ scale }: Options): Promise<void> {
  const perSubscription = Math.round(5000 * scale);
  reportCost(await simulateDay({ subscriptions: 1, perSubscription: Math.round(1000 * scale), duration: DAY }));
  const medium = await simulateDay({ subscriptions: 2, perSubscription, duration: DAY });
  const large = await simulateDay({ subscriptions: 20, perSubscription, duration: DAY });
  reportCost(large);

  const { size, drifts, unrepaired, inSync, peakMemory } = large;
  report({
    measure: `A day of ${number(size)} resources with 1% drift an hour`,
    measured: `${number(drifts - unrepaired)} of ${number(drifts)} repaired`,
    target: "all",
    holds: unrepaired === 0 && inSync === size,
  });
  report({
    measure: "Its peak memory",
    measured: megabytes(peakMemory),
    target: "under 512 MB",
    holds: peakMemory < 512e6,
  });
  const [each, eachOfMedium] = [large.processorTime / size, medium.processorTime / medium.size];
  report({
    measure: "Its processor time per resource",
    measured: `${number(each, 1)} ms, ${number(each / eachOfMedium, 2)} times that at ${number(medium.size)}`,
    target: "at most 1.5 times",
    holds: each <= 1.5 * eachOfMedium,
  });
}
