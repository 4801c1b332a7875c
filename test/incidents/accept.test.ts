import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import { accept, undoAccept } from "../../src/operations/accept.ts";
import { pause, resume } from "../../src/operations/pause.ts";
import { diffSets } from "../../src/operations/plan.ts";
import { exitCodeOf } from "../../src/operations/status.ts";
import { parseSet } from "../../src/spec/load.ts";
import { nameKey, recordKey } from "../../src/state/keys.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import { CORRECT, group, rule, securityGroup, set } from "../support/estate.ts";
import { settled } from "../support/world.ts";
import { change, declared, howsOf, incidentsOf, kindsOf, live, one, stepsOf, target } from "./support.ts";

const reason = "the sale";
const ALL = { kind: "all" } as const;
const HUB = { kind: "set", set: "hub" } as const;
const ACCEPTED = { state: "in-sync", reason: "Accepted" };

/** A world that corrects drift, in which what `act` did has been accepted during a pause. */
async function accepted({
  act = (world) => change(world, { size: 2 }),
  resources = [one],
  policy = {},
  ...terms
} = {}) {
  const world = await settled(resources, { ...CORRECT, ...policy });
  await pause(world.desk, ALL);
  act(world);
  await world.sync();
  await accept(world.desk, HUB, { reason, ...terms, until: terms.for && world.clock.now() + terms.for });
  await resume(world.desk, ALL);
  return world;
}

describe("an accepted value", () => {
  test("is in sync at once, closes the incident, and is told once", async () => {
    const world = await accepted();
    for (const _ of [1, 2]) {
      expect(await world.statusOf(one.id)).toMatchObject({
        ...ACCEPTED,
        differences: [],
        acceptances: [{ actual: 2 }],
      });
      expect(await incidentsOf(world)).toMatchObject([{ how: "accepted", reason, closedBy: "tester" }]);
      expect((await world.history()).filter(({ kind }) => kind === "accepted")).toMatchObject([{ count: 1 }]);
      await world.sync();
    }
    expect(stepsOf(world)).toEqual(["opened", "closed"]);
    expect(world.writes()).toEqual([]);
  });

  test("of one path takes it out of the open incident at once", async () => {
    const world = await accepted({ act: (it) => change(it, { size: 2, tier: "tin" }), paths: ["properties.size"] });
    expect(await incidentsOf(world)).toMatchObject([
      { differences: [{ path: "properties.tier" }], earlier: { differences: [{ path: "properties.size" }] } },
    ]);
  });

  test("is honoured by diff, and makes the head and the record format 2", async () => {
    const world = await accepted();
    const report = await world.clock.run(diffSets(world.engine.context, [parseSet(set([group(), one], CORRECT))]));
    expect(report.resources.find(({ id }) => id === one.id)).toMatchObject(ACCEPTED);
    expect(await world.state.heads.read(nameKey("hub"))).toMatchObject({ format: 2 });
    expect(await world.state.records.read(recordKey(one.id))).toMatchObject({ format: 2 });
  });

  test.each([false, true])("is kept by a repair and by a changed declaration (force: %s)", async (force) => {
    const policy = { correctDrift: { enabled: true, force } };
    const world = await accepted({
      policy,
      act: (it) => change(it, { size: 2, tier: "tin" }),
      paths: ["properties.size"],
    });
    await world.sync();
    expect(live(world)).toMatchObject({ size: 2, tier: "gold" });
    await world.sync(set([group(), declared({ colour: "blue" })], policy));
    expect(live(world)).toMatchObject({ size: 2, colour: "blue" });
    expect(await world.statusOf(one.id)).toMatchObject(ACCEPTED);
  });

  test("keeps an added rule, a removed one, and a prefix that Azure shows as a list", async () => {
    const nsg = securityGroup("nsg", [rule("web", 100), rule("old", 110), rule("api", 120)]);
    const edit = (world, change) => world.azure.edit(nsg.id, (body) => change(body.properties.securityRules));
    const act = (world) =>
      edit(world, (rules) => {
        rules.splice(1, 1, rule("ssh", 200, "22"));
        delete rules[0].properties.sourceAddressPrefix;
        rules[0].properties.sourceAddressPrefixes = ["10.0.0.0/8", "10.1.0.0/16"];
      });
    const world = await accepted({ resources: [nsg], act });
    edit(world, (rules) => (rules.find(({ name }) => name === "api").properties.access = "Deny"));
    await world.sync();
    const rules = Object.fromEntries(live(world, nsg.id).securityRules.map((it) => [it.name, it.properties]));
    expect(Object.keys(rules).sort()).toEqual(["api", "ssh", "web"]);
    expect([rules.api.access, rules.web.sourceAddressPrefixes.length]).toEqual(["Allow", 2]);
    expect(await world.statusOf(nsg.id)).toMatchObject(ACCEPTED);
  });

  test("does not pass into the baseline of mustonlyhave", async () => {
    const world = await accepted({ policy: { complianceType: "mustonlyhave" }, act: (it) => change(it, { extra: 1 }) });
    change(world, { tier: "tin" });
    await world.sync();
    expect(live(world)).toMatchObject({ extra: 1, tier: "gold" });
    await undoAccept(world.desk, target);
    await world.sync();
    expect(live(world).extra).toBeUndefined();
  });

  test("excuses no other value", async () => {
    const world = await accepted();
    change(world, { size: 3 });
    await world.sync();
    expect(live(world).size).toBe(1);
    expect(await howsOf(world)).toEqual(["accepted", "corrected"]);
  });
});

describe("an acceptance ends", () => {
  test("at its time, on a running host", async () => {
    const world = await accepted({ for: 5 * MINUTE, policy: { resync: "24h" } });
    world.start();
    await world.advance(4 * MINUTE);
    expect(live(world).size).toBe(2);
    await world.advance(1.1 * MINUTE);
    expect(live(world).size).toBe(1);
    expect(await kindsOf(world)).toContain("acceptance-ended");
  });

  test("at the first sync after its time, and no sync waits for it", async () => {
    const world = await accepted({ for: 0.5 * MINUTE });
    await world.sync();
    expect(live(world).size).toBe(2);
    await world.advance(HOUR);
    world.restart();
    await world.sync();
    expect(live(world).size).toBe(1);
  });

  test("for good when that path's declaration changes", async () => {
    const world = await accepted();
    await world.sync(set([group(), declared({ size: 2 })], CORRECT));
    await world.sync(set([group(), one], CORRECT));
    expect(live(world).size).toBe(1);
    expect(await world.state.records.read(recordKey(one.id))).toMatchObject({ format: 1 });
  });

  test("and its set has format 1 again once the last has, by --undo or by applying it again", async () => {
    const world = await accepted({ act: (it) => change(it, { size: 2, tier: "tin" }), for: MINUTE });
    const formats = async () => [
      (await world.state.heads.read(nameKey("hub"))).format,
      (await world.state.declarationsOf(one.id))[0].value.format,
    ];
    await undoAccept(world.desk, HUB, { paths: ["properties.size"] });
    await world.sync(set([group(), one], CORRECT));
    expect(await formats()).toEqual([2, 2]);
    await world.advance(2 * MINUTE);
    await world.sync();
    await world.sync(set([group(), one], CORRECT));
    expect(await formats()).toEqual([1, 1]);

    const other = await accepted();
    await undoAccept(other.desk, HUB);
    expect(await other.state.heads.read(nameKey("hub"))).toMatchObject({ format: 1 });
  });

  test("when it is undone", async () => {
    const world = await accepted();
    await undoAccept(world.desk, target);
    expect(await world.statusOf(one.id)).toMatchObject({ state: "drifted", differences: [{ actual: 2 }] });
    await world.sync();
    expect(live(world).size).toBe(1);
  });
});

describe("a whole resource", () => {
  test("that is missing is not made again, until it has been back", async () => {
    const world = await accepted({ policy: { onDeleted: "recreate" }, act: (it) => it.azure.remove(one.id) });
    await world.sync();
    expect(await world.statusOf(one.id)).toMatchObject(ACCEPTED);
    expect([world.writes(), await howsOf(world)]).toEqual([[], ["accepted"]]);
    world.azure.put(one.id, { ...one.body, tags: { "armature-part-of": "hub" } });
    await world.sync();
    world.azure.remove(one.id);
    await world.sync();
    expect(await howsOf(world)).toEqual(["accepted", "corrected"]);
  });

  test("that is unwanted is not deleted", async () => {
    const forbidden = { id: one.id, apiVersion: one.apiVersion, policy: { complianceType: "mustnothave" } };
    const world = await accepted({ resources: [forbidden], act: (it) => it.azure.put(one.id, one.body) });
    await world.sync([], { allowPrune: true });
    expect(await world.statusOf(one.id)).toMatchObject(ACCEPTED);
    expect(world.writes()).toEqual([]);
  });
});

test("accept leaves no set pending, and a running host publishes its closing", async () => {
  const world = await settled([one]);
  change(world, { size: 2, tier: "tin" });
  await world.sync();
  await accept(world.desk, target, { reason, paths: ["properties.size"] });
  expect(await howsOf(world)).toEqual(["open"]);
  await accept(world.desk, target, { reason });
  expect(exitCodeOf(await world.report())).toBe(0);
  world.start();
  await world.advance(10 * SECOND);
  expect(stepsOf(world)).toEqual(["opened", "closed"]);
});

test("accept stops a correction that has read the resource and is about to write", async () => {
  const base = createMemoryStore();
  let beforeIntent;
  const put = async (address, value, expected) => {
    if (value.write) await beforeIntent?.();
    return base.put(address, value, expected);
  };
  const world = await settled([one], { correctDrift: { enabled: true, after: "5m" } }, { store: { ...base, put } });
  beforeIntent = () => accept(world.desk, target, { reason });
  world.start();
  change(world, { size: 2 });
  await world.advance(7 * MINUTE);
  expect([world.writes(), await howsOf(world)]).toEqual([[], ["accepted"]]);
});

test("accept changes nothing if there is nothing to accept, or one path is mistyped", async () => {
  const world = await settled([one]);
  await expect(accept(world.desk, target, { reason })).rejects.toThrow("its status is in-sync, AsDeclared");
  await expect(undoAccept(world.desk, HUB)).rejects.toThrow("set hub has nothing to take back");
  change(world, { size: 2 });
  await world.sync();
  const before = await world.dump();
  const paths = ["properties.size", "size"];
  await expect(accept(world.desk, target, { reason, paths })).rejects.toThrow("at size; choose from properties.size");
  expect(await world.dump()).toBe(before);
});
