import { describe, expect, test } from "vitest";
import { isoTime, MINUTE, SECOND } from "../../src/base/clock.ts";
import { seededRandom, uuid } from "../../src/base/random.ts";
import { describeDifference } from "../../src/diff/describe.ts";
import { parseSet } from "../../src/spec/load.ts";
import { formatOfSet } from "../../src/state/format.ts";
import { group, set } from "../support/estate.ts";
import { settled } from "../support/world.ts";
import { change, declared, howsOf, kindsOf, live, one } from "./support.ts";

const PIPELINE = "22222222-2222-4222-8222-222222222222";
const policy = { correctDrift: { enabled: true }, trustedWriters: [PIPELINE], resync: "1m" };

async function running({ graph = true, log = true, resources = [one], ...more } = {}) {
  const world = await settled(resources, { ...policy, ...more });
  const refusal = { status: 403, headers: {}, body: '{"error":{"code":"AuthorizationFailed","message":"No."}}' };
  world.azure.intercept(async ({ path }, proceed) =>
    (!graph && path.includes("ResourceGraph")) || (!log && path.includes("eventtypes")) ? refusal : proceed(),
  );
  world.start();
  await world.advance(MINUTE);
  return world;
}

function withoutEvent(world, properties, caller) {
  world.azure.events = { lose: 1 };
  change(world, properties, caller);
  world.azure.events = { lose: 0 };
}

const reasonOf = async (world) => (await world.statusOf(one.id)).reason;

test("a pipeline's change is kept, and a person's is undone around it", async () => {
  const world = await running();
  change(world, { size: 2 }, PIPELINE);
  await world.advance(SECOND);
  change(world, { tier: "tin" });
  await world.advance(SECOND);
  expect(live(world)).toMatchObject({ size: 2, tier: "gold" });
  change(world, { colour: "blue" }, PIPELINE);
  await world.advance(33 * MINUTE);
  expect(live(world)).toMatchObject({ size: 2, tier: "gold", colour: "blue" });
  expect([await reasonOf(world), await howsOf(world)]).toEqual(["Accepted", ["corrected"]]);
});

test("a person who made the resource again is not taken for the author of the pipeline's later change", async () => {
  const world = await settled([one], policy);
  world.azure.events = { lose: 1 };
  world.azure.audit.graphDelay = 5 * MINUTE;
  const { tags } = world.azure.get(one.id);
  world.azure.remove(one.id, { caller: "alice@example.com" });
  await world.advance(SECOND);
  world.azure.put(one.id, { ...one.body, tags }, { caller: "alice@example.com" });
  await world.advance(6 * MINUTE);
  change(world, { size: 2 }, PIPELINE);
  world.start();
  await world.advance(40 * MINUTE);
  expect(live(world).size).toBe(2);
});

test.each([
  ["has", 0],
  ["is yet to have", 5 * MINUTE],
])("a person's list item is left if the pipeline edited it, and Resource Graph %s the edit", async (_, graphDelay) => {
  const rules = (size) => [{ name: "declared" }, { name: "added", size }];
  const world = await settled([declared({ rules: [{ name: "declared" }] })], policy);
  world.azure.events = { lose: 1 };
  world.azure.audit.graphDelay = graphDelay;
  change(world, { rules: rules(1) });
  await world.advance(6 * MINUTE);
  change(world, { rules: rules(2) }, PIPELINE);
  world.start();
  await world.advance(40 * MINUTE);
  expect(live(world).rules).toEqual(rules(2));
  expect((await world.statusOf(one.id)).message).toContain("left to a person");
});

test("a person's list item is removed if the pipeline edited only another", async () => {
  const world = await settled([declared({ rules: [{ name: "declared" }] })], policy);
  world.azure.events = { lose: 1 };
  change(world, { rules: [{ name: "declared" }, { name: "added" }] });
  await world.advance(SECOND);
  change(world, { rules: [{ name: "declared", size: 2 }, { name: "added" }] }, PIPELINE);
  world.start();
  await world.advance(8 * MINUTE);
  expect(live(world).rules).toEqual([{ name: "declared", size: 2 }]);
});

describe.each([true, false])("races (Resource Graph answers: %s)", (graph) => {
  test.each([
    [PIPELINE, 2, "Accepted"],
    ["alice@example.com", 1, "AsDeclared"],
  ])("the resync is ahead of the event of %s", async (caller, size, reason) => {
    const world = await running({ graph });
    world.azure.audit.graphDelay = 5 * MINUTE;
    world.azure.events = { delay: 3 * MINUTE };
    change(world, { size: 2 }, caller);
    await world.advance(2.5 * MINUTE);
    expect([live(world).size, await reasonOf(world)]).toEqual([2, "AwaitingAuthor"]);
    for (const wait of [MINUTE, 40 * MINUTE]) {
      await world.advance(wait);
      expect([live(world).size, await reasonOf(world)]).toEqual([size, reason]);
    }
  });

  test("the pipeline's event is lost, and a person changes another field", async () => {
    const world = await running({ graph });
    world.azure.audit.logDelay = 20 * MINUTE;
    withoutEvent(world, { size: 2 }, PIPELINE);
    await world.advance(1.5 * MINUTE);
    change(world, { tier: "tin" });
    await world.advance(33 * MINUTE);
    expect(live(world)).toMatchObject({ size: 2, tier: "gold" });
    expect(await reasonOf(world)).toBe("Accepted");
  });

  test.each([
    ["at once", 0, {}],
    ["before a delayed correction", 20 * MINUTE, { after: "30m" }],
  ])("the pipeline's change hides behind a person's, and Azure's records show it %s", async (_, delay, more) => {
    const world = await running({ graph, correctDrift: { enabled: true, ...more } });
    Object.assign(world.azure.audit, { logDelay: delay, graphDelay: delay });
    withoutEvent(world, { size: 2 }, PIPELINE);
    change(world, { tier: "tin" });
    await world.advance(35 * MINUTE);
    expect(live(world)).toMatchObject({ size: 2, tier: graph ? "gold" : "tin" });
    expect((await world.statusOf(one.id)).message).toMatch(/properties.size(, properties.tier)? is left to a person/);
  });

  const tag = (world) =>
    world.azure.edit(one.id, (body) => Object.assign(body.tags, { note: "x" }), { caller: "alice@example.com" });

  test.each([
    ["another declared field", (world) => change(world, { tier: "tin" })],
    ["an undeclared field", (world) => change(world, { shape: "round" })],
    ["an undeclared tag", tag],
  ])("the pipeline's write has no event and is in no record yet, and a person changes %s", async (_, write) => {
    const world = await running({ graph });
    Object.assign(world.azure.audit, { logDelay: 20 * MINUTE, graphDelay: 5 * MINUTE });
    withoutEvent(world, { size: 2 }, PIPELINE);
    write(world);
    await world.advance(4 * MINUTE);
    expect([await reasonOf(world), world.writes()]).toEqual(["AwaitingAuthor", []]);
    await world.advance(31 * MINUTE);
    expect(live(world).size).toBe(2);
    if (graph) expect(live(world).tier).toBe("gold");
    const { message, differences } = await world.statusOf(one.id);
    expect(message).toMatch(/properties.size(, properties.tier)? is left to a person/);
    const size = describeDifference(differences.find(({ path }) => path === "properties.size"));
    expect(size).toMatch(new RegExp(`by (alice@example.com or )?${PIPELINE}$`));
  });

  test("a person's event is no author of what a resync had found before their write", async () => {
    const world = await running({ graph });
    withoutEvent(world, { size: 2 }, PIPELINE);
    while ((await reasonOf(world)) !== "AwaitingAuthor") await world.advance(5 * SECOND);
    tag(world);
    await world.advance(35 * MINUTE);
    expect([live(world).size, world.writes()]).toEqual([2, []]);
  });

  test("two changes in one write of a person's are undone once Azure's records confirm it", async () => {
    const world = await running({ graph });
    change(world, { size: 2, tier: "tin" });
    await world.advance(30 * SECOND);
    expect((await world.statusOf(one.id)).message).toContain("more than one thing has changed");
    await world.advance(graph ? 2 * MINUTE : 31 * MINUTE);
    expect(live(world)).toMatchObject({ size: 1, tier: "gold" });
  });

  test("a trusted write that has been accepted does not shield a person's", async () => {
    const world = await running({ graph });
    Object.assign(world.azure.audit, { logDelay: 0, graphDelay: 0 });
    change(world, { size: 2 }, PIPELINE);
    await world.advance(SECOND);
    change(world, { tier: "tin" });
    await world.advance(SECOND);
    expect(live(world)).toMatchObject({ size: 2, tier: "gold" });
  });

  test("a person's event is lost", async () => {
    const world = await running({ graph });
    withoutEvent(world, { size: 2 }, "alice@example.com");
    await world.advance(29 * MINUTE);
    expect(live(world).size).toBe(graph ? 1 : 2);
    await world.advance(4 * MINUTE);
    expect(live(world).size).toBe(1);
  });

  test("a person's change hides behind the pipeline's", async () => {
    const world = await running({ graph });
    withoutEvent(world, { tier: "tin" }, "alice@example.com");
    change(world, { size: 2 }, PIPELINE);
    await world.advance(29 * MINUTE);
    expect(await reasonOf(world)).toBe("Accepted");
    await world.advance(33 * MINUTE);
    const { state, message, differences } = await world.statusOf(one.id);
    expect([state, differences.length, world.writes()]).toEqual(["drifted", 2, []]);
    expect(message).toContain("withdrawn: the Activity Log shows a write by alice@example.com");
    expect(await howsOf(world)).toEqual(["open"]);
  });

  test("an event is forged in the pipeline's name", async () => {
    const world = await running({ graph });
    withoutEvent(world, { size: 2 }, "alice@example.com");
    const data = { operationName: `${one.type}/write`, claims: { appid: PIPELINE } };
    world.azure.onEvent({ eventType: "Microsoft.Resources.ResourceWriteSuccess", subject: one.id, data });
    await world.advance(MINUTE);
    expect(await reasonOf(world)).toBe("Accepted");
    await world.advance(31 * MINUTE);
    expect(await world.statusOf(one.id)).toMatchObject({
      state: "drifted",
      changedBy: [{ caller: "alice@example.com" }],
    });
    expect(await kindsOf(world)).toContain("acceptance-ended");
  });
});

test("without the Activity Log, nothing unexplained is undone and no acceptance stands", async () => {
  const world = await running({ graph: false, log: false });
  change(world, { size: 2 }, PIPELINE);
  await world.advance(MINUTE);
  withoutEvent(world, { tier: "tin" }, "alice@example.com");
  await world.advance(33 * MINUTE);
  const { reason, message, differences } = await world.statusOf(one.id);
  expect([reason, differences.length, world.writes()]).toEqual(["AwaitingAuthor", 2, []]);
  expect(message).toContain("the Activity Log cannot be read (AuthorizationFailed)");
});

test("systemData shows a trusted write that came after a person's, which changed nothing", async () => {
  const world = await running();
  await world.advance(SECOND);
  change(world, {});
  world.azure.events = { lose: 1 };
  const systemData = { lastModifiedBy: PIPELINE, lastModifiedAt: isoTime(world.clock.now()) };
  world.azure.edit(one.id, (body) => Object.assign(body, declared({ size: 2 }).body, { systemData }), {
    caller: PIPELINE,
  });
  await world.advance(10 * MINUTE);
  expect([live(world).size, world.writes()]).toEqual([2, []]);
});

test("a person's value over the pipeline's is left when only Resource Graph knows of either", async () => {
  const world = await running();
  await world.advance(SECOND);
  withoutEvent(world, { size: 2 }, PIPELINE);
  withoutEvent(world, { size: 3 }, "alice@example.com");
  await world.advance(10 * MINUTE);
  expect([live(world).size, world.writes()]).toEqual([3, []]);
});

test.each([
  ["adds a tag", (body) => Object.assign(body.tags, { note: "x" })],
  ["changes an undeclared field", (body) => Object.assign(body.properties, { shape: "round" })],
])("under mustonlyhave, a person who %s is undone at once", async (_, edit) => {
  const world = await settled([]);
  world.azure.seed(one.id, declared({ shape: "square" }).body);
  await world.sync(set([group(), one], { ...policy, adopt: true, complianceType: "mustonlyhave" }));
  world.start();
  await world.advance(MINUTE);
  world.azure.edit(one.id, edit, { caller: "alice@example.com" });
  await world.advance(2 * SECOND);
  expect(await howsOf(world)).toEqual(["corrected"]);
});

test("a pipeline listed by its object id is not undone when Resource Graph names its application id", async () => {
  const world = await settled([one], { ...policy, trustedWriters: [uuid(seededRandom(PIPELINE))] });
  world.start({ events: false });
  change(world, { size: 2 }, PIPELINE);
  await world.advance(10 * MINUTE);
  expect([await reasonOf(world), world.writes()]).toEqual(["Accepted", []]);
});

test("what both may have caused is left until a person asks for the correction", async () => {
  const world = await running();
  change(world, { size: 2 }, PIPELINE);
  change(world, { tier: "tin" });
  await world.advance(33 * MINUTE);
  expect([(await world.statusOf(one.id)).state, world.writes()]).toEqual(["drifted", []]);
  expect((await world.statusOf(one.id)).incident.response).toMatchObject({ correctable: true });
  await world.stop();
  await world.reconcile({ id: one.id }, { correct: true });
  expect(live(world)).toMatchObject({ size: 1, tier: "gold" });
});

test("a person's value over the pipeline's is not put back to the one from before the release", async () => {
  const world = await running();
  change(world, { size: 2 }, PIPELINE);
  await world.advance(MINUTE);
  change(world, { size: 3 });
  await world.advance(33 * MINUTE);
  expect([(await world.statusOf(one.id)).state, world.writes()]).toEqual(["drifted", []]);
});

test("a value that the pipeline once set is not accepted from a person", async () => {
  const world = await running();
  for (const [size, caller] of [
    [2, PIPELINE],
    [1, PIPELINE],
    [2, "alice@example.com"],
  ] as const) {
    change(world, { size }, caller);
    await world.advance(MINUTE);
  }
  expect(live(world).size).toBe(1);
});

test.each([
  [PIPELINE, false],
  ["alice@example.com", true],
])("a resource that %s deleted is made again: %s", async (caller, exists) => {
  const world = await running();
  world.azure.remove(one.id, { caller });
  await world.advance(40 * MINUTE);
  expect([world.azure.has(one.id), (await world.statusOf(one.id)).state]).toEqual([exists, "in-sync"]);
});

test("a changed declaration writes only the paths that changed", async () => {
  const world = await settled([one], policy);
  change(world, { size: 2 }, PIPELINE);
  await world.sync(set([group(), declared({ colour: "blue" })], policy));
  expect(live(world)).toMatchObject({ size: 2, colour: "blue" });
});

test("a first enforcement treats what differs as drift of unknown author", async () => {
  const world = await settled([]);
  world.azure.seed(one.id, declared({ size: 2 }).body);
  await world.sync(set([group(), one], { ...policy, adopt: true }));
  expect([live(world).size, await reasonOf(world)]).toEqual([2, "AwaitingAuthor"]);
  world.start();
  await world.advance(32 * MINUTE);
  expect(live(world).size).toBe(1);
});

test("the key needs format 2, and takes no display name", () => {
  expect(formatOfSet(parseSet(set([group()], { trustedWriters: [PIPELINE] })))).toBe(2);
  expect(() => parseSet(set([group()], { trustedWriters: ["my pipeline"] }))).toThrow("an application id");
});
