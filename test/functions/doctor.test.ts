import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { roleFor } from "../../src/arm/roles.ts";
import { HOUR, systemClock } from "../../src/base/clock.ts";
import { checkEvents, checkHost, checkLogin } from "../../src/cli/doctor/checks.ts";
import { allows, needsOf } from "../../src/cli/doctor/needs.ts";
import { runCli } from "../../src/cli/program.ts";
import { serve } from "../../src/simulator/server.ts";
import { createSimulator } from "../../src/simulator/simulator.ts";
import { noteEvent } from "../../src/state/arrivals.ts";
import { State } from "../../src/state/state.ts";
import { createDirectoryStore } from "../../src/store/directory.ts";
import { ENTRY, GROUP, setOf, VNET, vnet } from "../spec/sets.ts";
import { startServiceBus } from "../support/service-bus.ts";

const PRINCIPAL = "44444444-4444-4444-8444-444444444444";

async function setUp() {
  const folder = await mkdtemp(join(tmpdir(), "armature-doctor-"));
  const cloud = createSimulator({ clock: systemClock, random: Math.random, operationTime: 0 });
  const arm = await serve(cloud);
  onTestFinished(async () => {
    await Promise.all([arm.close(), rm(folder, { recursive: true })]);
  });
  const file = join(folder, "hub.yaml");
  await writeFile(file, `${ENTRY}    body: { location: westeurope }\n`);
  const env: Record<string, string> = { ARMATURE_ARM: arm.url, ARMATURE_STATE: join(folder, "state") };

  async function armature(...args) {
    let text = "";
    const stdout = { write: (more) => (text += more) };
    const code = await runCli(args, { env, stdout, stderr: stdout, stopSignal: () => new AbortController().signal });
    return { code, text };
  }
  async function doctor(...args) {
    const { code, text } = await armature("doctor", "--json", ...args);
    const { checks } = JSON.parse(text);
    return { code, ...Object.fromEntries(checks.map((finding) => [finding.check, finding])) };
  }
  return { cloud, file, env, armature, doctor, state: new State(createDirectoryStore(env.ARMATURE_STATE)) };
}

test("a working deployment passes every check, and is not written to", async () => {
  const { cloud, file, env, armature, doctor, state } = await setUp();
  const bus = await startServiceBus();
  onTestFinished(() => bus.stop());
  env.ARMATURE_QUEUE = bus.connectionString;
  cloud.seed(GROUP, { location: "westeurope" });
  await armature("sync", file);
  await armature("sync");
  await noteEvent(state, Date.now());
  cloud.clearCalls();

  const ok = { result: "ok" };
  expect(await doctor()).toMatchObject({ code: 0, login: ok, store: ok, queue: ok, rights: ok, events: ok, host: ok });
  expect([...cloud.writes, ...bus.messages]).toEqual([]);
  expect(await checkHost(state, Date.now() + HOUR)).toMatchObject({
    result: "failed",
    message: expect.stringContaining("overdue"),
  });
  expect(await checkEvents(state, Date.now() + 25 * HOUR)).toMatchObject({ result: "warning" });
});

test("a set that needs more than Reader is told the role and the scope, before it is applied", async () => {
  const { cloud, file, armature } = await setUp();
  cloud.seed(GROUP, { location: "westeurope" });
  cloud.deny(GROUP);
  const { code, text } = await armature("doctor", file);
  expect(text).toContain(`lacks Contributor on ${GROUP}, which hub needs for ${VNET}/write`);
  expect(text).toContain(`--role "Contributor" --scope "${GROUP}"`);
  expect(code).toBe(1);
});

test("a group that does not exist yet is judged by its subscription", async () => {
  const { cloud, file, doctor } = await setUp();
  cloud.deny("/subscriptions/s");
  expect((await doctor(file)).rights.message).toContain("lacks Contributor on /subscriptions/s,");
});

test("another identity's role counts on the scope or above it, and not beneath", async () => {
  const { cloud, file, doctor } = await setUp();
  let scope = `${GROUP}/providers/${VNET}/other`;
  const roleDefinitionId = "/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/network";
  cloud.intercept(async ({ path, query }) => {
    const value = query.$filter?.includes(PRINCIPAL) ? [{ properties: { scope, roleDefinitionId } }] : [];
    const role = { id: path, properties: { permissions: [{ actions: ["Microsoft.Network/*"] }] } };
    return { status: 200, headers: {}, body: JSON.stringify(path === roleDefinitionId ? role : { value }) };
  });
  expect((await doctor(file, "--principal", PRINCIPAL)).rights.remedy).toContain(`--assignee ${PRINCIPAL}`);
  scope = "/subscriptions/s";
  expect((await doctor(file, "--principal", PRINCIPAL)).rights.result).toBe("ok");
});

test("a broken store and a refusing queue are both reported", async () => {
  const { file, env, doctor } = await setUp();
  const bus = await startServiceBus({ unauthorized: true });
  onTestFinished(() => bus.stop());
  Object.assign(env, { ARMATURE_QUEUE: bus.connectionString, ARMATURE_STATE: file });
  expect(await doctor()).toMatchObject({
    code: 1,
    store: { result: "failed" },
    queue: { result: "failed", message: expect.stringContaining("Azure Service Bus Data Sender") },
  });
});

test("a set that no host takes up is reported", async () => {
  const { file, armature, state } = await setUp();
  await armature("apply", file);
  expect((await checkHost(state, Date.now() + HOUR)).message).toBe(
    "hub was stored 1h ago, and nothing has taken it up",
  );
});

test("a failed login says why, and how to log in", async () => {
  const credential = {
    getToken: () => Promise.reject(new Error("No login worked.\nAADSTS700082: expired\nTrace ID: 1")),
  };
  const finding = await checkLogin("https://arm.invalid", credential, systemClock);
  expect(finding).toMatchObject({ result: "failed", remedy: "az login" });
  expect(finding.message).toMatch(/No login worked. AADSTS700082: expired$/);
});

test.each([
  [{ remediationAction: "inform", prune: true }, ["read"]],
  [{}, ["read", "write"]],
  [{ prune: true }, ["read", "write", "delete"]],
  [{ complianceType: "mustnothave" }, ["read", "delete"]],
])("the policy %j needs %j", (policy, verbs) => {
  const actions = needsOf(setOf([vnet("a", { policy })])).map(({ action }) => action);
  expect(actions).toEqual(verbs.map((verb) => `${VNET}/${verb}`));
});

test("what one role leaves out, another may give", () => {
  const action = "Microsoft.Authorization/roleAssignments/write";
  const contributor = { actions: ["*"], notActions: ["Microsoft.Authorization/*/Write"] };
  expect(allows([contributor], action)).toBe(false);
  expect(allows([contributor, { actions: [action], notActions: [] }], action)).toBe(true);
  expect(roleFor(action)).toBe("Role Based Access Control Administrator");
});
