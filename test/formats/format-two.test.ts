/** Whatever release 0.1.0 would misread is stored as format 2, which it refuses. All else stays format 1. */
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { accept, undoAccept } from "../../src/operations/accept.ts";
import { applySets } from "../../src/operations/apply.ts";
import { deleteSet } from "../../src/operations/delete.ts";
import { pause, resume } from "../../src/operations/pause.ts";
import { rollback } from "../../src/operations/rollback.ts";
import { parseSet } from "../../src/spec/load.ts";
import { CORRECT, group, SUBSCRIPTION, set, sqlServer, widget } from "../support/estate.ts";
import { createWorld, settled } from "../support/world.ts";
import { rowsIn } from "./rows.ts";

const subscription = SUBSCRIPTION.split("/")[2];
const one = widget("one");
const target = { kind: "resource", id: one.id };
const selector = (more = {}) => ({
  type: "Contoso.Things/widgets",
  apiVersion: "2024-05-01",
  body: {},
  selector: more,
});
const setOf = (entry = {}, policy = {}, more = {}) => ({
  ...set([{ ...one, ...entry }, selector()], policy, "new"),
  subscription,
  ...more,
});

/** The formats of a set's documents, by table. */
async function formatsOf(world, name) {
  const formats = {};
  for (const { table, value } of await rowsIn(world.store)) {
    const isOwn =
      ["heads", "revisions", "declarations", "watches"].includes(table) && (value.set ?? value.name) === name;
    if (isOwn) formats[table] = [...new Set([...(formats[table] ?? []), value.format])];
  }
  return formats;
}

const all = (format) => ({ heads: [format], revisions: [format], declarations: [format], watches: [format] });
const only = { correctDrift: { enabled: true, only: ["tags"] } };
const trusted = { trustedWriters: ["pipeline@example.com"] };

test.each([
  ["ignore", setOf({}, {}, { ignore: ["tags.at"] })],
  ["overrides", setOf({}, {}, { overrides: [{ match: { name: "none" }, ignore: ["tags.at"] }] })],
  ["notify", setOf({}, {}, { notify: [{ url: "https://hooks.example/", format: "slack" }] })],
  ["additions", setOf({}, { additions: "access" })],
  ["additions: ignore", setOf({}, { additions: "ignore" })],
  ["only", setOf({}, only)],
  ["only, for one resource", setOf({ policy: only })],
  ["trustedWriters", setOf({}, trusted)],
  ["trustedWriters, for one resource", setOf({ policy: trusted })],
  ["subscriptions", { ...setOf(), resources: [one, selector({ subscriptions: [subscription] })] }],
  ["managementGroup", { ...setOf(), resources: [one, selector(), selector({ managementGroup: "corp" })] }],
  ["an unknown value", setOf({ body: { properties: { list: [{ a: { $unknown: "listKeys()" } }] } } })],
  ["source", setOf(), { source: { gaps: [], allowGaps: false } }],
])("a set with %s is format 2, and the set beside it stays format 1", async (_key, content, loaded = {}) => {
  const world = createWorld();
  await world.clock.run(applySets(world.desk, [{ ...parseSet(content), ...loaded }]));
  await world.sync({ ...set([group(), widget("two"), selector()]), subscription });
  expect([await formatsOf(world, "new"), await formatsOf(world, "hub")]).toEqual([all(2), all(1)]);
});

test("a set changes format with its revision, in both directions", async () => {
  const world = await settled([]);
  await world.sync(setOf());
  await world.sync(setOf({}, only));
  expect(await formatsOf(world, "new")).toEqual({ ...all(2), revisions: [1, 2] });
  await rollback(world.desk, "new");
  await world.sync();
  expect(await formatsOf(world, "new")).toEqual({ ...all(1), revisions: [1, 2] });
});

test("an acceptance makes its record format 2 for as long as it lasts, whatever is applied meanwhile", async () => {
  const world = await settled([one]);
  const formatOfRecord = async () =>
    (await rowsIn(world.store)).find(({ value }) => value.entries && value.id === one.id).value.format;
  world.azure.edit(one.id, (body) => (body.properties.size = 2));
  await world.sync();
  await accept(world.desk, target, { reason: "more room" });
  expect([await formatOfRecord(), (await formatsOf(world, "hub")).heads]).toEqual([2, [2]]);
  await world.sync(set([group(), one, widget("two")]));
  expect(await formatOfRecord()).toBe(2);
  await undoAccept(world.desk, target);
  await world.sync();
  expect(await world.dump()).not.toContain('"format":2');
});

test("the whole life of a set with only the keys of 0.1.0 stores nothing but format 1", async () => {
  const server = { ...sqlServer("sql", { administratorLoginPassword: "made-up-Pa55" }), exclusive: ["firewallRules"] };
  const world = await settled([one, server], { ...CORRECT, prune: true });
  const formats = new Set();
  const put = world.store.put.bind(world.store);
  world.store.put = (address, value, expected) => formats.add(value.format) && put(address, value, expected);
  await world.apply(setOf({ ...widget("two") }));
  world.start();
  await pause(world.desk, target, undefined, "load test");
  world.azure.edit(one.id, (body) => (body.properties.size = 2));
  world.azure.put(`${server.id}/firewallRules/all`, { properties: { startIpAddress: "0.0.0.0" } });
  await world.advance(MINUTE);
  await resume(world.desk, target);
  await deleteSet(world.desk, "new", { prune: true });
  await world.advance(20 * MINUTE);
  await world.stop();
  expect(world.writes()).toEqual(expect.arrayContaining(["PUT widgets/one", "DELETE firewallRules/all"]));
  expect([...formats]).toEqual([1]);
});
