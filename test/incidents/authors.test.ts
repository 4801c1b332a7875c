import { expect, test } from "vitest";
import { retryingCloud } from "../../src/arm/retrying.ts";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { historyLines } from "../../src/cli/render/history.ts";
import { reportMarkdown } from "../../src/cli/render/markdown.ts";
import { resourceLines } from "../../src/cli/render/report.ts";
import { authorIn, isTrusted } from "../../src/observe/authors/claims.ts";
import { readAudit } from "../../src/operations/audit.ts";
import { withAuthorsLookedUp } from "../../src/operations/authors.ts";
import { diffSets } from "../../src/operations/plan.ts";
import { isAuditCall } from "../../src/simulator/audit.ts";
import { parseSet } from "../../src/spec/load.ts";
import { group, set, widget } from "../support/estate.ts";
import { settled } from "../support/world.ts";
import { change, declared, incidentsOf, one } from "./support.ts";

const authorsOf = ({ differences }) =>
  Object.fromEntries(differences.map(({ path, changedBy }) => [path.slice(11), changedBy?.map((it) => it.caller)]));

test("each difference keeps its own author, as others come and go", async () => {
  const world = await settled([one], { resync: "1m" });
  world.start();
  for (const [caller, values] of [
    ["alice", { size: 2 }],
    ["bob", { tier: "tin" }],
    ["carol", { colour: "blue" }],
    ["frank", { size: 1, colour: "red" }],
  ] as const) {
    change(world, values, `${caller}@example.com`);
    await world.advance(5 * SECOND);
  }
  expect((await world.statusOf(one.id)).changedBy).toMatchObject([{ caller: "bob@example.com" }]);
  const audit = async () => (await readAudit(world.state, {}, world.clock.now())).incidents;
  const by = (...names) => names.map((name) => ({ caller: `${name}@example.com` }));
  expect(await audit()).toMatchObject([
    {
      differences: [{ path: "properties.tier" }],
      changedBy: by("bob"),
      earlier: {
        differences: [{ changedBy: by("alice") }, { changedBy: by("carol") }],
        changedBy: by("alice", "carol"),
      },
    },
  ]);

  world.azure.events = { lose: 1 };
  world.azure.audit.graphDelay = 3 * MINUTE;
  change(world, { size: 3 }, "grace@example.com");
  await world.advance(2 * MINUTE);
  expect(authorsOf(await world.statusOf(one.id))).toEqual({ tier: ["bob@example.com"], size: undefined });
  await world.advance(6 * MINUTE);
  expect(authorsOf(await world.statusOf(one.id))).toEqual({ tier: ["bob@example.com"], size: ["grace@example.com"] });

  world.azure.events = { lose: 0 };
  change(world, { size: 1, tier: "gold" }, "frank@example.com");
  await world.advance(5 * SECOND);
  const [closed] = await audit();
  expect(closed).toMatchObject({
    how: "reverted",
    earlier: undefined,
    changedBy: by("alice", "bob", "carol", "grace"),
  });
  expect(closed.differences).toHaveLength(3);
});

test("the author of drift that was repaired at once reaches its closed incident and history", async () => {
  const world = await settled([one], { correctDrift: { enabled: true } });
  change(world, { size: 2 });
  await world.sync();
  world.start();
  await world.advance(3 * MINUTE);
  const changedBy = [{ caller: "alice@example.com", source: "resource-graph" }];
  expect(await incidentsOf(world)).toMatchObject([{ how: "corrected", changedBy, differences: [{ changedBy }] }]);
  expect((await world.history()).filter((it) => it.changedBy?.length)).toMatchObject([{ kind: "drift", changedBy }]);
});

test.each([
  ["nothing", "resource-graph", 1],
  ["ResourceGraph", "activity-log", 2],
  ["ResourceGraph|eventtypes", undefined, 2],
])("when %s refuses, diff takes its authors from %s, in %i calls", async (refusing, source, calls) => {
  const widgets = Array.from({ length: 20 }, (_, index) => widget(`w${index}`, { size: 1 }));
  const world = await settled(widgets);
  for (const { id } of widgets) world.azure.edit(id, (body) => void Object.assign(body.properties, { size: 2 }));
  const refusal = { status: 403, headers: {}, body: '{"error":{"code":"AuthorizationFailed","message":"No."}}' };
  world.azure.intercept(async ({ path }, proceed) => (new RegExp(refusing).test(path) ? refusal : proceed()));
  await world.advance(10 * MINUTE);

  const context = { ...world.engine.context, cloud: retryingCloud(world.engine.context.cloud, world.clock) };
  const { resources } = await world.clock.run(diffSets(context, [parseSet(set([group(), ...widgets]))]));
  const named = await world.clock.run(withAuthorsLookedUp(context, resources));
  const sources = named.flatMap(({ differences }) => differences.map((it) => it.changedBy?.[0].source));
  expect(sources).toEqual(widgets.map(() => source));
  expect(world.azure.calls.filter(isAuditCall)).toHaveLength(calls);
});

async function authorInDiff(world) {
  const context = { ...world.engine.context, cloud: retryingCloud(world.engine.context.cloud, world.clock) };
  const { resources } = await world.clock.run(diffSets(context, [parseSet(set([group(), one]))]));
  const named = await world.clock.run(withAuthorsLookedUp(context, resources));
  return named
    .flatMap(({ differences }) => differences)[0]
    .changedBy?.map(({ caller, source }) => `${caller} ${source}`);
}

test("diff does not put a change that Resource Graph is yet to show on whoever made the resource", async () => {
  const world = await settled([]);
  world.azure.put(one.id, one.body, { caller: "bob@example.com" });
  await world.advance(10 * MINUTE);
  change(world, { size: 2 });
  expect(await authorInDiff(world)).toEqual(["bob@example.com activity-log"]);
  await world.advance(2 * MINUTE);
  expect(await authorInDiff(world)).toEqual(["alice@example.com resource-graph"]);
});

test("a change from before the resource was made again is not the cause of a difference", async () => {
  const world = await settled([]);
  world.azure.seed(one.id, one.body);
  change(world, { size: 2 });
  await world.advance(SECOND);
  world.azure.remove(one.id, { caller: "bob@example.com" });
  await world.advance(SECOND);
  world.azure.put(one.id, declared({ size: 2 }).body, { caller: "bob@example.com" });
  await world.advance(SECOND);
  change(world, { undeclared: true }, "bob@example.com");
  await world.advance(10 * MINUTE);
  expect(await authorInDiff(world)).toEqual(["bob@example.com activity-log"]);
});

test("a writer whom Resource Graph clears leaves the closed incident", async () => {
  const world = await settled([one], { correctDrift: { enabled: true } });
  world.start();
  change(world, { undeclared: true });
  change(world, { size: 2 }, "bob@example.com");
  await world.advance(3 * MINUTE);
  const changedBy = [{ caller: "bob@example.com", source: "resource-graph" }];
  expect(await incidentsOf(world)).toMatchObject([{ how: "corrected", changedBy, differences: [{ changedBy }] }]);
});

test.each([one.id, group().id])("a hold names who placed the tag on %s", async (holder) => {
  const world = await settled([one], { correctDrift: { enabled: true } });
  world.start();
  const tags = { "armature-part-of": "hub", "armature-hold-until": "2099-01-01" };
  world.azure.setTags(holder, tags, { caller: "dave@example.com" });
  await world.advance(SECOND);
  change(world, { size: 2 });
  await world.advance(7 * MINUTE);
  expect((await world.statusOf(one.id)).message).toContain("placed by dave@example.com");
  expect((await readAudit(world.state, {}, world.clock.now())).holds.tags).toMatchObject([{ by: "dave@example.com" }]);
});

test("lookups end after half an hour, and a resync then makes none", async () => {
  const world = await settled([one], { correctDrift: { enabled: true } });
  world.azure.audit.graphDelay = 60 * MINUTE;
  world.azure.setTags(group().id, { "armature-part-of": "hub", "armature-hold-until": "2099-01-01" });
  change(world, { size: 2 });
  const lookups = [];
  for (const minutes of [0, 1, 70, 20]) {
    await world.clock.advance(minutes * MINUTE);
    const before = world.azure.calls.filter(isAuditCall).length;
    await world.sync();
    lookups.push(world.azure.calls.filter(isAuditCall).length - before);
  }
  expect([lookups.some(Boolean), lookups.at(-1)]).toEqual([true, 0]);
});

test("status lists the acceptances of a resource that has other drift", async () => {
  const world = await settled([one]);
  change(world, { size: 2 });
  await world.sync();
  const acceptances = [{ path: "properties.tier", by: "ops", at: "", reason: "the sale" }];
  expect(resourceLines({ ...(await world.statusOf(one.id)), acceptances })).toContain(
    "    properties.tier: accepted by ops (the sale)",
  );
});

test("a managed identity is named by its name, and trusted only by its ids", () => {
  const xms_mirid =
    "/subscriptions/s/resourcegroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/deploy";
  const author = authorIn({ appid: "app", oid: "object", xms_mirid });
  expect(author.caller).toBe("deploy");
  expect(["APP", "object", "deploy"].map((it) => isTrusted(author, [it]))).toEqual([true, true, false]);
});

test("a person is not trusted for the application that they used", () => {
  expect(isTrusted(authorIn({ upn: "alice@example.com", appid: "app" }), ["app"])).toBe(false);
});

test("text names each author once, and each of several under their differences", async () => {
  const world = await settled([one]);
  world.start();
  const text = async () => JSON.stringify(resourceLines(await world.statusOf(one.id)));
  change(world, { size: 2, colour: "blue" });
  await world.advance(5 * SECOND);
  expect((await text()).match(/alice/g)).toHaveLength(1);
  change(world, { tier: "tin" }, "bob@example.com");
  await world.advance(5 * SECOND);
  const status = await world.statusOf(one.id);
  const entry = { ...status, at: 0, kind: "drift", count: 1 };
  const markdown = reportMarkdown({ resources: [status], pools: [], sets: [] });
  for (const lines of [resourceLines(status), historyLines(entry), markdown]) {
    const words = JSON.stringify(lines).match(/size|colour|tier|alice|bob/g);
    expect(words.join(" ")).toMatch(/^(size colour|colour size) alice tier bob$/);
  }
});

test("text says which difference has no known author, and keeps an author who has no difference", () => {
  const by = (caller) => ({ caller, at: "2030-01-01T00:00:00Z", operation: "write" });
  const difference = (path, changedBy) => ({ path, kind: "changed", desired: 1, actual: 2, changedBy });
  const differences = [difference("size", [by("alice")]), difference("tier", undefined)];
  const entry = { at: 0, set: "s", kind: "drift", message: "drift", count: 1, changedBy: [by("alice"), by("bob")] };
  const linesOf = (view) =>
    historyLines(view)
      .slice(1)
      .map((line) => line.text ?? line);
  expect(linesOf({ ...entry, differences })).toEqual([
    "    size: observed 2, desired 1",
    "        changed by alice at 2030-01-01T00:00:00Z (write)",
    "    tier: observed 2, desired 1",
    "        author unknown",
    "    changed by bob at 2030-01-01T00:00:00Z (write)",
  ]);
  // Release 0.1.0 stored authors for the resource as a whole.
  expect(linesOf({ ...entry, differences: differences.slice(1) }).join()).not.toContain("unknown");
});
