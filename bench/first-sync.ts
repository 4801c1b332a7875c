/** The first `sync` of an existing estate, by the built CLI and by release 0.1.0, in processor time. */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildCli } from "../scripts/build-cli.ts";
import { systemClock } from "../src/base/clock.ts";
import { seededRandom } from "../src/base/random.ts";
import { serve } from "../src/simulator/server.ts";
import { createSimulator } from "../src/simulator/simulator.ts";
import { mixedEstate, setOf } from "./support/estate.ts";
import { number, type Options, report, seconds } from "./support/figures.ts";
import { inTempFolder } from "./support/processes.ts";
import { usageOf } from "./support/usage.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const RELEASE = "51ddfc7";

const POLICIES = { "adopted and tagged": { adopt: true }, "under `inform`": { remediationAction: "inform" } };

/** Returns the executable, or undefined in a copy of the project that lacks the release's commit. */
async function buildRelease(folder: string): Promise<string | undefined> {
  if (spawnSync("git", ["cat-file", "-e", `${RELEASE}^{commit}`], { cwd: ROOT }).status !== 0) return undefined;
  await mkdir(folder);
  execFileSync("git", ["archive", "--output", join(folder, "release.tar"), RELEASE], { cwd: ROOT });
  execFileSync("tar", ["-xf", "release.tar"], { cwd: folder });
  await symlink(join(ROOT, "node_modules"), join(folder, "node_modules"), "junction");
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts"], { cwd: folder });
  return join(folder, "dist", "cli", "main.js");
}

/** The command must exit with 0, so every resource ends in sync. */
function timeOf(cli: string, size: number, policy: object): Promise<number> {
  return inTempFolder(async (cwd) => {
    const azure = createSimulator({ clock: systemClock, random: seededRandom(1), throttle: false, recordCalls: false });
    const estate = mixedEstate(size);
    for (const { id, body } of estate.resources) azure.seed(id, body);
    await writeFile(join(cwd, "set.json"), JSON.stringify({ ...setOf(estate), policy }));
    const server = await serve(azure);
    const args = ["sync", "set.json", "--timeout", "1h", "--arm", server.url, "--json"];
    return (await usageOf(cli, args, { cwd }).finally(() => server.close())).time;
  });
}

export function run({ scale }: Options): Promise<void> {
  const size = Math.round(5000 * scale);
  return inTempFolder(async (folder) => {
    await writeFile(join(folder, "package.json"), JSON.stringify({ type: "module" }));
    const cli = await buildCli(folder);
    const release = await buildRelease(join(folder, "release"));
    if (release === undefined) console.log(`Skipped release 0.1.0: this copy lacks commit ${RELEASE}.`);
    for (const [kind, policy] of Object.entries(POLICIES)) {
      const measure = `First \`sync\` of ${number(size)} existing resources, ${kind}`;
      const time = await timeOf(cli, size, policy);
      const measured = `${seconds(time)} of processor time`;
      if (release === undefined) {
        report({ measure, measured });
        continue;
      }
      const before = await timeOf(release, size, policy);
      report({
        measure,
        measured: `${measured}, ${number(time / before, 2)} of 0.1.0's ${seconds(before)}`,
        target: "a third",
        holds: time <= before / 3,
      });
    }
  });
}
