/** A `sync` that finds nothing to do, by the built CLI, when the same resources are in one set and in many. */
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buildCli } from "../scripts/build-cli.ts";
import { systemClock } from "../src/base/clock.ts";
import { seededRandom } from "../src/base/random.ts";
import { serve } from "../src/simulator/server.ts";
import { createSimulator } from "../src/simulator/simulator.ts";
import { mixedEstate, seed, setOf } from "./support/estate.ts";
import { number, type Options, report, seconds } from "./support/figures.ts";
import { inTempFolder } from "./support/processes.ts";
import { usageOf } from "./support/usage.ts";

/** The processor time of the second `sync`. */
function timeOf(cli: string, size: number, sets: number): Promise<number> {
  return inTempFolder(async (cwd) => {
    const azure = createSimulator({ clock: systemClock, random: seededRandom(1), throttle: false, recordCalls: false });
    // Without children, so that no set needs another's parent.
    const { resources } = mixedEstate(2 * size, { perParent: 0 });
    await mkdir(join(cwd, "sets"));
    for (let set = 0; set < sets; set++) {
      const estate = { name: `set-${set}`, resources: resources.filter((_, index) => index % sets === set) };
      seed(azure, estate);
      await writeFile(join(cwd, "sets", `${estate.name}.json`), JSON.stringify(setOf(estate)));
    }
    const server = await serve(azure);
    const args = ["sync", "sets", "--timeout", "1h", "--arm", server.url, "--json"];
    try {
      await usageOf(cli, args, { cwd });
      return (await usageOf(cli, args, { cwd })).time;
    } finally {
      await server.close();
    }
  });
}

export function run({ scale }: Options): Promise<void> {
  const [size, sets] = [Math.round(2000 * scale), Math.round(200 * scale)];
  return inTempFolder(async (folder) => {
    await writeFile(join(folder, "package.json"), JSON.stringify({ type: "module" }));
    const cli = await buildCli(folder);
    const [one, many] = [await timeOf(cli, size, 1), await timeOf(cli, size, sets)];
    report({
      measure: `Quiet \`sync\` of ${number(size)} resources in ${sets} sets, on the built CLI`,
      measured: `${seconds(many)} of processor time, ${number(many / one, 2)} times that of one set`,
      target: "under twice",
      holds: many < 2 * one,
    });
  });
}
