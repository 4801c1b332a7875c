/** One resync period of a very large estate: whether a worker's memory and its time for each resource stay flat. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { takeUpOriginal } from "./million/original.ts";
import type { Period } from "./million/resync-process.ts";
import { bundle } from "./support/bundle.ts";
import { megabytes, number, type Options, report } from "./support/figures.ts";
import { dismiss, inTempFolder, launch, nextMessage } from "./support/processes.ts";

type SizedPeriod = Period & { size: number; subscriptions: number };

/** One period for each number of subscriptions, each in fresh processes. */
export async function simulatePeriods(perSubscription: number, counts: number[]): Promise<SizedPeriod[]> {
  const backend = await bundle(new URL("million/backend-process.ts", import.meta.url));
  const worker = await bundle(new URL("million/resync-process.ts", import.meta.url));
  const taken = await takeUpOriginal(perSubscription, Math.max(...counts));
  return inTempFolder(async (folder) => {
    const original = join(folder, "original.json");
    await writeFile(original, JSON.stringify(taken));
    const periods: SizedPeriod[] = [];
    for (const subscriptions of counts) {
      const child = launch(worker, { subscriptions, perSubscription, original, start: taken.takenUpAt, backend });
      periods.push({ ...(await nextMessage<Period>(child)), subscriptions, size: subscriptions * perSubscription });
      await dismiss(child);
    }
    return periods;
  });
}

/** A copy that differed from what the engine stored would be reconciled, so this checks the copies too. */
function reportCoverage(period: SizedPeriod): void {
  const { size, subscriptions, shown, partitions, reads, throttled, planted, repaired, reconciledIn } = period;
  const needless = period.writes + period.deletes - repaired;
  report({
    measure: `One resync period of ${number(size)} resources in ${subscriptions} subscriptions`,
    measured: [
      `${number(shown)} seen in ${number(partitions)} partitions, by ${number(reads)} reads (${throttled} got a 429)`,
      `${repaired} of ${planted} drifts repaired`,
      `${needless} other writes, and resources reconciled in ${reconciledIn - repaired} other subscriptions`,
    ].join("; "),
    target: "all seen; all repaired; no others",
    holds: shown === size && repaired === planted && needless === 0 && reconciledIn === planted,
  });
}

export async function run({ scale }: Options): Promise<void> {
  const [medium, large] = (await simulatePeriods(Math.round(5000 * scale), [20, 200])) as [SizedPeriod, SizedPeriod];
  reportCoverage(medium);
  reportCoverage(large);
  report({
    measure: "The worker's peak memory",
    measured: `${megabytes(large.peakMemory)}; ${megabytes(medium.peakMemory)} at ${number(medium.size)}`,
    target: "under 256 MB",
    holds: large.peakMemory < 256e6,
  });
  const [each, eachOfMedium] = [large.processorTime / large.size, medium.processorTime / medium.size];
  report({
    measure: "Its processor time per resource",
    measured: `${number(each, 3)} ms, ${number(each / eachOfMedium, 2)} times that at ${number(medium.size)}`,
    target: "at most 1.5 times",
    holds: each <= 1.5 * eachOfMedium,
  });
}
