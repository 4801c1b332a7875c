import { existsSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { HOUR, isoTime, MINUTE } from "../../src/base/clock.ts";
import { accept } from "../../src/operations/accept.ts";
import { applySets } from "../../src/operations/apply.ts";
import { deleteSet } from "../../src/operations/delete.ts";
import { pause } from "../../src/operations/pause.ts";
import { parseSet } from "../../src/spec/load.ts";
import { sweepRecordsOf } from "../../src/state/collections.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import * as sets from "../cli/sets.ts";
import { startAzurite } from "../support/azurite.ts";
import { argumentsOf, createWorkspace, installCli } from "../support/cli.ts";
import { CORRECT, group, set, widget } from "../support/estate.ts";
import { createWorld, settled } from "../support/world.ts";
import { brokenWords, luminance, useBrowser } from "./browser.ts";
import { BROWSER, driftingWorld, LOGS, movingWith, poolWorld, useDashboards } from "./support.ts";

const serve = useDashboards();
const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 100 });
const EXACT_TIME = /\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC/;
const ISO_TIME = /\dT\d\d:/;
const PHONE = { viewport: { width: 390, height: 700 } };

describe.skipIf(!BROWSER)("the page (needs chromium on PATH, or ARMATURE_CHROMIUM)", () => {
  const visit = useBrowser();
  let built;
  beforeAll(async () => {
    built = await installCli();
  });
  afterAll(() => built.remove());

  async function open({ store, clock }, query = "", options = {}) {
    const dashboard = await serve(store, clock && { clock: movingWith(clock) });
    return { ...dashboard, ...(await visit(dashboard.url, query, options)) };
  }

  /** The built `armature dashboard`, on the port that it chooses. */
  async function launch({ folder, env }, flags = []) {
    const { child, printed, done } = built.launch(["dashboard", ...flags], { cwd: folder, env });
    return { url: await sets.urlPrintedBy({ printed }), printed, stop: () => child.kill("SIGINT") && done };
  }

  test("the keyboard finds a resource, opens it and comes back, and the address keeps the place", async () => {
    const { page, rows, focused, panel, complaints } = await open(await driftingWorld(), "?tab=resources");
    await eventually(rows).toHaveLength(50);
    await page.keyboard.press("/");
    await page.keyboard.type("drifted");
    await eventually(rows).toEqual(["logs", "w59"]);
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await eventually(panel).toMatch(/TLS1_2"\s+"TLS1_0.*Caller\s+ops@example.com.*Correlation.*drifted.*created/s);
    await page.keyboard.press("Escape");
    await eventually(focused).toBe("logs");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await eventually(panel).toContain("The author is unknown");

    await page.reload();
    await eventually(panel).toContain("The author is unknown");
    expect(await page.getByRole("searchbox").inputValue()).toBe("drifted");
    await page.goBack();
    await eventually(() => page.getByRole("complementary").count()).toBe(0);
    expect(complaints).toEqual([]);
  });

  test("filters and pages combine", async () => {
    const { page, rows } = await open(await driftingWorld(), "?tab=resources");
    await page.getByRole("button", { name: "Next" }).click();
    await eventually(rows).toHaveLength(12);
    await page.getByRole("button", { name: "2 drifted" }).click();
    await page.getByRole("link", { name: /^things/ }).click();
    await eventually(rows).toEqual(["w59"]);
    expect(new URL(page.url()).search).toBe("?set=things&state=drifted&tab=resources");
    await page.getByRole("combobox", { name: "Severity" }).selectOption("critical");
    await page.getByRole("link", { name: "Clear the filters" }).click();
    await eventually(rows).toHaveLength(50);
  });

  test("a refresh keeps the scroll, the selected text, and the focus even of a row that moves", async () => {
    const world = await driftingWorld();
    const { page, rows, focused } = await open(world, `?tab=resources&of=hub&id=${LOGS.id}`);
    await page.getByRole("link", { name: "w20" }).focus();
    await page.getByRole("definition").getByText("ops@example.com").waitFor();
    await page.evaluate(() => {
      getSelection().selectAllChildren(document.querySelector("dd"));
      document.querySelector("main").scrollTop = 2000;
    });
    const topOfRow = async () => (await page.getByRole("link", { name: "w44" }).boundingBox()).y;
    const before = await topOfRow();

    world.azure.edit(widget("w20").id, (body) => Object.assign(body, { properties: { size: 2 } }));
    await world.advance(MINUTE);
    await eventually(async () => (await rows()).slice(0, 3)).toEqual(["logs", "w20", "w59"]);
    expect(await focused()).toBe("w20");
    expect(await page.evaluate(() => getSelection().toString())).toBe("ops@example.com");
    expect(await topOfRow()).toBeCloseTo(before, -1);
  });

  test("text from Azure stays text", async () => {
    const markup = "<img src=x><b>bold</b>";
    const world = await driftingWorld(`${markup}\u202e`);
    world.azure.edit(LOGS.id, (body) => Object.assign(body.properties, { minimumTlsVersion: markup }));
    await world.advance(MINUTE);
    const { page, panel, complaints } = await open(world, `?of=hub&id=${LOGS.id}`);
    await eventually(panel).toContain(`"${markup}"`);
    await eventually(panel).toContain(`${markup}\\u202e`);
    expect(await page.locator(".workspace :is(img, b)").count()).toBe(0);
    expect(complaints).toEqual([]);
  });

  test("it says what to do when empty, and when the store or the server is out of reach", async () => {
    const { page, disk, close, alert } = await open({ store: createMemoryStore() });
    await page.getByText("armature sync set.yaml").waitFor();
    disk.isBroken = true;
    await eventually(alert).toContain("The state cannot be read. the disk is gone");
    disk.isBroken = false;
    await eventually(alert).toBe("");
    await close();
    await eventually(alert).toContain("server cannot be reached");
  });

  test("it opens on the incidents, and each says whether Armature will correct it and what to run", async () => {
    const world = await driftingWorld();
    const { page, main, rows, panel, command } = await open(world, "", {
      permissions: ["clipboard-read", "clipboard-write"],
    });
    await eventually(rows).toEqual(["logs", "w59"]);
    expect(await main()).toMatch(
      /2 open incidents.*minimumTlsVersion is "TLS1_0", not "TLS1_2"\s+by ops@example.com\s+left to you/s,
    );
    expect(await main()).toMatch(EXACT_TIME);
    await page.keyboard.press("/");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await eventually(panel).toContain("Armature has left it as it is: correctDrift is off.");
    expect(await command("Keep the change")).toBe(`armature accept ${LOGS.id} --reason "WHY"`);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toBe(
      `armature reconcile ${LOGS.id} --correct`,
    );

    await pause(world.desk, { kind: "set", set: "hub" });
    await eventually(panel).toContain("armature resume hub");
    await accept(
      world.desk,
      { kind: "resource", id: LOGS.id },
      { reason: "An old client", until: world.clock.now() + HOUR },
    );
    await eventually(panel).toMatch(/Accepted.*--undo.*Reason\s+An old client/s);
    await eventually(main).toMatch(/1 open incident.*1 closed incident.*accepted/s);
    expect(await panel()).not.toMatch(ISO_TIME);
    await eventually(panel).toContain("accepted: An old client");
  });

  test("a command on the page acts on the page's state from any folder, and the page outlives a restart", async () => {
    const workspace = await createWorkspace();
    const { azure, folder, write, cli, json, env } = workspace;
    const state = ["--state", `${folder}/it's $HOME`];
    await cli("sync", write("app.json", sets.setOf()), ...state);
    azure.edit(sets.WIDGET, (body) => (body.properties.size = 9));
    await cli("sync", ...state);
    await cli("pause", "app", ...state);
    const running = await launch(workspace, ["--state", "it's $HOME"]);
    const { panel, command, alert } = await visit(running.url, `?of=app&id=${sets.WIDGET}`);
    await eventually(panel).toContain("End the pause");
    for (const line of [await command("End the pause"), await command("Undo it")]) {
      expect(await cli(...argumentsOf(line))).toMatchObject({ code: 0 });
    }
    expect(await json("status", ...state)).toMatchObject({ code: 0, pauses: [] });
    expect(existsSync(env.ARMATURE_STATE)).toBe(false);

    await running.stop();
    await eventually(alert).toContain("server cannot be reached");
    await launch(workspace, state);
    await eventually(panel).toContain("in-sync");
    expect(await alert()).not.toContain("cannot be reached");
  });

  test("a folder that does not exist is not shown as an empty state", async () => {
    const workspace = await createWorkspace();
    const { state } = workspace;
    const { url, printed } = await launch(workspace);
    await eventually((await visit(url)).main).toContain(`The state's folder does not exist\n${state}`);
    expect(printed.stderr).toContain("does not exist");
  });

  test("a search finds someone whose drift was corrected, also after the last set is deleted", async () => {
    const world = await settled([LOGS], CORRECT);
    world.restart();
    world.start();
    world.azure.edit(LOGS.id, (body) => (body.properties.minimumTlsVersion = "TLS1_0"), {
      caller: "alice@example.com",
    });
    await world.advance(MINUTE);
    const { page, main, panel, show } = await open(world, "?tab=resources&q=alice");
    await page.getByText("Changes that have been undone").getByRole("link", { name: "Incidents" }).click();
    await eventually(main).toMatch(/No open incident matches.*1 closed incident.*by alice@example.com\s+corrected/s);
    await page.getByRole("link", { name: "logs" }).click();
    await eventually(panel).toMatch(/Closed by\s+Armature.*"TLS1_0".*alice@example.com/s);

    await world.clock.run(deleteSet(world.desk, "hub", { prune: false }));
    await world.advance(5 * MINUTE);
    await eventually(() => main().then(() => page.getByRole("link", { name: /^hub/ }).count())).toBe(0);
    await show("activity");
    await eventually(main).toMatch(/hub\/logs.*alice@example.com/);
  });

  test("a pool with two of three machines stopped puts its set first, and each machine shows its health", async () => {
    const world = await poolWorld();
    const [first, second, third] = (await world.report()).pools[0].members;
    for (const { id } of [first, second]) world.azure.machines.stop(id, { caller: "olga@example.com" });
    await world.advance(2 * MINUTE);
    const { page, rows, panel, show, main } = await open(world);
    await eventually(rows).toEqual(["agents"]);
    expect(await main()).toContain("by olga@example.com");
    const top = page.getByRole("navigation", { name: "Sets" }).getByRole("link").nth(1);
    expect(await top.innerText()).toMatch(/^build.*pool agents: 1 of 3 healthy/s);
    expect(await top.locator(".spread > :not(.in-sync)").count()).toBe(1);
    await page.getByRole("link", { name: "agents", exact: true }).click();
    for (const [{ name }, health] of [
      [first, "unhealthy"],
      [third, "healthy"],
    ]) {
      await page.getByRole("complementary").getByRole("link", { name }).click();
      await eventually(() => page.locator(".detail .status-line .dot").allTextContents()).toEqual([health]);
      expect((await panel()).includes("in-sync")).toBe(health === "healthy");
      expect((await panel()).includes("by olga@example.com")).toBe(health === "unhealthy");
      await page.goBack();
    }
    await show("resources");
    await eventually(main).toMatch(/unhealthy.*unhealthy.*in-sync/s);
  });

  test("it says when Azure was last read, and warns when the engine stops", async () => {
    const world = await driftingWorld();
    const { page, alert, rows } = await open(world);
    await eventually(rows).toHaveLength(2);
    expect(await alert()).toBe("");
    await world.stop();
    await eventually(alert).toContain("No engine seems to be running");
    const header = await page.getByRole("banner").innerText();
    expect(header).toMatch(/No engine · Azure last read/);
    expect(header).toMatch(EXACT_TIME);
  });

  test("it shows each difference's author, an addition, a side effect and a failing destination", async () => {
    const world = createWorld();
    const notify = [{ url: "http://127.0.0.1:1/hook", format: "webhook" }];
    const corrected = { ...widget("one"), policy: CORRECT };
    await world.sync({ ...set([group(), corrected, widget("two", { a: 1, b: 1 })], { additions: "all" }), notify });
    world.restart();
    world.start();
    world.azure.rewrite("Contoso.Things/widgets", (body) => body.properties.replicas && (body.properties.replicas = 1));
    world.azure.edit(corrected.id, (body) => Object.assign(body.properties, { size: 2, replicas: 3 }));
    world.azure.put(widget("extra").id, widget("extra").body, { caller: "carol" });
    for (const [field, caller] of Object.entries({ a: "alice", b: "bob" })) {
      world.azure.edit(widget("two").id, (body) => (body.properties[field] = 2), { caller });
      await world.advance(MINUTE);
    }
    const { page, main, panel } = await open(world);
    await eventually(main).toMatch(/Notifications to destination 1 .* are failing.*2 open incidents/s);
    expect(await main()).toMatch(/extra.*no set declares it\s+by carol.*1 other problem.*replicas/s);
    await page.getByRole("link", { name: "two" }).click();
    await eventually(panel).toMatch(/properties.a changed · alice\n.*properties.b changed · bob\n/s);
  });

  test("it shows a source's gaps, a Terraform address, a last writer and an overdue resync", async () => {
    const world = createWorld();
    const source = { gaps: [{ what: "deployments/linked", why: "it is a linked template" }], allowGaps: false };
    const content = { ...parseSet(set([group(), { ...LOGS, key: "azurerm_storage_account.logs" }])), source };
    await world.clock.run(applySets(world.desk, [content]));
    await world.sync();
    Object.assign(world.azure.audit, { graphDelay: HOUR, logDelay: 0 });
    world.azure.edit(LOGS.id, (body) => (body.properties.minimumTlsVersion = "TLS1_0"), { caller: "ops@example.com" });
    await world.sync();
    world.start();
    await world.advance(3 * MINUTE);
    const { page, main, panel, alert } = await open(world, `?of=hub&id=${LOGS.id}`);
    await eventually(panel).toMatch(
      /Caller\s+ops@example.com \(last writer\).*Terraform\s+azurerm_storage_account.logs/s,
    );
    await page.getByText("The source of set hub has 1 gap").click();
    expect(await main()).toContain("deployments/linked: it is a linked template");
    expect(await alert()).toBe("");

    const sweeps = sweepRecordsOf(world.state);
    for (const row of await sweeps.list({})) await sweeps.update(row, (it) => ({ ...it, sweptAt: it.sweptAt - HOUR }));
    await eventually(alert).toContain("A resync is overdue");
  });

  test("choosing a set shows the top of its list", async () => {
    const { page, rows } = await open(await driftingWorld(), "?tab=resources");
    await eventually(rows).toHaveLength(50);
    await page.getByRole("link", { name: "w40" }).scrollIntoViewIfNeeded();
    const scrolled = () => page.getByRole("main").evaluate((main) => main.scrollTop);
    expect(await scrolled()).toBeGreaterThan(0);
    await page.getByRole("link", { name: /^things/ }).click();
    await eventually(async () => (await rows())[0]).toBe("w59");
    expect(await scrolled()).toBe(0);
  });

  test("every view fits a phone in whole words, with exact times, and a hold tag is among the holds", async () => {
    const world = await poolWorld();
    world.azure.machines.stop((await world.report()).pools[0].members[0].id);
    const tags = { "armature-hold-until": isoTime(world.clock.now() + HOUR) };
    world.azure.edit(widget("one").id, (body) => Object.assign(body.tags, tags), { caller: "oncall@example.com" });
    await pause(world.desk, { kind: "set", set: "build" }, HOUR);
    await world.advance(2 * MINUTE);
    const { page, main, show, complaints } = await open(world, "", PHONE);
    for (const [name, text] of [
      ["activity", /paused.* · tester/],
      ["pools", /build\/agents.*2 of 3 healthy/s],
      ["holds", /armature resume build.*Hold tag on one.*oncall@example.com/s],
      ["budget", /reads\s+\d+%\s+\d+ of 250/],
      ["resources", /virtualM/],
      ["incidents", /1 open incident/],
    ]) {
      await show(name);
      await eventually(main).toMatch(text);
      expect(await main(), name).not.toMatch(ISO_TIME);
      expect(await page.getByRole("main").evaluate((main) => main.scrollWidth), name).toBeLessThanOrEqual(390);
      expect(await page.evaluate(brokenWords), name).toEqual([]);
    }
    expect(complaints).toEqual([]);
  });

  test("it shows a state in Azure Storage, and never that state's key", async () => {
    const azurite = await startAzurite();
    onTestFinished(() => azurite.stop());
    const workspace = await createWorkspace();
    const { azure, write, cli } = workspace;
    const state = ["--state", azurite.connectionString];
    await cli("sync", write("app.json", sets.setOf()), ...state);
    azure.edit(sets.WIDGET, (body) => (body.properties.size = 9));
    await cli("sync", ...state);
    const { url } = await launch(workspace, state);
    const { page, main, panel, command, complaints } = await visit(url);
    await page.getByRole("link", { name: "one" }).click();
    await eventually(panel).toMatch(/correctDrift is off.*drifted.*created/s);
    expect(await command("Undo it")).toContain('--state "$STATE_CONNECTION"');
    expect(await (await fetch(`${url}api/overview`)).text()).not.toContain("AccountKey");
    await cli("reconcile", "app", "--correct", ...state);
    await eventually(main).toMatch(/No open incidents.*1 closed incident.*size was 9, not 1.*corrected/s);
    expect(complaints).toEqual([]);
  });

  test.each(["light", "dark"])("all text has a contrast of 4.5 to 1 in the %s scheme", async (colorScheme) => {
    const { page, panel } = await open(await driftingWorld(), `?of=hub&id=${LOGS.id}`, { colorScheme });
    await eventually(panel).toContain("TLS1_0");
    const pairs = await page.evaluate(() => {
      const behind = (element) => {
        const colour = getComputedStyle(element).backgroundColor;
        return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
      };
      return [...document.querySelectorAll("#app *")]
        .filter(({ childNodes }) => [...childNodes].some((node) => node instanceof Text && node.data.trim()))
        .map((element) => [getComputedStyle(element).color, behind(element)]);
    });
    expect(luminance(pairs[0][1]) > 0.5).toBe(colorScheme === "light");
    const isFaint = (pair) => {
      const [darker, lighter] = pair.map(luminance).sort((a, b) => a - b);
      return (lighter + 0.05) / (darker + 0.05) < 4.5;
    };
    expect(pairs.filter(isFaint)).toEqual([]);
  });
});
