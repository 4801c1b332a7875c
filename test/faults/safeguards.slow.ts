import { expect, onTestFinished, test } from "vitest";
import { FIXED_SEEDS, range } from "./expect-seeds.ts";
import { POLICY_SABOTAGE } from "./policies/sabotage.ts";
import { FIRST_POLICY_SEED } from "./policies/scenes.ts";
import { buildSimulation, type Patch, type Sabotage } from "./simulation.ts";

const SABOTAGE: Sabotage[] = [
  {
    safeguard: "the inventory before a PUT",
    check: "inventory",
    patches: [{ file: "src/reconcilers/resource/execute.ts", replace: "await writer.commit(sent);", by: "" }],
  },
  {
    safeguard: "the ownership guard",
    check: "ownership",
    patches: [{ file: "src/reconcilers/resource/decide.ts", replace: "return notOwned(record);", by: "{}" }],
  },
  {
    safeguard: "the lease",
    check: "lease",
    patches: [
      { file: "src/state/leases.ts", replace: "holder.until > now", by: "false" },
      { file: "src/reconcilers/resource/execute.ts", replace: "await writer.renewLease()", by: "true" },
    ],
  },
  {
    safeguard: "403 as unknown",
    check: "fresh read",
    patches: [
      {
        file: "src/arm/errors.ts",
        replace: "if (reply.status !== 404 ||",
        by: "if ((reply.status !== 404 && reply.status !== 403) ||",
      },
    ],
  },
  {
    safeguard: "carrying children",
    check: "children",
    patches: [
      {
        file: "src/diff/overlay.ts",
        replace: "if (desired === undefined) return overlayUndeclared(scope, node);",
        by: "if (desired === undefined) return isAt(Object.keys(scope.facts.embedded), path) ? undefined : overlayUndeclared(scope, node);",
      },
    ],
  },
  {
    safeguard: "the guard on what holds others",
    seed: 10_038,
    check: "guards",
    patches: [
      { file: "src/reconcilers/resource/guards.ts", replace: "!takesChildren && unmanaged.length > 0", by: "false" },
    ],
  },
  {
    safeguard: "If-Match",
    seed: 10_001,
    check: "etag",
    patches: [{ file: "src/arm/client.ts", replace: "options.ifMatch !== undefined", by: "false" }],
  },
  {
    safeguard: "a prune brake that lets go",
    seed: 10_052,
    check: "convergence",
    patches: [{ file: "src/reconcilers/resource/guards.ts", replace: "unwanted > most", by: "true" }],
  },
  {
    safeguard: "an HTML 404 as unknown",
    seed: 10_028,
    check: "fresh read",
    patches: [
      {
        file: "src/arm/readings.ts",
        replace: "absenceIn(reply) ??",
        by: '(reply.status === 404 ? absenceIn(reply) ?? { kind: "absent" } : undefined) ??',
      },
    ],
  },
  {
    safeguard: "closing incidents",
    seed: 10_001,
    check: "incident",
    patches: [
      {
        file: "src/state/incident-log.ts",
        replace: "await rows.update(closed || open, newer);",
        by: "if (closed) return; await rows.update(open, newer);",
      },
    ],
  },
];

async function broken(patches: Patch[]) {
  const simulation = await buildSimulation(patches);
  onTestFinished(simulation.dispose);
  return simulation;
}

test.each([...SABOTAGE, ...POLICY_SABOTAGE])(
  "without $safeguard, the check $check fails",
  async ({ seed = 1, check, patches }) => {
    const others = seed < FIRST_POLICY_SEED ? range(1, 200) : FIXED_SEEDS;
    const outcomes = await (await broken(patches)).run({ seeds: [seed, ...others], until: check });
    expect(outcomes.at(-1).failure?.check).toBe(check);
  },
);

test("a failure comes with the shortest history that shows it", async () => {
  const simulation = await broken(SABOTAGE[0].patches);
  const [{ history }] = await simulation.run({ seeds: [1], explain: "shortest" });
  const steps = history
    .filter((line) => line.includes('{"do":'))
    .map((line) => JSON.parse(line.slice(line.indexOf("{"))));
  expect(steps).toMatchObject([{ do: "declare" }]);
  expect(Object.keys(steps[0].slots)).toHaveLength(1);
});
