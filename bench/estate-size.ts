/** The built CLI's `diff` of large estates: processor time and memory. */
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { dump } from "js-yaml";
import { buildCli } from "../scripts/build-cli.ts";
import { systemClock } from "../src/base/clock.ts";
import { seededRandom } from "../src/base/random.ts";
import type { Report } from "../src/operations/report-model.ts";
import { serve } from "../src/simulator/server.ts";
import { createSimulator } from "../src/simulator/simulator.ts";
import { type Estate, makeDrift, mixedEstate, sample, seed, setOf } from "./support/estate.ts";
import { megabytes, number, type Options, report } from "./support/figures.ts";
import { inTempFolder } from "./support/processes.ts";
import { type Usage, usageOf } from "./support/usage.ts";

const DRIFTED = 1 / 500;

const FORMATS = {
  json: (estate: Estate): string => JSON.stringify(setOf(estate)),
  yaml: (estate: Estate): string => dump(setOf(estate), { noRefs: true }),
};

interface Shape {
  size: number;
  subscriptions: number;
  format: keyof typeof FORMATS;
}

/** Each subscription has a set of its own. The command must find the resources that drifted, and no others. */
function costOf(cli: string, { size, subscriptions, format }: Shape): Promise<Usage> {
  return inTempFolder(async (cwd) => {
    const azure = createSimulator({ clock: systemClock, random: seededRandom(1), throttle: false });
    const estates = Array.from({ length: subscriptions }, (_, subscription) =>
      mixedEstate(Math.round(size / subscriptions), { subscription }),
    );
    await mkdir(join(cwd, "sets"));
    for (const estate of estates) {
      seed(azure, estate);
      await writeFile(join(cwd, "sets", `${estate.name}.${format}`), FORMATS[format](estate));
    }
    const all = estates.flatMap(({ resources }) => resources);
    const drifted = sample(all, Math.ceil(size * DRIFTED), seededRandom("drift"));
    for (const resource of drifted) makeDrift(azure, resource);

    const server = await serve(azure);
    const args = ["diff", "sets", "--arm", server.url, "--json"];
    const usage = await usageOf(cli, args, { cwd, exitCode: 1 }).finally(() => server.close());
    const { resources }: Report = JSON.parse(usage.stdout);
    const found = resources.filter(({ state }) => state !== "in-sync").length;
    if (resources.length !== all.length || found !== drifted.length) {
      throw new Error(`diff found ${found} of ${resources.length} drifted, and not ${drifted.length} of ${all.length}`);
    }
    return usage;
  });
}

export function run({ scale }: Options): Promise<void> {
  const size = Math.round(5000 * scale);
  return inTempFolder(async (folder) => {
    await writeFile(join(folder, "package.json"), JSON.stringify({ type: "module" }));
    const cli = await buildCli(folder);
    // One set of the full size is more YAML than a file may hold.
    for (const [subscriptions, format] of [
      [20, "yaml"],
      [1, "json"],
    ] as const) {
      const small = await costOf(cli, { size, subscriptions: 1, format });
      const { time, peak } = await costOf(cli, { size: 10 * size, subscriptions, format });
      report({
        measure: `\`diff\` of ${number(10 * size)} resources in ${subscriptions === 1 ? "one subscription" : `${subscriptions} subscriptions`}`,
        measured: `${number(time / small.time, 1)} times the processor time of ${number(size)}, ${megabytes(peak)}`,
        target: "under 11 times and 512 MB",
        holds: time < 11 * small.time && peak < 512e6,
      });
    }
  });
}
