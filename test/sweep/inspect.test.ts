import { expect, test } from "vitest";
import { retryingCloud } from "../../src/arm/retrying.ts";
import { diffSets, planSets } from "../../src/operations/plan.ts";
import { parseSet } from "../../src/spec/load.ts";
import { declarationKey } from "../../src/state/keys.ts";
import { TABLES } from "../../src/store/store.ts";
import { group, set, sqlServer, widget } from "../support/estate.ts";
import { createWorld } from "../support/world.ts";
import { resize, seed, WIDGETS, widgets } from "./support.ts";

function run(world, command, declared, options = {}) {
  const { context } = world.engine;
  const patient = { ...context, cloud: retryingCloud(context.cloud, world.clock) };
  return world.clock.run(command(patient, [parseSet(declared)], options));
}

const STATE = TABLES.filter((table) => table !== "budgets");
const astray = ({ resources }) =>
  resources.filter(({ state }) => state !== "in-sync").map(({ id, state }) => `${id.split("/").at(-1)} ${state}`);

test("diff reads 2,000 resources with 1% drift in 40 calls, and writes nowhere", async () => {
  const world = createWorld({ simulator: { latency: 100 } });
  const all = widgets(2000, 40);
  seed(world, all);
  for (let at = 0; at < 2000; at += 100) resize(world, all[at].id);
  const before = await world.dump(STATE);

  const report = await run(world, diffSets, set(all));

  expect(report.resources).toHaveLength(2000);
  expect(astray(report)).toHaveLength(20);
  expect(world.azure.counts).toMatchObject({ reads: 40, writes: 0 });
  expect(await world.dump(STATE)).toBe(before);
}, 30_000);

test("diff compares a resource whose stored declaration was lost", async () => {
  const world = createWorld();
  const declared = set([group(), widget("a")]);
  await world.sync(declared);
  await world.state.declarations.update(declarationKey(widget("a").id, "hub"), () => undefined);
  resize(world, widget("a").id);
  expect(astray(await run(world, diffSets, declared))).toEqual(["a drifted"]);
});

test("diff confirms by point read what a listing lacks or gets wrong", async () => {
  const world = createWorld();
  const all = widgets(6);
  seed(world, all.slice(0, 5));
  world.azure.truncateListings(3);
  world.azure.omitFromListings(WIDGETS, "properties.size");
  expect(astray(await run(world, diffSets, set(all)))).toEqual(["w5 missing"]);
});

test("a listing that leaves out a list declared empty hides no item in it", async () => {
  const world = createWorld();
  const all = [widget("a", { rules: [] }), widget("b", { rules: [] })];
  seed(world, [all[0], widget("b", { rules: ["open"] })]);
  world.azure.omitFromListings(WIDGETS, "properties.rules");
  expect(astray(await run(world, diffSets, set(all)))).toEqual(["b drifted"]);
});

test("a deep diff sees past a stale listing", async () => {
  const world = createWorld();
  const all = widgets(3);
  seed(world, all);
  world.azure.staleListings(60_000);
  resize(world, all[1].id);
  expect(astray(await run(world, diffSets, set(all), { deep: true }))).toEqual(["w1 drifted"]);
  expect(world.azure.counts.reads).toBe(3);
});

test("a plan tells of creates, updates, dropped resources and finds, in the given set alone", async () => {
  const world = createWorld();
  const server = { ...sqlServer(), exclusive: ["firewallRules"] };
  await world.sync([set([group(), server, widget("kept"), widget("old")]), set([group("other")], {}, "other")]);
  world.azure.seed(`${server.id}/firewallRules/all`, { properties: { startIpAddress: "0.0.0.0" } });
  world.azure.clearCalls();

  const next = set([group(), server, widget("kept", { size: 2 }), widget("new")], { prune: true });
  const { plan, resources, sets } = await run(world, planSets, next);

  const steps = plan.map(({ id, action }) => `${action} ${id.split("/").at(-1)}`);
  expect(steps.sort()).toEqual(["create new", "delete all", "delete old", "update kept"]);
  expect(new Set([...resources.map((it) => it.set), ...sets.map(({ name }) => name)])).toEqual(new Set(["hub"]));
  expect(world.writes()).toEqual([]);
});
