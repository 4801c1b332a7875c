/** Work that needs several reads must finish even when there is so much of it that the read budget runs out. */
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { syncAll } from "../../src/operations/run.ts";
import { GROUP, group, set, storage, widget } from "../support/estate.ts";
import { createWorld } from "../support/world.ts";

test.each([
  { sets: 2, size: 200 },
  { sets: 20, size: 30 },
])("$size resources that $sets sets each declare are all read", async ({ sets, size }) => {
  const world = createWorld();
  const resources = Array.from({ length: size }, (_, index) => widget(`w${index}`));
  for (const { id, body } of [{ id: GROUP, body: group().body }, ...resources]) world.azure.seed(id, body);
  await world.apply(Array.from({ length: sets }, (_, at) => set(resources, { remediationAction: "inform" }, `s${at}`)));
  expect(await world.clock.run(syncAll(world.engine, world.queue, { timeout: 3 * MINUTE }))).toBe("quiet");
  const states = (await world.report()).resources.map(({ state }) => state);
  expect(states).toEqual(Array(sets * size).fill("in-sync"));
  expect(world.azure.calls.length).toBeLessThan(2 * sets * size);
});

test("resources that refer to storage accounts are all read, though Storage's budget runs out before ARM's", async () => {
  const world = createWorld();
  const accounts = Array.from({ length: 8 }, (_, index) => storage(`st${index}`));
  const references = accounts.map(({ id }) => ({ $resource: id, path: "kind" }));
  const resources = Array.from({ length: 60 }, (_, index) => widget(`w${index}`, { kinds: references }));
  for (const { id, body } of [group(), ...accounts]) world.azure.seed(id, body);
  for (const { id } of resources) world.azure.seed(id, widget("any", { kinds: Array(8).fill("StorageV2") }).body);
  await world.apply(set(resources, { remediationAction: "inform" }));
  expect(await world.clock.run(syncAll(world.engine, world.queue, { timeout: 4 * MINUTE }))).toBe("quiet");
  expect((await world.report()).resources.map(({ state }) => state)).toEqual(Array(60).fill("in-sync"));
  expect(world.azure.calls.length).toBeLessThan(3 * 60 * (1 + accounts.length));
});
