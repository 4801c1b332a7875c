/** The story whose state a fixture holds. It leaves a document of every kind, and ends as if its host had been killed. */
import { fileURLToPath } from "node:url";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import type { JsonObject } from "../../src/base/json.ts";
import { accept } from "../../src/operations/accept.ts";
import { applySets } from "../../src/operations/apply.ts";
import { pause } from "../../src/operations/pause.ts";
import { expandSource } from "../../src/sources/source/expand-source.ts";
import { loadSets } from "../../src/spec/load.ts";
import type { ResourceSet } from "../../src/spec/model.ts";
import type { Sources } from "../../src/spec/source.ts";
import { HOLD_TAG, OWNER_TAG } from "../../src/spec/tags.ts";
import { CORRECT, GROUP, group, rule, securityGroup, set, sqlServer, storage, widget } from "../support/estate.ts";
import { createWorld, type World } from "../support/world.ts";
import { type Rows, rowsIn } from "./rows.ts";

export const PIPELINE = "22222222-2222-4222-8222-222222222222";
const ALICE = { caller: "alice@example.com" };

const server = { ...sqlServer("sql", { administratorLoginPassword: "made-up-Pa55" }), exclusive: ["firewallRules"] };
const exposed = storage("exposed", { publicNetworkAccess: "Disabled" });
const watched = storage("watched");
const watchedGroup = securityGroup("watched");
const SHARED = widget("shared", { label: "read by the template" });

/** It uses nothing that 0.1.0 lacks. */
const HUB = [
  group(),
  storage(),
  securityGroup("nsg", [rule("https", 100)]),
  server,
  widget("paused"),
  widget("quirky", { size: 1, grade: "gold" }),
];

const SETS = [
  set(HUB),
  set([widget("unanswered"), widget("moved"), securityGroup("slow")], CORRECT, "busy"),
  set([widget("accepted", { size: 1, tier: "gold" })], {}, "lenient"),
  {
    ...set([exposed, widget("narrow", { size: 1, tier: "gold" })], {}, "narrow"),
    policy: { correctDrift: { enabled: true, only: ["access", "properties.tier"] } },
    ignore: ["tags.deployedAt"],
    overrides: [{ match: { name: "exposed" }, policy: { severity: "high" } }],
    notify: [
      { url: "https://hooks.example/made-up/hook", format: "webhook" },
      { url: "https://hooks.example/made-up/chat", format: "slack", minSeverity: "high" },
    ],
  },
  set([widget("deployed")], { ...CORRECT, trustedWriters: [PIPELINE] }, "pipeline"),
  {
    ...set([], { remediationAction: "inform" }, "guard"),
    resources: [
      {
        type: "Microsoft.Network/networkSecurityGroups/securityRules",
        apiVersion: "2024-05-01",
        selector: { subscriptions: [GROUP.split("/")[2]] },
        policy: { complianceType: "mustnothave" },
        body: { properties: { destinationPortRange: "3389" } },
      },
    ],
  },
];

const sources: Sources = {
  isTemplate: () => false,
  setOfTemplate: () => ({}),
  expand: (request) =>
    expandSource(request, {
      env: {},
      environment: undefined,
      cloud: async () => ({ get: async ({ id }) => ({ kind: "present", body: { id, ...SHARED.body } }) }),
    }),
};

async function setsFromFiles(): Promise<ResourceSet[]> {
  const paths = ["../../examples/pool.yaml", "source/app.yaml"].map((it) =>
    fileURLToPath(new URL(it, import.meta.url)),
  );
  const { sets } = await loadSets(paths, { sources });
  return sets.map((it) => ({ ...it, pools: it.pools.map((pool) => ({ ...pool, replicas: 1 })) }));
}

function edit({ azure }: World, { id }: { id: string }, values: JsonObject, by = ALICE): void {
  azure.edit(id, (body) => Object.assign(body.properties as object, values), by);
}

async function declare(world: World): Promise<void> {
  const { azure } = world;
  azure.ignoreField("Contoso.Things/widgets", "properties.grade");
  await world.sync(set([...HUB, widget("dropped")]));
  const deployed = widget("templated", { size: 1, token: "made-up", label: "read by the template" });
  for (const { id, body } of [SHARED, watched, watchedGroup, deployed]) azure.seed(id, body);
  edit(world, watched, { isSftpEnabled: false });
  await world.clock.run(applySets(world.desk, await setsFromFiles()));
  await world.sync(SETS);
}

async function drift(world: World): Promise<void> {
  const { azure, desk, clock } = world;
  await pause(desk, { kind: "resource", id: widget("paused").id }, undefined, "load test");
  edit(world, storage(), { minimumTlsVersion: "TLS1_0" });
  edit(world, widget("paused"), { size: 9 });
  edit(world, widget("accepted"), { size: 9, tier: "tin" });
  edit(world, widget("narrow"), { size: 9 });
  edit(world, exposed, { publicNetworkAccess: "Enabled" });
  edit(world, watched, { isSftpEnabled: true });
  const anywhere = { startIpAddress: "0.0.0.0", endIpAddress: "255.255.255.255" };
  azure.put(`${server.id}/firewallRules/all`, { properties: anywhere }, ALICE);
  azure.put(`${watchedGroup.id}/securityRules/rdp`, rule("rdp", 100, "3389"), ALICE);
  const role = { roleDefinitionId: "/providers/Microsoft.Authorization/roleDefinitions/owner", principalId: "p" };
  azure.put(`${watched.id}/providers/Microsoft.Authorization/roleAssignments/r`, { properties: role }, ALICE);
  azure.setTags(securityGroup("nsg").id, { [OWNER_TAG]: "hub", [HOLD_TAG]: "2027-06-01T00:00:00Z" }, ALICE);
  await world.advance(MINUTE);

  edit(world, widget("moved"), { size: 9, replicas: 3 });
  const undo = azure.rewrite("Contoso.Things/widgets", (body) =>
    Object.assign(body.properties as object, { replicas: 1 }),
  );
  await world.advance(MINUTE);
  undo();

  edit(world, widget("deployed"), { size: 2 }, { caller: PIPELINE });
  const terms = { paths: ["properties.size"], reason: "more room", until: clock.now() + 30 * DAY };
  await accept(desk, { kind: "resource", id: widget("accepted").id }, terms);
  // The acceptance of the pipeline's change is checked against the Activity Log in this time.
  await world.advance(40 * MINUTE);
}

export interface Scene {
  world: World;
  /** What was stored at the moment of the kill. The world goes on, so that Azure finishes what it was doing. */
  rows: Rows;
  killedAt: number;
}

/** Every receiver is down, so the steps stay in their outboxes. */
export async function play(): Promise<Scene> {
  const world = createWorld({ start: Date.UTC(2026, 11, 1) });
  await declare(world);
  world.start();
  await drift(world);

  // One write is carried out and never answered, and another is a long-running operation.
  let answer = (): void => {};
  world.azure.intercept(async ({ method, path }, proceed) => {
    const reply = await proceed();
    if (method === "PUT" && path === widget("unanswered").id) await new Promise<void>((resolve) => (answer = resolve));
    return reply;
  });
  edit(world, widget("unanswered"), { size: 9 });
  world.azure.put(`${securityGroup("slow").id}/securityRules/ssh`, rule("ssh", 100, "22"), ALICE);
  world.azure.clearCalls();
  await world.clock.runUntil(() => world.writes().length === 2, HOUR);
  await world.advance(SECOND / 2);
  // An event that no worker has taken up yet.
  const data = { resourceUri: storage().id, claims: { upn: ALICE.caller } };
  const event = { eventType: "Microsoft.Resources.ResourceWriteSuccess", subject: storage().id, data };
  world.restart();
  await world.engine.onEvents([event]);
  const [rows, killedAt] = [await rowsIn(world.store), world.clock.now()];
  answer();
  await world.advance(MINUTE);
  await world.stop();
  return { world, rows, killedAt };
}
