/** Work that needs several reads must finish even when there is so much of it that the read budget runs out. */
import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { syncAll } from "../../src/operations/run.ts";
import { GROUP, group, set, sqlServer, storage, widget } from "../support/estate.ts";
import { createWorld, settled } from "../support/world.ts";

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

test.each([
  { size: 60, targets: 8 },
  { size: 18, targets: 25 },
])("$size resources that each refer to $targets storage accounts are all read", async ({ size, targets }) => {
  const world = createWorld();
  const accounts = Array.from({ length: targets }, (_, index) => storage(`st${index}`));
  const references = accounts.map(({ id }) => ({ $resource: id, path: "kind" }));
  const resources = Array.from({ length: size }, (_, index) => widget(`w${index}`, { kinds: references }));
  for (const { id, body } of [group(), ...accounts]) world.azure.seed(id, body);
  for (const { id } of resources) world.azure.seed(id, widget("any", { kinds: Array(targets).fill("StorageV2") }).body);
  await world.apply(set(resources, { remediationAction: "inform" }));
  expect(await world.clock.run(syncAll(world.engine, world.queue, { timeout: 4 * MINUTE }))).toBe("quiet");
  expect((await world.report()).resources.map(({ state }) => state)).toEqual(Array(size).fill("in-sync"));
  expect(world.azure.calls.length).toBeLessThan(3 * size * (1 + targets));
});

test("a new resource that a second process enqueues keeps its one place in the queue for reads", async () => {
  const world = createWorld();
  const resources = Array.from({ length: 300 }, (_, index) => widget(`w${index}`));
  for (const { id, body } of [{ id: GROUP, body: group().body }, ...resources]) world.azure.seed(id, body);
  await world.apply(set(resources, { remediationAction: "inform" }));
  const handle = (key, cause) => world.engine.handle({ key, cause, urgent: false, at: world.clock.now() });
  await world.clock.run(handle({ kind: "set", set: "hub" }, "look"));
  const dueTimes = async () => {
    world.restart();
    const keys = resources.map(({ id }) => ({ kind: "resource", id: id.toLowerCase() }));
    await world.clock.run(Promise.all(keys.map((key) => handle(key, "unsettled"))));
    return (await world.store.list({ table: "leases" })).map(({ value }) => value.dueAt ?? 0);
  };
  const first = Math.max(...(await dueTimes()));
  expect(first).toBeGreaterThan(world.clock.now());
  expect(Math.max(...(await dueTimes()))).toBe(first);
});

test.each([
  { what: "the types of a provider", doomed: widget("doomed"), made: [], reason: undefined },
  {
    what: "several pages",
    doomed: sqlServer(),
    made: Array.from({ length: 5 }, (_, at) => `${sqlServer().id}/firewallRules/r${at}`),
    reason: "HoldsOthers",
  },
])("a delete whose guards read $what comes to a conclusion", async ({ doomed, made, reason }) => {
  const world = await settled([doomed], { prune: true }, { simulator: { pageSize: 2, latency: 0 } });
  for (const id of made) world.azure.seed(id, { properties: { startIpAddress: "10.0.0.1", endIpAddress: "10.0.0.1" } });
  await world.apply(set([group()], { prune: true }), { allowPrune: true });
  world.restart();
  const { cloud } = world.engine.context;
  await world.advance(MINUTE);
  // All that routine work may take from a full bucket.
  await world.clock.run(Promise.all(Array.from({ length: 200 }, () => cloud.get(group()))));
  world.queue.consume((message) => world.engine.handle(message), { concurrency: 32 });
  await world.clock.run(world.engine.onSetChanged("hub"));
  await world.advance(10 * SECOND);
  expect((await world.statusOf(doomed.id))?.reason).toBe(reason);
});
