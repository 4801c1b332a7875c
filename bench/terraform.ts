/** `armature diff` beside `terraform plan -refresh-only`, on the same resources in the same simulator. */
import { existsSync } from "node:fs";
import { SECOND, sleep, systemClock } from "../src/base/clock.ts";
import { sameJson } from "../src/base/json.ts";
import { seededRandom } from "../src/base/random.ts";
import type { Report } from "../src/operations/report-model.ts";
import { serve } from "../src/simulator/server.ts";
import { createSimulator, type Simulator, type SimulatorOptions } from "../src/simulator/simulator.ts";
import { idKey } from "../src/spec/id.ts";
import { ARM_LATENCY } from "./support/app.ts";
import { installWithSet, SET_FILE } from "./support/cli.ts";
import { type Estate, makeDrift, sample } from "./support/estate.ts";
import { number, type Options, report, seconds } from "./support/figures.ts";
import { inTempFolder, timed } from "./support/processes.ts";
import { createProject, TERRAFORM } from "./terraform/project.ts";
import { SHAPES, type Shape } from "./terraform/shapes.ts";
import { makeCertificate, signInReply } from "./terraform/sign-in.ts";

/** ARM's bucket of reads is full again after this long. */
const REFILL = 10 * SECOND;

interface Result {
  calls: number;
  throttled: number;
  elapsed: number;
  found: string[];
}

/** The same seed makes the same resources, generated values included. */
function simulatorOf({ resources }: Estate, options: Partial<SimulatorOptions>): Simulator {
  const azure = createSimulator({ clock: systemClock, random: seededRandom("azure"), ...options });
  for (const { id, body } of resources) azure.seed(id, body);
  return azure;
}

function resultOf(azure: Simulator, elapsed: number, found: string[]): Result {
  const result = { calls: azure.calls.length, throttled: azure.counts.throttled, elapsed, found };
  azure.clearCalls();
  return result;
}

async function race(
  estate: Estate,
  pageSize: number,
  drifted: Estate["resources"],
  folder: string,
): Promise<[Result, Result?]> {
  let azure = simulatorOf(estate, { throttle: false });
  const tls = await makeCertificate(folder);
  const server = await serve({ handle: async (request) => signInReply(request) ?? azure.handle(request) }, { tls });
  try {
    const cli = await installWithSet(folder, estate);
    const place = { folder, arm: server.url, certificate: tls.file };
    const project = existsSync(TERRAFORM) ? await createProject(estate.resources, place) : undefined;
    azure = simulatorOf(estate, { latency: ARM_LATENCY, pageSize });
    for (const resource of drifted) makeDrift(azure, resource);

    const args = [cli, "diff", SET_FILE, "--arm", server.url, "--json"];
    const env = { NODE_EXTRA_CA_CERTS: tls.file };
    const diff = await timed(process.execPath, args, { cwd: folder, env, exitCode: 1 });
    const { resources }: Report = JSON.parse(diff.stdout);
    const found = resources.filter(({ state }) => state !== "in-sync").map(({ id }) => id);
    const ours = resultOf(azure, diff.elapsed, found);
    if (project === undefined) return [ours];

    await sleep(systemClock, REFILL);
    const plan = await project.plan();
    return [ours, resultOf(azure, plan.elapsed, await project.drifted())];
  } finally {
    await server.close();
  }
}

export async function run({ scale }: Options): Promise<void> {
  for (const shape of SHAPES) await compareOn(shape, Math.round(2000 * scale));
}

async function compareOn({ name, pageSize, estateOf }: Shape, size: number): Promise<void> {
  const estate = estateOf(size);
  const drifted = sample(estate.resources, Math.ceil(size / 100), seededRandom("drift"));
  const [ours, theirs] = await inTempFolder((folder) => race(estate, pageSize, drifted, folder));

  const truth = drifted.map(({ id }) => idKey(id)).sort();
  const isRight = ({ found }: Result): boolean => sameJson(found.map(idKey).sort(), truth);
  const describe = ({ calls, throttled, elapsed, found }: Result): string =>
    `${number(calls)} calls (${number(throttled)} got a 429), ${seconds(elapsed)}, ${found.length} drifted`;
  report({
    measure: `\`armature diff\` of ${number(size)} ${name}`,
    measured: describe(ours),
    target: `the ${truth.length} that drifted`,
    holds: isRight(ours),
  });
  if (theirs === undefined) return console.log("Skipped Terraform: it is not in .tools. See docs/benchmarks.md.");

  report({ measure: "`terraform plan -refresh-only` of the same", measured: describe(theirs) });
  const [fewer, faster] = [(theirs.calls - theirs.throttled) / ours.calls, theirs.elapsed / ours.elapsed];
  report({
    measure: "Armature beside Terraform",
    measured: `${number(fewer, 1)} times fewer calls, ${number(faster, 1)} times faster, ${isRight(theirs) && isRight(ours) ? "the same" : "other"} drift`,
    target: "40 times, 30 times, the same",
    holds: fewer >= 40 && faster >= 30 && isRight(theirs) && isRight(ours),
  });
}
