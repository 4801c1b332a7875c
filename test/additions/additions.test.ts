import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { accept } from "../../src/operations/accept.ts";
import { diffSets } from "../../src/operations/plan.ts";
import { shortName } from "../../src/spec/id.ts";
import { parseSet } from "../../src/spec/load.ts";
import {
  CORRECT,
  child,
  GROUP,
  group,
  resource,
  rule,
  SUBSCRIPTION,
  set,
  sqlServer,
  storage,
} from "../support/estate.ts";
import { createWorld, settled, type World } from "../support/world.ts";

const nsg = resource("Microsoft.Network/networkSecurityGroups", "nsg", { tags: { team: "a" } });
const [logs, sql] = [storage(), sqlServer()];
const ESTATE = [nsg, logs, sql];
const MALLORY = { caller: "mallory@contoso.com" };
const OWNER = `${SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/8e3af657-a8ff-443c-a75c-2fe8c4bcb635`;
const ANYWHERE = { properties: { startIpAddress: "0.0.0.0", endIpAddress: "255.255.255.255" } };
const IP = `${GROUP}/providers/Microsoft.Network/publicIPAddresses/ip`;
const LOCK = `${logs.id}/providers/Microsoft.Authorization/locks/keep`;
const roleOn = (scope) => `${scope}/providers/Microsoft.Authorization/roleAssignments/r`;
const owner = { properties: { roleDefinitionId: OWNER, principalId: "p-1" } };
const setProperties = (azure, id, values) => azure.edit(id, (body) => Object.assign(body.properties, values), MALLORY);
const ipRules = { networkAcls: { defaultAction: "Allow", ipRules: [{ value: "203.0.113.0/24", action: "Allow" }] } };

/** Each change, the level that reports it, the finding, and text that the finding must show. */
const CHANGES: [string, string, (azure: World["azure"]) => void, string, string, string][] = [
  [
    "RDP",
    "access",
    (azure) => azure.put(`${nsg.id}/securityRules/rdp`, rule("rdp", 100, "3389"), MALLORY),
    nsg.id,
    "drifted",
    "3389",
  ],
  ["an IP rule", "access", (azure) => setProperties(azure, logs.id, ipRules), logs.id, "drifted", "203.0.113.0/24"],
  [
    "an identity",
    "access",
    (azure) => azure.edit(logs.id, (body) => Object.assign(body, { identity: { type: "SystemAssigned" } }), MALLORY),
    logs.id,
    "drifted",
    "SystemAssigned",
  ],
  [
    "a firewall rule",
    "access",
    (azure) => azure.put(`${sql.id}/firewallRules/all`, ANYWHERE, MALLORY),
    `${sql.id}/firewallRules/all`,
    "unwanted",
    "255.255.255.255",
  ],
  ["an Owner", "access", (azure) => azure.put(roleOn(GROUP), owner, MALLORY), roleOn(GROUP), "unwanted", "p-1"],
  [
    "an Owner of a resource",
    "access",
    (azure) => azure.put(roleOn(sql.id), owner, MALLORY),
    roleOn(sql.id),
    "unwanted",
    "8e3af657",
  ],
  [
    "a public container",
    "access",
    (azure) =>
      azure.put(`${logs.id}/blobServices/default/containers/c`, { properties: { publicAccess: "Blob" } }, MALLORY),
    `${logs.id}/blobServices/default/containers/c`,
    "unwanted",
    "Blob",
  ],
  [
    "a public IP",
    "all",
    (azure) => azure.put(IP, { location: "westeurope", sku: { name: "Standard" } }, MALLORY),
    IP,
    "unwanted",
    "Standard",
  ],
];

const findings = ({ resources }) =>
  resources.filter(({ state }) => state !== "in-sync").map(({ id, state }) => `${state} ${shortName(id)}`);
const diff = (world, ...sets) => world.clock.run(diffSets(world.engine.context, sets.map(parseSet)));
const hub = (policy, more = {}) => ({ ...set([group(), ...ESTATE], policy), ...more });
const makeAll = ({ azure }) => {
  for (const [, , make] of CHANGES) make(azure);
};

function unmanagedWorld() {
  const world = createWorld();
  for (const { id, body } of [group(), ...ESTATE]) world.azure.seed(id, body);
  return world;
}

describe.each(CHANGES)("%s", (_name, additions, make, id, state, shown) => {
  test("is reported from its event within seconds, with its author, and is never undone", async () => {
    const world = await settled(ESTATE, { additions, prune: true, correctDrift: { enabled: true, force: true } });
    world.start();
    make(world.azure);
    await world.advance(10 * SECOND);
    const status = await world.statusOf(id);
    expect(status).toMatchObject({ state, changedBy: [MALLORY] });
    expect(JSON.stringify(status.differences)).toContain(shown);
    await world.advance(40 * MINUTE);
    await world.stop();
    expect(findings(await world.report())).toEqual([`${state} ${shortName(id)}`]);
    const drift = (await world.history()).filter(({ kind }) => kind === "drift");
    expect(drift).toMatchObject([{ id: status.id, changedBy: [MALLORY] }]);
    expect(JSON.stringify(drift)).toContain(shown);
    expect(world.writes()).toEqual([]);
  });

  test("is reported by a diff with no state and by a resync, but not to a set without the key", async () => {
    const world = unmanagedWorld();
    const policy = { remediationAction: "inform", additions };
    expect(findings(await diff(world, hub(policy)))).toEqual([]);
    make(world.azure);
    expect(findings(await diff(world, hub({})))).toEqual([]);
    expect(findings(await diff(world, hub(policy)))).toEqual([`${state} ${shortName(id)}`]);
    expect(findings(await world.sync(hub(policy)))).toEqual([`${state} ${shortName(id)}`]);
  });
});

test("an addition that a GET does not show at once keeps its author", async () => {
  const world = await settled(ESTATE, { additions: "access" });
  world.start();
  world.azure.fail({ path: roleOn(GROUP), status: 404, code: "RoleAssignmentNotFound", times: 2 });
  world.azure.put(roleOn(GROUP), owner, MALLORY);
  await world.advance(20 * SECOND);
  await world.stop();
  expect(await world.statusOf(roleOn(GROUP))).toMatchObject({ reason: "Unmanaged", changedBy: [MALLORY] });
});

test("access leaves other resources alone", async () => {
  const world = unmanagedWorld();
  world.azure.put(IP, { location: "westeurope" });
  world.azure.put(roleOn(IP), owner);
  expect(findings(await diff(world, hub({ additions: "access" })))).toEqual([]);
  expect(findings(await diff(world, hub({ additions: "all" })))).toHaveLength(2);
});

test("an addition is reported within a minute though the lookup of its API version fails at first", async () => {
  const world = await settled(ESTATE, { additions: "all" });
  world.restart();
  world.start();
  await world.advance(SECOND);
  world.azure.fail({ path: /providers\/Microsoft.Network$/i, status: 503, times: 1 });
  world.azure.put(IP, { location: "westeurope" }, MALLORY);
  await world.advance(30 * SECOND);
  expect(world.azure.calls.filter(({ status }) => status === 503)).toHaveLength(1);
  expect(await world.statusOf(IP)).toMatchObject({ reason: "Unmanaged" });
});

test.each([true, false])("a moved switch and a removed lock are reported with state (events: %s)", async (events) => {
  const world = unmanagedWorld();
  const policy = { remediationAction: "inform", additions: "access" };
  world.azure.seed(LOCK, { properties: { level: "CanNotDelete" } });
  expect((await world.sync(hub(policy))).resources.map(({ state }) => state)).toEqual(Array(4).fill("in-sync"));
  world.start({ events });
  world.azure.remove(LOCK, MALLORY);
  setProperties(world.azure, logs.id, { isSftpEnabled: true });
  await world.advance(events ? 10 * SECOND : 17 * MINUTE);
  await world.stop();
  const expected = ["drifted storageAccounts/logs", "missing storageAccounts/logs/locks/keep"];
  expect(findings(await world.report())).toEqual(expected);
  expect(findings(await diff(world, hub(policy)))).toEqual(expected);
  expect((await world.statusOf(logs.id)).differences).toMatchObject([
    { path: "properties.isSftpEnabled", actual: true },
  ]);

  world.azure.seed(LOCK, { properties: { level: "CanNotDelete" } });
  setProperties(world.azure, logs.id, { isSftpEnabled: false });
  world.restart();
  expect(findings(await world.sync())).toEqual([]);
});

test.each([{}, { force: true }, { only: ["access"] }])("a repair beside additions keeps them: %o", async (how) => {
  const flushing = { ...nsg, body: { ...nsg.body, properties: { flushConnection: false } } };
  const world = await settled([flushing, logs, sql], {
    additions: "all",
    prune: true,
    correctDrift: { enabled: true, ...how },
  });
  makeAll(world);
  setProperties(world.azure, logs.id, { minimumTlsVersion: "TLS1_0", isSftpEnabled: true });
  setProperties(world.azure, nsg.id, { flushConnection: true });
  expect(findings(await world.sync())).toHaveLength(7);
  expect(world.azure.get(logs.id)).toMatchObject({
    identity: { type: "SystemAssigned" },
    properties: {
      minimumTlsVersion: "TLS1_2",
      isSftpEnabled: true,
      networkAcls: { ipRules: ipRules.networkAcls.ipRules },
    },
  });
  expect(world.azure.get(nsg.id).properties).toMatchObject({
    flushConnection: false,
    securityRules: [{ name: "rdp" }],
  });
  expect(world.writes().filter((write) => write.startsWith("DELETE"))).toEqual([]);
});

test("a standing addition does not use up the grace period of later drift", async () => {
  const world = await settled([logs], { additions: "access", correctDrift: { enabled: true, after: "10m" } });
  world.start();
  setProperties(world.azure, logs.id, ipRules);
  await world.advance(20 * MINUTE);
  setProperties(world.azure, logs.id, { minimumTlsVersion: "TLS1_0" });
  await world.advance(5 * MINUTE);
  expect(world.writes()).toEqual([]);
  await world.advance(6 * MINUTE);
  await world.stop();
  expect(world.writes()).toHaveLength(1);
});

test("what Azure made, what is inherited and what is private are no additions", async () => {
  const world = await settled(ESTATE, { additions: "all" });
  const { azure } = world;
  const at = (type) => `${GROUP}/providers/Microsoft.${type}`;
  world.start();
  azure.put(roleOn(SUBSCRIPTION), owner);
  azure.seed(
    at("Compute/disks/os"),
    { location: "westeurope", managedBy: at("Compute/virtualMachines/vm") },
    { verbatim: true },
  );
  azure.put(at("Network/networkWatchers/NetworkWatcher_westeurope"), { location: "westeurope" });
  azure.put(`${logs.id}/blobServices/default/containers/private`, { properties: { publicAccess: "None" } });
  azure.put(`${nsg.id}/securityRules/MicrosoftDefenderForCloud-JITRule_1`, { properties: rule("", 100).properties });
  azure.put(LOCK, { properties: { level: "CanNotDelete" } });
  const resourceId = `${SUBSCRIPTION}/providers/Microsoft.Security/datascanners/StorageDataScanner`;
  setProperties(azure, logs.id, { networkAcls: { resourceAccessRules: [{ resourceId }] }, newPublicThing: true });
  await world.advance(20 * MINUTE);
  await world.stop();
  expect(findings(await world.report())).toEqual([]);
  expect((await world.history()).filter(({ kind }) => kind === "drift")).toEqual([]);
});

describe("an addition ends", () => {
  const INFORM = { remediationAction: "inform" };
  const declared = [
    child(nsg, "securityRules/rdp", {}),
    child(sql, "firewallRules/all", {}),
    child(logs, "blobServices/default/containers/c", { publicAccess: "Blob" }),
    storage("logs", ipRules),
    ...[IP, roleOn(GROUP), roleOn(sql.id)].map((id) => ({ id, apiVersion: "2022-04-01", body: {} })),
  ];
  declared[3].body.identity = { type: "SystemAssigned" };

  test("when another set declares it, loaded or stored", async () => {
    const world = unmanagedWorld();
    makeAll(world);
    const [ours, theirs] = [hub({ ...INFORM, additions: "all" }), set(declared, INFORM, "other")];
    expect(findings(await world.sync(ours))).toHaveLength(7);
    expect(findings(await diff(world, ours, theirs))).toEqual([]);
    await world.sync(theirs);
    expect(findings(await diff(world, ours))).toEqual([]);
    expect(findings(await world.sync())).toEqual([]);
  });

  test("when overrides excuse it, the key goes, or the set does", async () => {
    const world = unmanagedWorld();
    makeAll(world);
    const policy = { ...INFORM, additions: "all" };
    const matches = [
      { name: "rdp" },
      { name: "logs" },
      { name: "sql/all" },
      { type: "*/roleAssignments" },
      { name: "ip" },
    ];
    const excused = hub(policy, { overrides: matches.map((match) => ({ match, policy: { additions: "ignore" } })) });
    expect(findings(await diff(world, excused))).toEqual([]);
    for (const next of [excused, hub(INFORM)]) {
      expect(findings(await world.sync(hub(policy)))).toHaveLength(7);
      expect(findings(await world.sync(next))).toEqual([]);
    }
    expect(await world.state.declarations.values()).toHaveLength(4);
  });

  test("when it is removed, though no event says so", async () => {
    const world = await settled(ESTATE, { additions: "all" });
    world.start({ events: false });
    world.azure.put(IP, { location: "westeurope" });
    await world.advance(16 * MINUTE);
    expect(await world.statusOf(IP)).toMatchObject({ reason: "Unmanaged" });
    world.azure.remove(IP);
    await world.advance(16 * MINUTE);
    await world.stop();
    expect(await world.statusOf(IP)).toBeUndefined();
    expect((await world.history()).map(({ kind }) => kind)).toContain("reverted");
  });

  test("when it is accepted, for as long as it stays as it was", async () => {
    const world = await settled(ESTATE, { additions: "all", ...CORRECT });
    makeAll(world);
    await world.sync();
    await world.clock.run(accept(world.desk, { kind: "set", set: "hub" }, { reason: "agreed" }));
    expect(findings(await world.report())).toEqual([]);
    expect(findings(await world.sync())).toEqual([]);
    setProperties(world.azure, `${sql.id}/firewallRules/all`, { startIpAddress: "1.0.0.0" });
    expect(findings(await world.sync())).toEqual(["unwanted servers/sql/firewallRules/all"]);
    expect(world.writes()).toEqual([]);
  });
});

test("a member of an exclusive collection is reported once, with its fields", async () => {
  const world = await settled([{ ...sql, exclusive: ["firewallRules"] }], { additions: "all" });
  world.start();
  world.azure.put(`${sql.id}/firewallRules/all`, ANYWHERE);
  await world.advance(MINUTE);
  await world.stop();
  expect(findings(await world.report())).toEqual(["unwanted servers/sql/firewallRules/all"]);
  const drift = (await world.history()).find(({ kind }) => kind === "drift");
  expect(drift.differences.map(({ actual }) => actual)).toEqual(expect.arrayContaining(["0.0.0.0", "255.255.255.255"]));
});

test("a gap excuses what it may write, and an unknown what it may hold", async () => {
  const world = unmanagedWorld();
  makeAll(world);
  const loaded = parseSet(hub({ additions: "access" }));
  loaded.resources.find(({ id }) => id === logs.id).body.properties.networkAcls = { $unknown: "why" };
  const inspect = (gapTargets) =>
    world.clock.run(diffSets(world.engine.context, [{ ...loaded, source: { gaps: [], allowGaps: true, gapTargets } }]));
  const report = await inspect([{ type: "Microsoft.Authorization/roleAssignments", parentId: GROUP }]);
  expect(findings(report).join()).toMatch(/firewallRules/);
  expect(JSON.stringify(report.resources)).not.toMatch(/roleAssignments|203\.0/);
  expect(findings(await inspect([{}])).join()).not.toMatch(/unwanted/);
});

describe("listings", () => {
  const rolesListed = ({ azure }) => azure.calls.filter(({ path }) => /\/(roleAssignments|locks)$/i.test(path));

  test("of role assignments and locks are made once for all groups and sets", async () => {
    const world = createWorld();
    const sets = ["a", "b", "c"].map((name) => set([group(name), group(`${name}2`)], { additions: "all" }, name));
    await world.sync(sets);
    world.azure.clearCalls();
    await world.sync();
    expect(rolesListed(world)).toHaveLength(2);
  });

  test("that fail are unknown, and hide nothing else", async () => {
    const world = unmanagedWorld();
    makeAll(world);
    world.azure.fail({ path: /roleAssignments$/i, status: 403, code: "AuthorizationFailed" });
    const ours = hub({ remediationAction: "inform", additions: "all" });
    for (const report of [await diff(world, ours), await world.sync(ours)]) {
      expect(
        findings(report)
          .map((it) => it.split(" ")[0])
          .sort()
          .join(),
      ).toBe("drifted,drifted,unknown,unwanted,unwanted,unwanted");
    }
  });

  test("fall back to groups when the subscription cannot be read", async () => {
    const world = unmanagedWorld();
    world.azure.put(roleOn(GROUP), owner);
    world.azure.fail({
      path: /^\/subscriptions\/[^/]+\/providers\/Microsoft.Authorization/i,
      status: 403,
      code: "AuthorizationFailed",
    });
    expect(findings(await diff(world, hub({ additions: "access" })))).toEqual(["unwanted roleAssignments/r"]);
  });
});
