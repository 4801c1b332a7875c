import { describe, expect, test } from "vitest";
import { DAY, MINUTE } from "../../src/base/clock.ts";
import { deleteSet } from "../../src/operations/delete.ts";
import { pause } from "../../src/operations/pause.ts";
import { diffSets } from "../../src/operations/plan.ts";
import { parseSet } from "../../src/spec/load.ts";
import { expireIncidents, readIncidents, readOpenIncidents } from "../../src/state/incident-log.ts";
import { recordKey } from "../../src/state/keys.ts";
import { StoreError } from "../../src/store/errors.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import { poolSet, running } from "../pools/fixture.ts";
import { CORRECT, group, SUBSCRIPTION, set, storage, widget } from "../support/estate.ts";
import { settled } from "../support/world.ts";
import { change, declared, howsOf, incidentsOf, kindsOf, one, stepsOf } from "./support.ts";

async function drifted(policy?: object, options?: object) {
  const world = await settled([one], policy, options);
  change(world, { size: 2 });
  await world.sync();
  return world;
}

describe("a resource's incident", () => {
  test("is not opened by our own create or update, nor by diff", async () => {
    const world = await settled([one]);
    await world.sync(set([group(), declared({ size: 5 })]));
    change(world, { size: 2 });
    await world.clock.run(diffSets(world.engine.context, [parseSet(set([group(), one]))]));
    expect(await incidentsOf(world)).toEqual([]);
  });

  test("opens and closes even if one reconcile finds and corrects the drift", async () => {
    const world = await settled([one], CORRECT);
    world.start();
    change(world, { size: 2 });
    await world.advance(MINUTE);
    expect(stepsOf(world)).toEqual(["opened", "closed"]);
    expect(await incidentsOf(world)).toMatchObject([
      {
        id: one.id,
        how: "corrected",
        differences: [{ path: "properties.size", actual: 2 }],
        changedBy: [{ caller: "alice@example.com" }],
      },
    ]);
  });

  test.each([
    ["reverted", (world) => change(world, { size: 1 })],
    ["redeclared", (world) => world.apply(set([group(), declared({ size: 2 })]))],
    ["redeclared", (world) => world.apply(set([group(), declared({ size: 3 })]))],
    ["redeclared", (world) => world.apply(set([group(), { ...one, ignore: ["properties.size"] }]))],
    ["redeclared", (world) => world.apply(set([group()]))],
    ["redeclared", (world) => world.clock.run(deleteSet(world.desk, "hub", { prune: false }))],
    ["corrected", (world) => world.apply(set([group(), one], CORRECT))],
  ])("closes as %s (case %#)", async (how, act) => {
    const world = await drifted();
    expect(await readOpenIncidents(world.state, "hub")).toMatchObject([
      { state: "drifted", response: { kind: "reporting", why: "correctDrift is off" } },
    ]);
    await act(world);
    await world.sync();
    expect(await howsOf(world)).toEqual([how]);
    expect(await readOpenIncidents(world.state)).toEqual([]);
    expect((await kindsOf(world)).filter((kind) => kind === how)).toEqual([how]);
  });

  test("is told again for another path, and for another value only where that governs access", async () => {
    const logs = storage();
    const world = await settled([one, logs]);
    const tls = (version) => world.azure.edit(logs.id, (body) => (body.properties.minimumTlsVersion = version));
    const counts = [];
    for (const act of [
      () => change(world, { size: 2 }),
      () => change(world, { size: 3 }),
      () => change(world, { tier: "tin" }),
      () => tls("TLS1_1"),
      () => tls("TLS1_0"),
    ]) {
      act();
      await world.sync();
      counts.push(stepsOf(world).length);
    }
    expect(counts).toEqual([1, 1, 2, 3, 4]);
    expect(await howsOf(world)).toEqual(["open", "open"]);
  });

  test("is neither opened nor closed by a failed read", async () => {
    const other = widget("other");
    const world = await settled([one, other]);
    change(world, { size: 2 });
    await world.sync();
    change(world, { size: 1 });
    world.azure.fail({ path: /widgets/i, status: 403 });
    await world.sync();
    expect(await world.statusOf(other.id)).toMatchObject({ state: "unknown" });
    expect(await howsOf(world)).toEqual(["open"]);
  });

  test("stalls once, however often the repair is tried", async () => {
    const world = await settled([one], CORRECT);
    for (const method of ["PUT", "PATCH"]) {
      world.azure.fail({ method, path: one.id, status: 403, code: "AuthorizationFailed" });
    }
    change(world, { size: 2 });
    await world.sync();
    await world.reconcile({ id: one.id });
    expect(world.logs.filter(({ event }) => event === "write.failed").length).toBeGreaterThan(1);
    expect(stepsOf(world)).toEqual(["opened", "stalled"]);
  });

  test("is not stored again for each failed read that stalls it", async () => {
    const world = await settled([one], CORRECT);
    let requests = 0;
    world.azure.intercept(async ({ path }, proceed) => {
      if (path.toLowerCase() !== group().id.toLowerCase()) return proceed();
      const headers = { "x-ms-request-id": `request-${++requests}` };
      return { status: 403, headers, body: '{"error":{"code":"AuthorizationFailed","message":"No."}}' };
    });
    change(world, { size: 2 });
    await world.advance(10 * MINUTE);
    await world.reconcile({ id: one.id });
    const [before] = await incidentsOf(world);
    await world.advance(10 * MINUTE);
    await world.reconcile({ id: one.id });
    expect(before.response).toMatchObject({ kind: "stalled", why: expect.stringContaining("(request request-") });
    expect((await world.statusOf(one.id)).message).not.toBe(before.status.message);
    expect(await incidentsOf(world)).toEqual([before]);
  });

  test("says why a held repair waits, with the pause's reason", async () => {
    const world = await settled([one], CORRECT);
    await pause(world.desk, { kind: "set", set: "hub" }, undefined, "failover drill");
    change(world, { size: 2 });
    const report = await world.sync();
    const why = "paused by tester until armature resume: failover drill";
    expect(await incidentsOf(world)).toMatchObject([{ response: { kind: "held", why: expect.stringContaining(why) } }]);
    expect(report.pauses).toMatchObject([{ reason: "failover drill" }]);
    expect(await world.history()).toContainEqual(
      expect.objectContaining({ message: "paused the set: failover drill" }),
    );
  });

  test("of a deleted resource closes when that is made again", async () => {
    const world = await settled([one], { ...CORRECT, onDeleted: "recreate" });
    world.azure.remove(one.id);
    await world.sync();
    expect(await incidentsOf(world)).toMatchObject([{ state: "missing", how: "corrected" }]);
  });

  test.each([
    ["reverted", {}],
    ["corrected", { prune: true }],
  ])("of an unwanted match closes as %s", async (how, policy) => {
    const world = await settled([]);
    world.azure.put(one.id, one.body);
    const selector = {
      type: "Contoso.Things/widgets",
      apiVersion: one.apiVersion,
      subscription: SUBSCRIPTION.split("/")[2],
      selector: {},
    };
    await world.sync(set([selector], { complianceType: "mustnothave", ...policy }, "rules"), { allowPrune: true });
    if (how === "reverted") world.azure.remove(one.id);
    await world.sync();
    expect(await incidentsOf(world)).toMatchObject([{ set: "rules", state: "unwanted", how }]);
  });

  test("is opened once for drift that 0.1.0 left standing, and then costs a resync no write", async () => {
    const world = await drifted();
    const [original] = await incidentsOf(world);
    await world.state.records.update(recordKey(one.id), (record) => ({
      ...record,
      entries: { hub: { ...record.entries.hub, incident: undefined } },
    }));
    world.logs.length = 0;
    await world.sync();
    const stored = await world.dump(["records"]);
    await world.sync();
    expect(stepsOf(world)).toEqual(["opened"]);
    expect(await incidentsOf(world)).toMatchObject([{ openedAt: original.openedAt }]);
    expect(world.logs.findLast((it) => it.event === "resync.done" && /widgets/.test(it.partition)).woken).toBe(0);
    expect(await world.dump(["records"])).toBe(stored);
  });

  test("is neither lost nor doubled, whichever write to the store fails", async () => {
    for (let failing = 1, reached = true; reached; failing++) {
      const base = createMemoryStore();
      let left = Infinity;
      const counted =
        (method) =>
        (address, ...rest) => {
          const counts = ["records", "controls", "history"].includes(address.table);
          if (counts && --left === 0) throw new StoreError("the store is down");
          return base[method](address, ...rest);
        };
      const store = { ...base, put: counted("put"), delete: counted("delete") };
      const world = await settled([one], CORRECT, { store });
      world.start({ events: false });
      await world.advance(1000);
      change(world, { size: 2 });
      left = failing;
      await world.clock.run(world.engine.request({ id: one.id }, { correct: false }));
      await world.clock.advance(MINUTE);
      reached = left <= 0;
      left = Infinity;
      await world.stop();
      expect(await howsOf(world), `write ${failing}`).toEqual(["corrected"]);
      expect(await readOpenIncidents(world.state)).toEqual([]);
    }
  });

  test("is read by span, and expires only once closed", async () => {
    const world = await drifted();
    change(world, { size: 1 });
    await world.sync();
    await world.advance(40 * DAY);
    change(world, { size: 2 });
    await world.sync();
    const now = world.clock.now();
    const within = async (span) => (await readIncidents(world.state, span, now)).map(({ how }) => how ?? "open");
    expect(await within({ since: now - DAY })).toEqual(["open"]);
    expect(await within({ since: now - 41 * DAY, until: now - DAY })).toEqual(["reverted"]);
    expect(await within({ set: "other" })).toEqual([]);
    await expireIncidents(world.state, now + DAY);
    expect(await within({})).toEqual(["open"]);
  });
});

describe("a pool's incident", () => {
  test.each([
    ["corrected", () => {}],
    ["reverted", ({ azure, first }) => azure.machines.start(first)],
    [
      "redeclared",
      ({ world }) => world.apply({ ...poolSet(), pools: [] }).then(() => world.engine.onSetChanged("hub")),
    ],
  ])("opens when a member fails, and closes as %s", async (how, act) => {
    const pool = await running({ replicas: 1, healthCheck: { unhealthyNodeTimeout: "3m", maxUnhealthy: 1 } });
    const { world, azure, first } = pool;
    expect(await incidentsOf(world)).toEqual([]);
    azure.machines.stop(first, { caller: "erin@example.com" });
    await world.advance(2 * MINUTE);
    expect((await incidentsOf(world))[0].changedBy).toMatchObject([{ caller: "erin@example.com" }]);
    expect(await incidentsOf(world)).toMatchObject([{ id: "hub/workers", response: { kind: "correcting" } }]);
    await act(pool);
    await world.advance(8 * MINUTE);
    expect(await howsOf(world)).toEqual([how]);
    expect(stepsOf(world)).toEqual(["opened", "closed"]);
  });
});
