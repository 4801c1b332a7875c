import { describe, expect, onTestFinished, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.ts";
import { cell } from "../../src/cli/audit/csv.ts";
import { auditPage } from "../../src/cli/audit/page.ts";
import { readAudit } from "../../src/operations/audit.ts";
import { pause } from "../../src/operations/pause.ts";
import { saveIncident } from "../../src/state/incident-log.ts";
import { State } from "../../src/state/state.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import { BROWSER, launchBrowser } from "../dashboard/support.ts";
import { createWorkspace } from "../support/cli.ts";
import { group, set, storage } from "../support/estate.ts";
import { settled } from "../support/world.ts";
import { incident, MARCH, variedIncident } from "./support.ts";

const MARKUP = '<img src="http://127.0.0.1:9/x"><script>document.title="ran"</script> & Zoë';

test.each(["=1+1", "+1", "-x", "@SUM(A1)", " =1", "007", "12345678901234567890", "1e5", "3/4", "Mar 1", "TRUE"])(
  "a spreadsheet is told that %j is text",
  (text) => expect(cell(text)).toBe(`"'${text}"`),
);

test.each([
  ['a "b",\r\nZoë 東京', '"a ""b"",\nZoë 東京"'],
  ["\t=1", '"\\u0009=1"'],
  ["2026-03-01T00:00:00.000Z", '"2026-03-01T00:00:00.000Z"'],
  ["1b4e28ba-2fa1-11d2-883f-0016d3cca427", '"1b4e28ba-2fa1-11d2-883f-0016d3cca427"'],
  [90, "90"],
])("the cell for %j", (value, written) => expect(cell(value)).toBe(written));

test("a correction that waits out its grace period is held once a pause covers it", async () => {
  const logs = storage("logs");
  const world = await settled([logs], { correctDrift: { enabled: true, after: "1h" } });
  world.azure.edit(logs.id, (body) => (body.properties.minimumTlsVersion = "TLS1_0"));
  await world.sync();
  const responses = async () =>
    (await readAudit(world.state, {}, world.clock.now())).incidents.map((it) => it.response);
  expect(await responses()).toMatchObject([{ kind: "correcting" }]);
  await pause(world.desk, { kind: "set", set: "hub" });
  expect(await responses()).toEqual([{ kind: "held", why: "paused by tester" }]);
});

test("each format accounts for an accepted drift and a pause, and shows no secret", async () => {
  const { azure, cli, json, write } = await createWorkspace();
  const logs = storage("logs");
  logs.body.properties.adminPassword = "hunter2-hunter2";
  const hub = set([group(), logs]);
  await cli("sync", write("hub.json", hub));
  azure.edit(logs.id, (body) =>
    Object.assign(body.properties, { minimumTlsVersion: "TLS1_0", adminPassword: undefined }),
  );
  await cli("sync");
  await cli("accept", hub.name, "--reason", "=old client");
  await cli("pause", hub.name, "--reason", MARKUP);

  const report = await json("report", hub.name, "--since", "1h");
  expect(report).toMatchObject({
    code: 0,
    incidents: [{ id: logs.id, set: hub.name, how: "accepted", reason: "=old client", closedBy: "tester" }],
    otherDrift: [],
    acceptances: { standing: [{ path: "properties.minimumTlsVersion" }], history: [{ kind: "accepted" }] },
    holds: { pauses: [{ reason: MARKUP }], history: [{ kind: "paused" }] },
    unchecked: [{ id: logs.id, paths: ["properties.adminPassword"] }],
  });
  const [page, csv, asJson] = await Promise.all(["html", "csv", "json"].map((it) => cli("report", "--format", it)));
  expect(JSON.parse(asJson.stdout).incidents).toEqual(report.incidents);
  expect(csv.stdout).toMatch(/^\ufeffincident,id,set,.*\r\n".*"accepted","'=old client","tester",.*TLS1_0.*\r\n$/);
  expect(page.stdout).toContain("=old client");
  expect(page.stdout).not.toMatch(/<img|<script/);
  expect(page.stdout + csv.stdout + asJson.stdout).not.toContain("hunter2");

  expect((await json("report", "--until", "1h")).incidents).toEqual([]);
  expect((await cli("history", hub.name, "--until", "2020-01")).stdout).toBe(
    "No history until 2020-01-31T23:59:59Z.\n",
  );
  expect(await cli("report", "typo")).toMatchObject({ code: 2, stdout: "" });
});

describe.skipIf(!BROWSER)("the page (needs chromium on PATH, or ARMATURE_CHROMIUM)", () => {
  test("adds up, keeps text as text and fetches nothing, when empty and when full", async () => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 390, height: 800 } });
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    const state = new State(createMemoryStore());
    const span = { since: MARCH, until: MARCH + 31 * DAY - 1 };
    const show = async () => page.setContent(auditPage(await readAudit(state, span, MARCH + 90 * DAY)));
    const totals = () => page.locator(".totals dd").allTextContents();

    await show();
    expect(await totals()).toEqual(["0", "0", "0", "0", "–"]);
    expect(await page.locator(".caution").innerText()).toContain("nothing is being checked");

    const changedBy = [{ id: "", at: MARCH, operation: "write", caller: MARKUP }];
    const differences = [{ path: "tags.owner", kind: "missing", desired: "ops", fingerprint: "f", changedBy }];
    await saveIncident(state, incident("earlier", MARCH - HOUR, MARCH + HOUR, { changedBy, differences }));
    await saveIncident(state, incident("later", MARCH + DAY, MARCH + 40 * DAY));
    await show();
    expect(await totals()).toEqual(["1", "1", "1", "1", "2h"]);
    expect(await page.locator("#authors").innerText()).toContain(MARKUP);
    expect(await page.locator("#incidents").innerText()).toContain("corrected since the span ended");

    for (let index = 0; index < 1000; index++) {
      await saveIncident(state, variedIncident(index, MARCH + index * 30 * MINUTE));
    }
    await show();
    expect((await totals()).slice(0, 4)).toEqual(["1", "1,001", "1,001", "1"]);
    expect(await page.locator("#incidents tbody tr").count()).toBe(1002);
    expect(await page.locator(".chart > div").count()).toBe(31);
    expect(await page.locator("img, script").count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    expect(await page.locator("#incidents .table").evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
    expect(requests).toEqual([]);
  });
});
