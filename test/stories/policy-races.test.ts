/** As `races.test.ts`, for policies and incidents: each of these was first met in the fault simulation. */
import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import { change, declared, howsOf, live, one, stepsOf } from "../incidents/support.ts";
import { CORRECT, group, rule, securityGroup, set } from "../support/estate.ts";
import { settled } from "../support/world.ts";

const PIPELINE = "22222222-2222-4222-8222-222222222222";
const TRUSTING = { ...CORRECT, trustedWriters: [PIPELINE] };

test("under mustonlyhave, the id that Azure gives a declared rule is not drift", async () => {
  const nsg = securityGroup("nsg", [rule("web", 100)]);
  const world = await settled([nsg], { complianceType: "mustonlyhave" });
  await world.reconcile({ id: nsg.id });
  expect(await world.statusOf(nsg.id)).toMatchObject({ state: "in-sync", differences: [] });
});

test("force keeps an undeclared field that a trusted writer may have set", async () => {
  const world = await settled([one], { ...TRUSTING, correctDrift: { enabled: true, force: true } });
  world.start();
  change(world, { release: "v2" }, PIPELINE);
  await world.advance(MINUTE);
  change(world, { size: 2 });
  await world.advance(40 * MINUTE);
  expect(live(world)).toMatchObject({ size: 1, release: "v2" });
});

test.each(["0s", "5m"])(
  "a repair that leaves its resource failed stalls, and is tried again (after: %s)",
  async (after) => {
    const nsg = securityGroup();
    const world = await settled([nsg], { correctDrift: { enabled: true, after } });
    world.start();
    const mend = world.azure.fail({ method: "PUT", operation: true });
    world.azure.remove(nsg.id);
    await world.advance(2 * HOUR);
    expect(live(world, nsg.id).provisioningState).toBe("Failed");
    expect([await howsOf(world), stepsOf(world)]).toEqual([["open"], ["opened", "stalled"]]);
    mend();
    await world.advance(2 * HOUR);
    expect(await howsOf(world)).toEqual(["corrected"]);
  },
);

test("a read by a clock that ran fast does not rule out the trusted write that follows it", async () => {
  const world = await settled([one], TRUSTING);
  const { engine, clock } = world;
  engine.context.clock = { now: () => clock.now() + 3 * HOUR, after: (delay, then) => clock.after(delay, then) };
  await clock.run(engine.handle({ key: { kind: "resource", id: one.id.toLowerCase() }, cause: "look", at: 0 }));
  world.restart();
  change(world, { size: 2 }, PIPELINE);
  await world.advance(MINUTE);
  world.start();
  await world.advance(4 * HOUR);
  expect([live(world).size, (await world.statusOf(one.id)).reason]).toEqual([2, "Accepted"]);
});

test("a person's change that a lagging read hid is not accepted for good with the pipeline's next", async () => {
  const world = await settled([one], TRUSTING);
  world.start();
  await world.advance(MINUTE);
  const catchUp = world.azure.staleReads(8 * SECOND);
  change(world, { size: 2 });
  await world.advance(20 * SECOND);
  catchUp();
  change(world, { tier: "tin" }, PIPELINE);
  await world.advance(35 * MINUTE);
  const differences = [{ path: "properties.size" }];
  expect(await world.statusOf(one.id)).toMatchObject({ state: "drifted", differences });
  expect(live(world).tier).toBe("tin");
});

test("the pipeline's change is not undone when a lagging read hid it, and its event came before that read", async () => {
  const world = await settled([one], TRUSTING);
  world.start();
  await world.advance(MINUTE);
  const catchUp = world.azure.staleReads(20 * SECOND);
  world.azure.events = { delay: 15 * SECOND };
  change(world, { size: 2 }, PIPELINE);
  await world.advance(MINUTE);
  catchUp();
  await world.advance(50 * MINUTE);
  expect(live(world).size).toBe(2);
});

test("the pipeline's change is not blamed on a person's event when a lagging read hid it", async () => {
  const world = await settled([one], TRUSTING);
  world.start();
  await world.advance(MINUTE);
  world.azure.staleReads(20 * SECOND);
  change(world, { tier: "tin" }, PIPELINE);
  await world.advance(3 * MINUTE);
  change(world, { size: 2 });
  await world.advance(HOUR);
  expect(live(world).tier).toBe("tin");
});

test("the pipeline's change is not blamed on the event of a person's change that an earlier read has shown", async () => {
  const world = await settled([one], TRUSTING);
  world.start();
  await world.advance(MINUTE - (world.clock.now() % SECOND) + 100);
  const undo = world.azure.intercept(async (call, proceed) => {
    if (call.method === "GET" || call.method === "POST") return proceed();
    undo();
    world.azure.events = { lose: 1 };
    change(world, { tier: "tin" }, PIPELINE);
    return { status: 500, headers: {}, body: "" };
  });
  change(world, { size: 2 });
  await world.advance(HOUR);
  expect(live(world).tier).toBe("tin");
});

/** Azure stamps the latest writes later than this worker stamps the read that shows them. */
async function readBySlowClock(world) {
  const { engine, clock } = world;
  engine.context.clock = { now: () => clock.now() - 30 * SECOND, after: (delay, then) => clock.after(delay, then) };
  await clock.run(engine.handle({ key: { kind: "resource", id: one.id.toLowerCase() }, cause: "look", at: 0 }));
  world.restart();
  world.start();
}

test("a person's change is not accepted for good when a slow clock puts it after the read that showed it", async () => {
  const world = await settled([one], TRUSTING);
  Object.assign(world.azure.audit, { logDelay: 0, graphDelay: 25 * MINUTE });
  await world.advance(5 * MINUTE);
  change(world, { tier: "tin" }, PIPELINE);
  await world.advance(MINUTE);
  change(world, { size: 2 });
  await readBySlowClock(world);
  await world.advance(HOUR);
  const differences = [{ path: "properties.size" }];
  expect(await world.statusOf(one.id)).toMatchObject({ state: "drifted", differences });
});

test("the pipeline's change is not undone when a slow clock puts it after the read that showed it", async () => {
  const world = await settled([one], { ...TRUSTING, correctDrift: { enabled: true, after: "30m" } });
  await world.advance(5 * MINUTE);
  const events = [];
  world.azure.onEvent = (event) => events.push(event);
  change(world, { size: 2 });
  await world.advance(SECOND);
  change(world, { size: 3 }, PIPELINE);
  await world.clock.run(world.engine.onEvents(events.slice(0, 1)));
  await readBySlowClock(world);
  await world.advance(2 * HOUR);
  expect(live(world).size).toBe(3);
});

test("under `only`, the second write of a changed declaration undoes no drift while correctDrift is off", async () => {
  const policy = { correctDrift: { enabled: false, only: ["properties.size"] } };
  const world = await settled([one], policy);
  change(world, { size: 2 });
  world.azure.ignoreField("Contoso.Things/widgets", "properties.tier");
  await world.sync(set([group(), declared({ tier: "tin" })], policy));
  expect([world.azure.writes.length > 1, live(world).size]).toEqual([true, 2]);
});
