import { describe, expect, test } from "vitest";
import { DAY, HOUR, isoTime, MINUTE, SECOND } from "../../src/base/clock.ts";
import { applySets } from "../../src/operations/apply.ts";
import { pause, resume } from "../../src/operations/pause.ts";
import { rollback } from "../../src/operations/rollback.ts";
import { exitCodeOf } from "../../src/operations/status.ts";
import { parseSet } from "../../src/spec/load.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import { TABLES } from "../../src/store/store.ts";
import {
  CORRECT,
  GROUP,
  group,
  network,
  resource,
  SUBSCRIPTION,
  set,
  sqlServer,
  subnet,
  widget,
} from "../support/estate.ts";
import { ARM, createWorld, settled } from "../support/world.ts";

const vnet = network("vnet", { dhcpOptions: { dnsServers: ["10.0.0.4"] } });
const web = subnet(vnet, "web");
const [one, two] = [widget("one"), widget("two")];
const grow = (body) => (body.properties.size = 9);
const sizeOf = (world, { id }) => world.azure.get(id).properties.size;

describe("order", () => {
  test("the worst order converges with no refused write, and one failure holds up only its dependents", async () => {
    const world = createWorld();
    world.azure.fail({ method: "PUT", path: one.id, status: 400, code: "Nope" });
    const after = { ...widget("after"), dependsOn: ["one"] };
    await world.sync(set([after, web, { ...one, key: "one" }, two, vnet, group()]));
    expect(new Set(world.azure.ids())).toEqual(new Set([GROUP, two.id, vnet.id, web.id]));
    expect(world.azure.writes.filter(({ status, path }) => status >= 400 && path !== one.id)).toEqual([]);
    expect(await world.statusOf(after.id)).toMatchObject({ state: "missing", reason: "DependencyNotReady" });
  });

  test("independent resources go together, and a network's subnets one after another", async () => {
    const world = await settled([vnet], {}, { simulator: { operationTime: 10 * SECOND } });
    const subnets = [1, 2, 3, 4].map((at) => subnet(vnet, `s${at}`, at));
    const networks = ["a", "b", "c"].map((name) => network(name));
    expect(exitCodeOf(await world.sync(set([group(), vnet, ...subnets, ...networks])))).toBe(0);
    const spanOf = (entries) => {
      const times = world.azure.writes.filter(({ path }) => entries.some(({ id }) => id === path)).map(({ at }) => at);
      expect(times).toHaveLength(entries.length);
      return times.at(-1) - times[0];
    };
    expect(spanOf(networks)).toBeLessThan(SECOND);
    expect(spanOf(subnets)).toBeGreaterThanOrEqual(30 * SECOND);
    expect(spanOf(subnets)).toBeLessThan(45 * SECOND);
  });

  test("a $resource takes a value that Azure made, and follows it when it changes", async () => {
    const identity = { key: "id", ...resource("Microsoft.ManagedIdentity/userAssignedIdentities", "app") };
    const user = widget("user", { principal: { $resource: "id", path: "properties.principalId" } });
    const world = await settled([user, identity], { ...CORRECT, onDeleted: "recreate" });
    const principals = () => [
      world.azure.get(user.id).properties.principal,
      world.azure.get(identity.id).properties.principalId,
    ];
    const [first] = principals();
    expect(principals()).toEqual([first, first]);

    world.azure.remove(identity.id);
    await world.reconcile({ id: identity.id });
    expect(principals()[0]).not.toBe(first);
    expect(principals()[0]).toBe(principals()[1]);
  });

  test("a $resource to a path that is not there stalls, and writes nothing", async () => {
    const world = await settled([one]);
    const user = widget("user", { x: { $resource: one.id, path: "properties.nope" } });
    await world.sync(set([group(), one, user]));
    expect(await world.statusOf(user.id)).toMatchObject({
      state: "stalled",
      message: expect.stringContaining("properties.nope"),
    });
    expect(world.writes()).toEqual([]);
  });

  test("changing one resource wakes only it and what takes a value from it", async () => {
    const user = widget("user", { size: { $resource: one.id, path: "properties.size" } });
    const world = await settled([one, two, user]);
    await world.apply(set([group(), widget("one", { size: 2 }), two, user]));
    await world.engine.onSetChanged("hub");
    await world.reconcile({ id: one.id });
    expect(world.writes()).toEqual(["PUT widgets/one", "PUT widgets/user"]);
    expect(world.azure.calls.filter(({ path }) => path === two.id)).toEqual([]);
  });
});

describe("ownership", () => {
  test("a set named like a property of every object can watch what another set owns", async () => {
    const world = await settled([one]);
    const { resources } = await world.sync(set([one], { remediationAction: "inform" }, "constructor"));
    expect(resources.filter((it) => it.set === "constructor")).toMatchObject([{ id: one.id, state: "in-sync" }]);
  });

  test.each([1, 9])("what is not ours is never written without adopt (size %i)", async (size) => {
    const world = createWorld();
    world.azure.seed(one.id, widget("one", { size }).body);
    await world.sync(set([one], CORRECT));
    await world.reconcile({ set: "hub" }, { correct: true });
    expect(await world.statusOf(one.id)).toMatchObject({ state: "stalled", reason: "NotOwned", owned: false });
    expect(world.writes()).toEqual([]);
  });

  test.each([
    [true, ["PATCH tags/default"]],
    [false, []],
  ])("adopting one that matches, with tag: %s, writes only %j", async (tag, writes) => {
    const world = createWorld();
    world.azure.seed(one.id, one.body);
    await world.sync(set([one], { adopt: true, tag }));
    await world.sync();
    expect(world.writes()).toEqual(writes);
    expect(await world.statusOf(one.id)).toMatchObject({ state: "in-sync", owned: true });
    expect((await world.history()).map(({ kind }) => kind)).toEqual(["revision", "adopted"]);
  });

  test("a stripped tag is no drift, and comes back with the next write", async () => {
    const world = await settled([one], CORRECT);
    world.azure.setTags(one.id, {});
    expect(exitCodeOf(await world.sync())).toBe(0);
    expect(world.writes()).toEqual([]);
    world.azure.edit(one.id, grow);
    await world.sync();
    expect(world.azure.get(one.id).tags).toEqual({ "armature-part-of": "hub" });
  });

  test("a second set that claims a resource is refused, adopt or not", async () => {
    const world = await settled([one], CORRECT);
    await world.sync(set([widget("one", { size: 2 })], { adopt: true }, "rival"));
    expect(await world.statusOf(one.id, "rival")).toMatchObject({ state: "stalled", reason: "ClaimedByAnotherSet" });
    expect(await world.statusOf(one.id, "hub")).toMatchObject({ state: "in-sync" });
    expect(world.writes()).toEqual([]);
  });

  test("with state lost, applying again restores ownership and status with no write", async () => {
    const resources = [vnet, web, sqlServer("sql", { administratorLoginPassword: "S3cret-word" })];
    const world = await settled(resources, CORRECT);
    world.restart(createMemoryStore());
    const report = await world.sync(set([group(), ...resources], CORRECT));
    expect(report.resources.map(({ state, owned }) => [state, owned])).toEqual(
      Array.from({ length: 4 }, () => ["in-sync", true]),
    );
    expect(world.writes()).toEqual([]);
    await world.sync(set([group(), resources[0], resources[2]], { prune: true }));
    expect(world.writes()).toEqual(["DELETE subnets/web"]);
  });

  test("settings bound the scopes and vaults that a set may touch", async () => {
    const settings = { allowedScopes: [GROUP], allowedVaults: ["https://ours.vault.azure.net"] };
    const world = await settled([one], {}, { settings });
    await expect(world.apply(set([group("rg2")]))).rejects.toThrow(/rg2, which is outside ARMATURE_ALLOWED_SCOPES/);
    const thief = widget("one", { x: { $secret: "https://theirs.vault.azure.net/secrets/s" } });
    await expect(world.apply(set([thief]))).rejects.toThrow(/ARMATURE_ALLOWED_VAULTS/);

    const lax = { ...world.desk, settings: { ...world.desk.settings, allowedScopes: [SUBSCRIPTION] } };
    await applySets(lax, [parseSet(set([group(), widget("one", { size: 2 }), group("rg2")]))]);
    expect((await world.sync()).sets[0].refused).toMatch(/outside/);
    expect(world.writes()).toEqual([]);
  });
});

describe("revisions and history", () => {
  test("two applies at once leave one whole revision, never a mixture", async () => {
    const world = await settled([one, two]);
    const sized = (size) => set([group(), widget("one", { size }), widget("two", { size })]);
    const stored = (await Promise.all([2, 3].map((size) => applySets(world.desk, [parseSet(sized(size))])))).flat();
    expect(stored.map(({ revision }) => revision)).toEqual([2, 3]);
    expect((await world.sync()).sets[0].revision).toBe(3);
    expect([sizeOf(world, one), sizeOf(world, two)]).toEqual([3, 3]);
  });

  test("rollback restores the cloud, as a new revision with its author", async () => {
    const world = await settled([one], { prune: true });
    await world.sync(set([group(), widget("one", { size: 2 }), two], { prune: true }));
    expect(await rollback({ ...world.desk, by: "oncall" }, "hub")).toMatchObject({ revision: 3, restored: 1 });
    await world.sync();
    expect([sizeOf(world, one), world.azure.has(two.id)]).toEqual([1, false]);
    expect((await world.history()).findLast(({ kind }) => kind === "revision")).toMatchObject({
      revision: 3,
      by: "oncall",
    });
    await expect(rollback(world.desk, "hub", 7)).rejects.toThrow("has no revision 7");
  });

  test.each([
    [false, ["drift", "corrected"]],
    [true, ["drift", "failed", "corrected"]],
  ])("with keepFailHistory %s, a correction that fails twice leaves %j", async (keepFailHistory, kinds) => {
    const world = await settled([one], { correctDrift: { enabled: true, keepFailHistory } });
    const before = (await world.history()).length;
    await world.advance(SECOND);
    world.azure.edit(one.id, grow);
    world.azure.fail({ method: "PUT", status: 400, code: "Nope", times: 2 });
    await world.sync();
    expect((await world.history()).slice(before).map(({ kind }) => kind)).toEqual(kinds);
  });
});

describe("holds", () => {
  async function drifting(hold) {
    const world = await settled([one, two, vnet, web], { ...CORRECT, prune: true });
    await hold(world);
    world.azure.edit(one.id, grow);
    world.azure.remove(web.id);
    await world.apply(set([group(), one, vnet, web, widget("new")], { ...CORRECT, prune: true }));
    world.start();
    await world.advance(50 * MINUTE);
    expect(world.writes()).toEqual([]);
    expect(await world.statusOf(one.id)).toMatchObject({ state: "held", differences: [{ path: "properties.size" }] });
    expect(await world.statusOf(widget("new").id)).toMatchObject({ state: "held" });
    expect(await world.statusOf(vnet.id)).toMatchObject({ state: "in-sync" });
    return world;
  }
  const holdTag = (value) => (world) =>
    world.azure.setTags(GROUP, { "armature-hold-until": value ?? isoTime(world.clock.now() + HOUR) });

  test.each([
    ["a pause of everything", (world) => pause(world.desk, { kind: "all" }, HOUR)],
    ["a pause of the set", (world) => pause(world.desk, { kind: "set", set: "hub" }, HOUR)],
    ["a pause of the group", (world) => pause(world.desk, { kind: "resource", id: GROUP.toUpperCase() }, HOUR)],
    ["the group's tag", holdTag()],
  ])("%s stops every write and delete, still reports, and ends by itself", async (_name, hold) => {
    const world = await drifting(hold);
    expect(world.logs.some(({ event }) => event === "hold.ending")).toBe(true);
    await world.advance(12 * MINUTE);
    expect(exitCodeOf(await world.report())).toBe(0);
    expect(world.writes()).toHaveLength(4);
  });

  test("resume releases at once", async () => {
    const world = await drifting((it) => pause(it.desk, { kind: "set", set: "hub" }));
    expect(await resume(world.desk, { kind: "set", set: "hub" })).toBe(true);
    await world.advance(MINUTE);
    expect(exitCodeOf(await world.report())).toBe(0);
  });

  test.each(["soon", "2099-01-01"])("a tag of %s holds for a day from first sight", async (value) => {
    const world = await drifting(holdTag(value));
    expect((await world.statusOf(one.id)).warnings?.length ?? 0).toBe(value === "soon" ? 1 : 0);
    await world.advance(DAY - HOUR);
    expect(world.writes()).toEqual([]);
    await world.advance(15 * MINUTE);
    expect(exitCodeOf(await world.report())).toBe(0);
  });

  test("a tag's day runs while there is no drift, and begins anew when the tag is put back", async () => {
    const world = await settled([one], CORRECT);
    const tagged = async (tags) => {
      world.azure.setTags(one.id, tags);
      await world.sync();
    };
    const driftAndSync = async () => {
      world.azure.edit(one.id, grow);
      await world.sync();
      return sizeOf(world, one);
    };
    await tagged({ "armature-hold-until": "2099-01-01" });
    await world.advance(DAY + MINUTE);
    expect(await driftAndSync()).toBe(1);
    await tagged({});
    await tagged({ "armature-hold-until": "2099-01-01" });
    expect(await driftAndSync()).toBe(9);
  });

  test("the tag of a parent that no set declares holds its child", async () => {
    const world = await settled([]);
    world.azure.put(vnet.id, { ...vnet.body, tags: { "armature-hold-until": "2099-01-01" } });
    await world.sync(set([group(), web]));
    expect(await world.statusOf(web.id)).toMatchObject({ state: "held", reason: "HoldTag" });
    expect(world.writes()).toEqual([]);
  });

  test("a hold on a subnet stops its network's PUT, and a network's tag its subnet's", async () => {
    const world = await settled([vnet, web], CORRECT);
    await pause(world.desk, { kind: "resource", id: web.id });
    world.azure.edit(vnet.id, (body) => (body.properties.dhcpOptions.dnsServers = []));
    await world.reconcile({ set: "hub" }, { correct: true });
    expect(await world.statusOf(vnet.id)).toMatchObject({ state: "held", reason: "Paused" });

    world.azure.setTags(vnet.id, { "Armature-Hold-Until": "2099-01-01T00:00:00Z" });
    await resume(world.desk, { kind: "resource", id: web.id });
    world.azure.remove(web.id);
    await world.sync();
    expect(await world.statusOf(web.id)).toMatchObject({ state: "held", reason: "HoldTag" });
    expect(world.writes()).toEqual([]);
  });

  test("a pause that is placed while the GET is out stops the PUT", async () => {
    const world = await settled([one], CORRECT);
    world.azure.edit(one.id, grow);
    world.azure.intercept(async (call, proceed) => {
      if (call.path === GROUP) await pause(world.desk, { kind: "all" });
      return proceed();
    });
    await world.reconcile({ id: one.id });
    expect(world.writes()).toEqual([]);
  });

  test("a group that cannot be read may be on hold, unless tag holds are off", async () => {
    for (const tagHolds of [true, false]) {
      const world = await settled([one], CORRECT, { settings: { tagHolds } });
      world.azure.edit(one.id, grow);
      world.azure.fail({ method: "GET", path: GROUP, status: 403, code: "AuthorizationFailed" });
      await world.reconcile({ id: one.id });
      expect(sizeOf(world, one)).toBe(tagHolds ? 9 : 1);
      expect(world.azure.calls.length).toBeLessThan(20);
    }
  });
});

describe("secrets", () => {
  const SECRET = 'hunter2-"Zq9"';
  const reference = { $secret: `${ARM}/secrets/db` };
  const vaultReads = (world) => world.azure.calls.filter(({ path }) => /^\/secrets\/db(?!\/versions)/.test(path));

  async function expectNowhere(world, tables = TABLES) {
    const everything = JSON.stringify([
      await world.dump(tables),
      world.logs,
      await world.report(),
      await world.history(),
    ]);
    expect(everything).not.toMatch(/hunter2|tampered/);
  }

  test("one from Key Vault is sent, checked where Azure returns it, and kept nowhere", async () => {
    const world = createWorld();
    world.azure.vault.set("db", SECRET);
    const user = widget("user", { motto: reference });
    await world.sync(set([group(), user], { complianceType: "mustonlyhave" }));
    expect(world.azure.get(user.id).properties.motto).toBe(SECRET);

    world.azure.edit(user.id, (body) => Object.assign(body.properties, { motto: "tampered", copy: SECRET }));
    world.azure.clearCalls();
    await world.sync();
    expect(await world.statusOf(user.id)).toMatchObject({ state: "drifted" });
    expect(vaultReads(world)).toEqual([]);
    await expectNowhere(world);
    await world.reconcile({ id: user.id }, { correct: true });
    expect(world.azure.get(user.id).properties.motto).toBe(SECRET);
    await expectNowhere(world);
  });

  test("a new version is noticed by a resync, and written", async () => {
    const world = createWorld();
    world.azure.vault.set("db", "old-Pa55");
    await world.sync(set([group(), sqlServer("sql", { administratorLoginPassword: reference })]));
    await world.advance(MINUTE);
    world.azure.vault.set("db", SECRET);
    await world.sync();
    expect(world.azure.get(sqlServer().id).properties.administratorLoginPassword).toBe(SECRET);
  });

  test("adopting a resource leaves its password alone, until the next version", async () => {
    const world = await settled([]);
    const server = sqlServer("sql", { administratorLoginPassword: reference });
    const password = () => world.azure.get(server.id).properties.administratorLoginPassword;
    world.azure.seed(server.id, sqlServer("sql", { administratorLoginPassword: "in-Use-55" }).body);
    world.azure.vault.set("db", "old-Pa55");
    await world.sync(set([group(), { ...server, policy: { adopt: true } }]));
    expect(password()).toBe("in-Use-55");
    await world.advance(MINUTE);
    world.azure.vault.set("db", SECRET);
    await world.sync();
    expect(password()).toBe(SECRET);
  });

  test.each([{ status: 400 }, { operation: true }])("an error that quotes one is wiped (%j)", async (fault) => {
    for (const password of [reference, SECRET]) {
      const world = await settled([]);
      world.azure.vault.set("db", SECRET);
      const message = `'${SECRET}' is weak in ${JSON.stringify({ password: SECRET })}`;
      world.azure.fail({ method: "PUT", path: sqlServer().id, code: "PasswordNotComplex", message, ...fault });
      await world.sync(set([group(), sqlServer("sql", { administratorLoginPassword: password })]));
      expect((await world.statusOf(sqlServer().id)).lastFailure.message).toContain("is weak");
      await expectNowhere(world, password === SECRET ? TABLES.filter((table) => table !== "revisions") : TABLES);
    }
  });

  test("one that cannot be read stops the write", async () => {
    const world = await settled([]);
    await world.sync(set([group(), widget("user", { motto: reference })]));
    expect(await world.statusOf(widget("user").id)).toMatchObject({ state: "stalled", reason: "UnresolvedReference" });
    expect(world.writes()).toEqual([]);
  });
});
