import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import { scheduleSweeps } from "../../src/controller/resync.ts";
import { requeuePending, tick } from "../../src/controller/timer.ts";
import { leaseKey, leasesOf } from "../../src/state/leases.ts";
import { raiseSignal } from "../../src/state/signals.ts";
import { CORRECT, set } from "../support/estate.ts";
import { createWorld } from "../support/world.ts";
import { INFORM, readsOf, resize, settled, widgets } from "./support.ts";

function recorder() {
  const sent = [];
  return { sent, send: async (messages) => void sent.push(...messages) };
}

async function withPartitions(count, period) {
  const world = createWorld();
  const collections = Object.fromEntries(Array.from({ length: count }, (_, at) => [`s|type${at}`, period]));
  const record = { name: "hub", generation: 1, collections, pools: [], reliesOn: [], prune: {} };
  await world.state.sets.put({ partition: "", key: "hub" }, record, undefined);
  return world;
}

test.each([SECOND, 45 * SECOND, 15 * MINUTE, 2 * HOUR])("sweeps are never more than %i ms apart", async (period) => {
  const world = await withPartitions(3, period);
  const queue = recorder();
  const start = world.clock.now();
  while (world.clock.now() < start + Math.max(3 * period, 5 * MINUTE)) {
    await tick(world.engine.context, queue);
    await scheduleSweeps(world.engine.context, queue);
    await world.clock.advance(MINUTE + 700);
  }
  const times = queue.sent.filter(({ key }) => key.partition === "s|type1").map(({ at }) => at);
  const gaps = times.map((at, index) => at - (times[index - 1] ?? start));
  expect(gaps.length).toBeGreaterThanOrEqual(3);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(period);
  expect(Math.min(...gaps.slice(1))).toBeGreaterThan(0.9 * period);
});

test("a first tick does not stampede, and a day of missed ticks is made up for once", async () => {
  const world = await withPartitions(300, 15 * MINUTE);
  const queue = recorder();
  await tick(world.engine.context, queue);
  expect(queue.sent.length).toBeLessThan(70);

  queue.sent.length = 0;
  await world.clock.advance(DAY);
  await tick(world.engine.context, queue);
  expect(new Set(queue.sent.map(({ key }) => key.partition)).size).toBe(300);
  expect(queue.sent).toHaveLength(300);
});

test("with every event lost, drift is repaired within the resync", async () => {
  const all = widgets(3);
  const world = await settled(all, { ...CORRECT, adopt: true });
  world.start({ events: false });
  for (const { id } of all) {
    await world.advance(4 * MINUTE);
    resize(world, id);
    await world.advance(15 * MINUTE);
    expect(world.azure.get(id).properties.size).toBe(1);
  }
  await world.stop();
});

test("a slow resource is not read at the pace of a quick one beside it", async () => {
  const [quick, slow] = widgets(2);
  const world = await settled([
    { ...quick, policy: { resync: "5s" } },
    { ...slow, apiVersion: "2023-01-01" },
  ]);
  world.start({ events: false });
  await world.advance(15 * MINUTE);
  await world.stop();
  expect(readsOf(world, quick.id).length).toBeGreaterThanOrEqual(180);
  expect([1, 2]).toContain(readsOf(world, slow.id).length);
});

test("the timer takes up a set whose event was lost", async () => {
  const world = createWorld();
  await world.apply(set(widgets(1), INFORM));
  const queue = recorder();
  await tick(world.engine.context, queue);
  expect(queue.sent.map(({ key }) => key)).toEqual([{ kind: "set", set: "hub" }]);
});

test("wake-ups whose messages seem lost are sent again, and all of them for a new process", async () => {
  const { state, clock, engine } = createWorld();
  const now = clock.now();
  const key = (id) => ({ kind: "resource", id });
  const leases = {
    overdue: { dueAt: now - MINUTE },
    later: { dueAt: now + HOUR },
    lapsed: { holder: { name: "a", turn: "t", until: now - 1 } },
    busy: { holder: { name: "a", turn: "t", until: now + SECOND } },
  };
  for (const [id, lease] of Object.entries(leases)) {
    await leasesOf(state).put(leaseKey(key(id)), { key: key(id), ...lease }, undefined);
  }
  await raiseSignal(state, key("old"), [], now - MINUTE);
  await raiseSignal(state, key("new"), [], now);
  const resent = async (overdueOnly) => {
    const queue = recorder();
    await requeuePending(engine.context, queue, { overdueOnly });
    return queue.sent.map(({ key, cause, at }) => `${key.id} ${cause} ${at - now}`).sort();
  };

  expect(await resent(true)).toEqual(["lapsed unsettled 0", "old signal 0", "overdue due 0"]);
  expect(await resent(false)).toEqual(
    expect.arrayContaining([`later due ${HOUR}`, "new signal 0", "busy unsettled 0"]),
  );
});
