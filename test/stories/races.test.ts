/** Each of these was first met in the fault simulation. */
import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import { applySets } from "../../src/operations/apply.ts";
import { deleteSet } from "../../src/operations/delete.ts";
import { parseSet } from "../../src/spec/load.ts";
import { recordKey } from "../../src/state/keys.ts";
import { leaseKey, leasesOf } from "../../src/state/leases.ts";
import { census, healthyOf, idsOf, MACHINES, poolOf, poolSet, running } from "../pools/fixture.ts";
import {
  CORRECT,
  child,
  group,
  network,
  rule,
  securityGroup,
  set,
  sqlServer,
  storage,
  subnet,
  widget,
} from "../support/estate.ts";
import { createWorld, settled } from "../support/world.ts";

const PRUNE = { prune: true };
const one = widget("one");
const lookAt = (world, key) => ({ key, cause: "look", urgent: false, at: world.clock.now() });

/** Does the work while the next GET of `id` is on its way. */
function duringRead(world, id, work) {
  const undo = world.azure.intercept(async (call, proceed) => {
    if (call.method === "GET" && call.path.toLowerCase() === id.toLowerCase()) {
      undo();
      await work();
    }
    return proceed();
  });
}

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}

/** Holds up the next write of such a row, until the function that it returns is called. */
function holdUp({ store }, table, part) {
  const put = store.put.bind(store);
  const { opened, open } = gate();
  store.put = async (address, value, expected) => {
    if (address.table === table && address.key.includes(part)) {
      store.put = put;
      await opened;
    }
    return put(address, value, expected);
  };
  return open;
}

const holdUpMember = (world) => holdUp(world, "declarations", "workers-");
const loseLease = (world, key) => leasesOf(world.state).update(leaseKey(key), () => undefined);

/** Another worker takes a turn at the pool, once the set's pass has caught up. */
async function takeOverPool(world) {
  const key = { kind: "pool", set: "hub", pool: "workers" };
  await world.advance(5 * SECOND);
  await loseLease(world, key);
  await world.clock.run(world.engine.handle(lookAt(world, key)));
}

test("messages that find their key taken come back as one", async () => {
  const world = await settled([one]);
  world.restart();
  const key = { kind: "resource", id: one.id.toLowerCase() };
  const holder = { name: "another", turn: "1", until: world.clock.now() + MINUTE };
  await leasesOf(world.state).update(leaseKey(key), () => ({ key, holder }));
  for (let count = 0; count < 5; count++) await world.engine.handle(lookAt(world, key));
  expect(world.queue.size()).toBe(1);
});

test("a prune is called off when another set takes the resource up while it is being read", async () => {
  const world = await settled([one], PRUNE);
  duringRead(world, one.id, async () => {
    await applySets(world.desk, [parseSet(set([one], { adopt: true }, "app"))]);
    await world.engine.handle(lookAt(world, { kind: "set", set: "app" }));
  });
  await world.sync(set([group()], PRUNE));
  expect(world.writes().filter((write) => write.startsWith("DELETE"))).toEqual([]);
  expect(await world.statusOf(one.id, "app")).toMatchObject({ state: "in-sync", owned: true });
});

test("a new resource stays in the inventory when it is dropped and a lagging read calls it absent", async () => {
  const world = await settled([one], PRUNE);
  world.azure.fail({ method: "GET", path: one.id, status: 404, times: 1 });
  world.start();
  await world.apply(set([group()], PRUNE));
  await world.advance(5 * MINUTE);
  expect(world.azure.has(one.id)).toBe(false);
});

test("a create that fails late stays in the inventory when a lagging read calls it absent", async () => {
  const world = await settled([], PRUNE);
  world.azure.fail({ method: "PUT", path: one.id, operation: true, times: 1 });
  world.azure.staleReads(MINUTE);
  world.start();
  await world.apply(set([group(), one], PRUNE));
  await world.clock.runUntil(() => world.logs.some(({ event }) => event === "write.failed"));
  await world.apply(set([group()], PRUNE));
  await world.advance(10 * MINUTE);
  expect(world.writes()).toContain("DELETE widgets/one");
});

test("a subnet whose PUT lands after it was made again and pruned is pruned in its turn", async () => {
  const vnet = network();
  const web = subnet(vnet, "web");
  const world = await settled([vnet], PRUNE);
  world.azure.fail({ method: "PUT", path: web.id, drop: "before", times: 1 });
  world.start();
  await world.apply(set([group(), vnet, web], PRUNE));
  await world.advance(MINUTE);
  const [{ body }] = world.azure.writes;
  await world.apply(set([group(), vnet], PRUNE));
  await world.advance(MINUTE);
  expect(world.azure.has(web.id)).toBe(false);

  world.azure.put(web.id, body);
  await world.advance(MINUTE);
  expect(world.azure.has(web.id)).toBe(false);
});

test("an update that lands after its resource was pruned is pruned in its turn", async () => {
  const world = await settled([one], PRUNE);
  const { opened, open } = gate();
  const undo = world.azure.intercept(async (call, proceed) => {
    if (call.method === "PUT") {
      undo();
      await opened;
    }
    return proceed();
  });
  world.start();
  await world.apply(set([group(), widget("one", { size: 2 })], PRUNE));
  await world.clock.advance(5 * SECOND);
  world.restart();
  await loseLease(world, { kind: "resource", id: one.id.toLowerCase() });
  await world.sync(set([group()], PRUNE));
  expect(world.azure.has(one.id)).toBe(false);

  open();
  await world.clock.runUntil(() => world.azure.has(one.id));
  await world.advance(20 * MINUTE);
  await world.sync();
  expect(world.azure.has(one.id)).toBe(false);
});

test("an approval does not cover what a revision that no pass saw asked for again", async () => {
  const world = await settled([storage()], PRUNE);
  await world.sync(set([group()], PRUNE));
  await applySets(world.desk, [parseSet(set([group()], PRUNE))], { allowPrune: true });
  await applySets(world.desk, [parseSet(set([group(), storage()], PRUNE))]);
  await world.sync(set([group()], PRUNE));
  expect(await world.statusOf(storage().id)).toMatchObject({ state: "unwanted", reason: "Precious" });
});

test("an approval holds when a later revision comes before any pass has seen it", async () => {
  const later = storage("later");
  const world = await settled([storage(), later], PRUNE);
  await applySets(world.desk, [parseSet(set([group(), later], PRUNE))], { allowPrune: true });
  await world.sync(set([group()], PRUNE));
  expect(world.azure.has(storage().id)).toBe(false);
  expect(await world.statusOf(later.id)).toMatchObject({ state: "unwanted", reason: "Precious" });
});

test("a frozen worker leaves no claim on a name that has left its set", async () => {
  const world = await settled([]);
  const key = { kind: "resource", id: one.id.toLowerCase() };
  const thaw = holdUp(world, "records", "widgets/one");
  world.start();
  await world.apply(set([group(), one]));
  await world.clock.advance(5 * SECOND);
  await world.apply(set([group()]));
  await world.clock.advance(5 * SECOND);
  await loseLease(world, key);
  await world.clock.run(world.engine.handle(lookAt(world, key)));
  thaw();
  await world.advance(5 * MINUTE);
  expect(world.writes()).toEqual([]);
  expect(await world.state.records.read(recordKey(one.id))).toBeUndefined();
});

test("nothing is made in a parent that we are deleting", async () => {
  const server = sqlServer();
  const rule = child(server, "firewallRules/office", { startIpAddress: "10.0.0.1", endIpAddress: "10.0.0.1" });
  const world = await settled([server], PRUNE);
  const { opened, open } = gate();
  world.azure.intercept(async (call, proceed) => {
    if (call.method === "DELETE") await opened;
    return proceed();
  });
  world.start();
  await world.apply(set([group()], PRUNE), { allowPrune: true });
  await world.clock.advance(5 * SECOND);
  await world.apply(set([group(), rule], PRUNE));
  await world.clock.advance(5 * SECOND);
  expect(await world.statusOf(rule.id)).toMatchObject({ state: "reconciling", reason: "WaitingForDependency" });
  expect(world.azure.has(rule.id)).toBe(false);
  open();
});

test("a group that we failed to make, and that someone else then made, no longer holds up what is in it", async () => {
  const world = createWorld();
  world.azure.fail({ method: "PUT", path: group().id, status: 403, times: 1 });
  await world.sync(set([group(), one]));
  world.azure.put(group().id, group().body);
  await world.sync();
  expect(await world.statusOf(one.id)).toMatchObject({ state: "in-sync" });
});

test("a revision does not wait for the resync when its pass fails between saving it and waking its resources", async () => {
  const world = await settled([], { resync: "12h" });
  world.start();
  await world.advance(5 * MINUTE);
  const send = world.queue.send.bind(world.queue);
  world.queue.send = (messages) => {
    if (messages[0].key.kind !== "resource") return send(messages);
    world.queue.send = send;
    return Promise.reject(new Error("the queue is down"));
  };
  await world.apply(set([group(), one], { resync: "12h" }));
  await world.clock.advance(10 * SECOND);
  expect(world.logs.filter(({ event }) => event === "pass.crashed")).toHaveLength(1);
  expect(world.azure.has(one.id)).toBe(true);
});

test("what `delete` let go is not pruned when the set is applied again before any pass has run", async () => {
  const world = await settled([one], PRUNE);
  await deleteSet(world.desk, "hub", { prune: false });
  await world.sync(set([group()], PRUNE));
  expect(world.azure.has(one.id)).toBe(true);
  expect(await world.statusOf(one.id)).toBeUndefined();
});

test("a set's pass that outlives its lease leaves nothing of its old revision declared", async () => {
  const world = await settled([]);
  const key = { kind: "set", set: "hub" };
  const { store } = world;
  const put = store.put.bind(store);
  store.put = async (address, value, expected) => {
    if (address.table !== "declarations") return put(address, value, expected);
    store.put = put;
    await loseLease(world, key);
    await applySets(world.desk, [parseSet(set([group()]))]);
    await world.engine.handle(lookAt(world, key));
    return put(address, value, expected);
  };
  await world.sync(set([group(), one]));
  expect((await world.sync()).resources).toMatchObject([{ id: group().id }]);
  expect(world.azure.writes).toEqual([]);
});

test("a pool's pass that outlives its lease does not bring back a member that has retired since", async () => {
  const { world, first } = await running({ replicas: 1 });
  const { opened, open } = gate();
  duringRead(world, first, () => opened);
  await world.apply(poolSet({ replicas: 1, healthCheck: { maxUnhealthy: 1 } }));
  await world.advance(5 * SECOND);
  await world.apply(poolSet({ replicas: 0 }));
  await takeOverPool(world);
  open();
  await world.advance(10 * MINUTE);
  expect(census(world)).toEqual([0, 0, 0]);
  expect(world.writes().filter((write) => write.startsWith("PUT"))).toEqual([]);
});

test("a member that a frozen pass declares after it was struck off is retired again", async () => {
  const { world } = await running({ replicas: 0 });
  const thaw = holdUpMember(world);
  await world.apply(poolSet({ replicas: 1 }));
  await world.advance(5 * SECOND);
  await world.apply(poolSet({ replicas: 0 }));
  await takeOverPool(world);
  await takeOverPool(world);
  thaw();
  await world.advance(10 * MINUTE);
  expect(census(world)).toEqual([0, 0, 0]);
  expect(await poolOf(world)).toMatchObject({ state: "in-sync" });
});

test("a member that is declared just after its pool has left the set is pruned", async () => {
  const { world } = await running({ replicas: 0, policy: PRUNE });
  const thaw = holdUpMember(world);
  await world.apply(poolSet({ replicas: 1, policy: PRUNE }));
  await world.advance(5 * SECOND);
  await world.apply({ ...poolSet({ policy: PRUNE }), pools: [] });
  await world.advance(5 * SECOND);
  thaw();
  await world.advance(10 * MINUTE);
  expect(census(world)).toEqual([0, 0, 0]);
});

test("a member whose interface is deleted before its machine is asked for is replaced", async () => {
  const world = createWorld();
  const undo = world.azure.intercept(async (call, proceed) => {
    const [nic] = idsOf(world, "networkInterfaces");
    if (nic && MACHINES.test(call.path)) {
      undo();
      world.azure.remove(nic);
      await world.engine.handle(lookAt(world, { kind: "resource", id: nic.toLowerCase() }));
    }
    return proceed();
  });
  await world.apply(poolSet({ replicas: 1, policy: { correctDrift: { enabled: false } } }));
  world.start();
  await world.advance(30 * MINUTE);
  expect(healthyOf(world)).toHaveLength(1);
  expect(census(world)).toEqual([1, 1, 1]);
});

test("a declaration that changes while a reference in it is broken says so, and does not pass for drift", async () => {
  const policy = { correctDrift: { enabled: false } };
  const copy = (size) => widget("copy", { size, peer: { $resource: one.id, path: "properties.size" } });
  const world = await settled([one, copy(1)], policy);
  world.azure.remove(one.id);
  await world.sync(set([group(), one, copy(2)], policy));
  expect(await world.statusOf(copy(2).id)).toMatchObject({
    state: "stalled",
    reason: "UnresolvedReference",
    differences: [{ path: "properties.size" }],
  });
});

test("what a pool left behind follows its set's policy after the pool has come back", async () => {
  const world = createWorld();
  await world.apply(poolSet({ replicas: 1 }));
  world.start();
  await world.clock.runUntil(() => idsOf(world, "networkInterfaces").length > 0);
  const [nic] = idsOf(world, "networkInterfaces");
  await world.apply({ ...poolSet(), pools: [] });
  await world.advance(20 * MINUTE);
  await world.apply(poolSet({ replicas: 1 }));
  await world.advance(5 * MINUTE);
  expect(await world.statusOf(nic)).toMatchObject({ state: "unwanted", reason: "NoLongerDeclared" });

  await world.apply(poolSet({ replicas: 1, policy: PRUNE }));
  await world.advance(5 * MINUTE);
  expect(world.azure.has(nic)).toBe(false);
  expect(census(world)).toEqual([1, 1, 1]);
});

test.each([true, false])(
  "a set that was deleted (prune: %s) is declared again when it is next applied",
  async (prune) => {
    const world = await settled([one], { adopt: true });
    world.start();
    await deleteSet(world.desk, "hub", { prune });
    await world.advance(5 * MINUTE);
    await world.apply(set([group(), one, widget("two")], { adopt: true }));
    await world.advance(5 * MINUTE);
    expect((await world.report()).resources.map(({ state }) => state)).toEqual(["in-sync", "in-sync", "in-sync"]);
  },
);

test("an accepted create that no read shows yet keeps its claim, though a clock jumps past the wait", async () => {
  const world = await settled([]);
  const { engine, clock } = world;
  const look = () => clock.run(engine.handle(lookAt(world, { kind: "resource", id: one.id.toLowerCase() })));
  await world.apply(set([group(), one]));
  await clock.run(engine.handle(lookAt(world, { kind: "set", set: "hub" })));
  world.azure.staleReads(20 * SECOND);
  await look();
  engine.context.clock = { now: () => clock.now() + HOUR, after: (delay, then) => clock.after(delay, then) };
  await look();
  await look();
  expect(world.azure.has(one.id)).toBe(true);
  expect((await world.state.records.read(recordKey(one.id))).owner).toMatchObject({ set: "hub", how: "created" });
});

test("a lagging read that shows the goal of a write that has failed is not taken for agreement", async () => {
  const nsg = securityGroup("nsg", [rule("web", 100)]);
  const world = await settled([nsg], CORRECT, { simulator: { operationTime: 20 * SECOND } });
  world.azure.edit(nsg.id, (body) => (body.properties.securityRules[0].properties.priority = 200));
  await world.advance(MINUTE);
  world.azure.staleReads(15 * SECOND);
  world.azure.fail({ method: "PUT", operation: true });
  await world.clock.run(world.engine.request({ id: nsg.id }, { correct: false }));
  world.start({ events: false });
  await world.clock.runUntil(() => world.writes().length > 0);
  for (let second = 0; second < 90; second++) {
    await world.advance(SECOND);
    expect((await world.statusOf(nsg.id)).state).not.toBe("in-sync");
  }
});

test("a resource is not replaced on the strength of a refusal whose cause has gone", async () => {
  const policy = { ...CORRECT, onImmutable: "replace" };
  const world = await settled([widget("one", { zone: "1", size: 1 })], policy);
  world.azure.immutable("Contoso.Things/widgets", "properties.zone");
  const undo = world.azure.intercept(async (call, proceed) => {
    const reply = await proceed();
    if (call.method !== "PUT") return reply;
    undo();
    world.azure.seed(one.id, widget("one", { zone: "2", size: 1 }).body);
    return reply;
  });
  await world.sync(set([group(), widget("one", { zone: "2", size: 2 })], policy));
  expect(world.writes()).toEqual(["PUT widgets/one", "PUT widgets/one"]);
  expect(world.azure.get(one.id).properties).toMatchObject({ zone: "2", size: 2 });
});
