/** What a released version stored must open whole in every later one. Mend the code, never a released fixture. */
import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { createAzureStore } from "../../src/store/azure.ts";
import { createDirectoryStore } from "../../src/store/directory.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import { TABLES } from "../../src/store/store.ts";
import { startAzurite } from "../support/azurite.ts";
import { createWorkspace, tempFolder } from "../support/cli.ts";
import { CORRECT, securityGroup, storage, widget } from "../support/estate.ts";
import { createWorld } from "../support/world.ts";
import { checksumOf, FIXTURES, RELEASED, readFixture, restoreDirectory } from "./fixture.ts";
import { filled, rowsIn, shownBy } from "./rows.ts";
import { restoreStorage } from "./storage-dump.ts";

test.each(Object.entries(RELEASED))("the fixture of %s is as it was released", (version, checksum) => {
  expect(checksumOf(version)).toBe(checksum);
});

describe("state written by 0.1.0", () => {
  const read = (name) => readFixture("0.1.0", name);

  async function inStorage() {
    const azurite = await startAzurite();
    onTestFinished(() => azurite.stop());
    await restoreStorage(azurite.connectionString, read("storage.json"));
    return azurite.connectionString;
  }

  test.each([
    ["a directory", async ({ state }) => restoreDirectory("0.1.0", state)],
    ["Azure Storage", inStorage],
  ])("opens whole from %s, and repairs a drift once correctDrift is on", async (_name, restore) => {
    const workspace = await createWorkspace();
    const { azure, write } = workspace;
    for (const [id, body] of Object.entries(read("azure.json"))) azure.seed(id, body);
    const state = await restore(workspace);
    const json = (...argv) => workspace.json(...argv, "--state", state);

    expect(await json("status")).toMatchObject({ code: 1, ...read("status.json") });
    const { history } = await json("history");
    expect(history).toHaveLength(read("history.json").length);
    expect(history).toEqual(
      expect.arrayContaining(read("history.json").map((entry) => expect.objectContaining(entry))),
    );

    const { resources } = await json("sync", write("hub.json", { ...read("hub.json"), policy: CORRECT }));
    expect(azure.get(storage().id).properties.minimumTlsVersion).toBe("TLS1_2");
    // Ownership, the pause, the learned pair, the password's digest and the pool's member have all been kept.
    expect(azure.writes.map(({ method, path }) => [method, path])).toEqual([["PATCH", storage().id]]);
    const stateOf = ({ id }) => resources.find((resource) => resource.id === id).state;
    expect([storage(), widget("paused"), widget("dropped")].map(stateOf)).toEqual(["in-sync", "held", "unwanted"]);
  });

  test("is written to by no upgrade, and applying its set again keeps the revision and format 1", async () => {
    const rows = await rowsIn(createDirectoryStore(restoreDirectory("0.1.0", tempFolder())));
    const world = createWorld({ start: Date.UTC(2026, 0, 2), store: await filled(createMemoryStore(), rows) });
    for (const [id, body] of Object.entries(read("azure.json"))) world.azure.seed(id, body);
    await world.sync();
    expect(await world.apply(read("hub.json"))).toEqual([{ set: "hub", revision: 2, changed: false }]);
    await world.sync();
    expect(world.writes()).toEqual([]);
    expect(await world.dump()).not.toContain('"format":2');
  });
});

describe.each(readdirSync(FIXTURES).filter((version) => version !== "0.1.0"))("state written by %s", (version) => {
  const read = (name) => readFixture(version, name);
  const { at, ...shown } = read("shown.json");
  const inDirectory = () => createDirectoryStore(restoreDirectory(version, tempFolder()));
  let azurite;
  beforeAll(async () => {
    azurite = await startAzurite();
    await restoreStorage(azurite.connectionString, read("storage.json"));
  });
  afterAll(() => azurite.stop());

  test("has a document in every table, and each field that 0.1.0 lacks", async () => {
    const rows = await rowsIn(inDirectory());
    expect(new Set(rows.map(({ table }) => table))).toEqual(new Set(TABLES));
    const fields = {
      heads: "edition lineage events wakeUps",
      revisions: "source gaps gapTargets $unknown only trustedWriters additions ignore overrides notify subscriptions",
      sets: "source destinations",
      declarations: "lookedUp edition",
      watches: "scope foundIn",
      records: "acceptances firstSeen incident attributions sideEffects write snapshot call operation",
      history: "call sideEffects",
      controls: "reason how closedAt",
      outbox: "step failure",
    };
    const lacking = Object.entries(fields).flatMap(([table, names]) => {
      const text = JSON.stringify(rows.filter((row) => row.table === table));
      return names.split(" ").flatMap((name) => (text.includes(`"${name}":`) ? [] : `${table}.${name}`));
    });
    expect(lacking).toEqual([]);
    const heads = rows.filter(({ table }) => table === "heads").map(({ key, value }) => [key, value.format]);
    expect(Object.fromEntries(heads)).toMatchObject({ hub: 1, busy: 1, app: 2, lenient: 2, narrow: 2, pipeline: 2 });
  });

  test.each([
    ["a directory", inDirectory],
    ["Azure Storage", () => createAzureStore(azurite)],
  ])("shows the same status, history and report from %s, and finds each document by its key", async (_name, open) => {
    const store = open();
    expect(await shownBy(store, at)).toMatchObject(shown);
    const rows = await rowsIn(store);
    expect(rows).toEqual(await rowsIn(inDirectory()));
    expect(rows).toHaveLength(Object.keys(read("directory.json")).length);
    const found = await Promise.all(rows.map(async (row) => (await store.get(row))?.value));
    expect(found).toEqual(rows.map(({ value }) => value));
  });

  test("lets an engine carry on: it writes nothing, ends the writes in flight and sends what waited", async () => {
    // The virtual clock cannot wait for files, so the engine runs on a copy in memory.
    const rows = await rowsIn(inDirectory());
    const posts = [];
    const world = createWorld({
      start: at,
      store: await filled(createMemoryStore(), rows),
      async post({ url, body }) {
        posts.push({ url, ...JSON.parse(body) });
        return { kind: "reply", status: 200 };
      },
    });
    for (const [id, body] of Object.entries(read("azure.json"))) world.azure.seed(id, body);
    world.start();
    await world.advance(HOUR);
    await world.stop();

    expect(world.writes()).toEqual([]);
    const steps = rows.flatMap(({ table, value }) => (table === "outbox" && value.step ? value.step.id : []));
    const hooked = posts.filter(({ url }) => url.endsWith("/hook")).map(({ id }) => id);
    expect([new Set(hooked), hooked.length]).toEqual([new Set(steps), new Set(steps).size]);
    expect(posts.filter(({ url }) => url.endsWith("/chat"))).toHaveLength(1);

    const { status, report } = await shownBy(world.store, world.clock.now());
    const inFlight = [widget("unanswered").id, securityGroup("slow").id];
    const summary = ({ id, set, state, acceptances }) => ({ id, set, state, accepted: acceptances?.length });
    const ended = (it) => (inFlight.includes(it.id) ? { ...it, state: "in-sync" } : it);
    expect(status.resources.map(summary)).toEqual(shown.status.resources.map(ended).map(summary));
    expect(status.pauses).toMatchObject([{ reason: "load test" }]);
    // No incident is lost or opened twice. One that a write in flight had not yet published may appear.
    const others = ({ incidents }) => incidents.filter(({ id }) => !inFlight.includes(id));
    expect(others(report).map(({ incident, how }) => [incident, how])).toEqual(
      others(shown.report).map(({ incident, how }) => [incident, how]),
    );
    expect(report.incidents.filter(({ id }) => inFlight.includes(id)).map(({ how }) => how)).toEqual([
      "corrected",
      "corrected",
    ]);
  });
});
