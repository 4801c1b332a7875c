/** An upgrade alone never writes to or deletes what release 0.1.0 left alone. Each behaviour in `edition.ts` has cases. */
import { describe, expect, test } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { knownTypes } from "../../src/catalog/facts.ts";
import { hadFactsInFirstRelease } from "../../src/observe/children.ts";
import { INTRODUCED_IN } from "../../src/state/edition.ts";
import { nameKey } from "../../src/state/keys.ts";
import { CORRECT, group, resource, rule, SUBSCRIPTION, securityGroup, set, widget } from "../support/estate.ts";
import { createWorld } from "../support/world.ts";

const PRUNE = { prune: true, maxPrune: 10 };
const INFORM = { remediationAction: "inform" };
const guard = (type, body, policy) => ({
  ...set([{ type, apiVersion: "2024-05-01", selector: {}, body }], policy, "guard"),
  subscription: SUBSCRIPTION.split("/")[2],
});
const closing = guard("Contoso.Things/widgets", { properties: { open: false } }, CORRECT);
const openWidget = widget("w", { open: true });

/** `before` is synced by this release. `sets` are then stored as 0.1.0 stores them, and `change` is made. */
function drifted(declared, change) {
  const sets = [set([group(), declared], CORRECT)];
  return { before: sets, sets, change: (azure) => azure.edit(declared.id, change), write: /^(PUT|PATCH) / };
}

function pruned(parent, child) {
  const change = (azure) => azure.put(`${parent.id}/${child}`, { properties: {} });
  return { before: [set([group(), parent], PRUNE)], sets: [set([group()], PRUNE)], change, write: /^DELETE / };
}

const seeding =
  ({ id, body }) =>
  (azure) =>
    azure.seed(id, body);
const policy = { tenantId: "t", objectId: "o", permissions: { secrets: ["get"] } };
const restriction = { name: "office", ipAddress: "203.0.113.0/24", action: "Allow", priority: 1 };

const CASES = {
  selectorsCorrectDeclared: {
    "a resource that a set only informs about": {
      sets: [set([widget("w", {})], INFORM), closing],
      change: seeding(openWidget),
      write: /^PUT widgets/,
    },
  },
  selectorsActOnChildren: {
    "a forbidden security rule": {
      sets: [
        guard("Microsoft.Network/networkSecurityGroups/securityRules", {}, { complianceType: "mustnothave", ...PRUNE }),
      ],
      change: seeding(securityGroup("nsg", [rule("rdp", 100, "3389")])),
      write: /^DELETE securityRules/,
    },
  },
  selectorsUsePlanner: {},
  deletesDespiteDefaultChildren: {
    "a type without facts": pruned(widget("w"), "auditSettings/default"),
    "a type that gained its facts later": pruned(
      resource("Microsoft.Devices/provisioningServices", "dps"),
      "settings/default",
    ),
  },
  correctsNewlyFoundDrift: {
    "a pinned key version": drifted(widget("w", { keyVersion: "" }), (body) => (body.properties.keyVersion = "7f")),
    "an access policy that gained an application": drifted(
      resource("Microsoft.KeyVault/vaults", "kv", { properties: { tenantId: "t", accessPolicies: [policy] } }),
      (body) => (body.properties.accessPolicies[0].applicationId = "app"),
    ),
    "a default action that voids a site's restrictions": drifted(
      resource("Microsoft.Web/sites", "app", { properties: { siteConfig: { ipSecurityRestrictions: [restriction] } } }),
      (body) => (body.properties.siteConfig.ipSecurityRestrictionsDefaultAction = "Allow"),
    ),
    "a flag that is on when it is absent": drifted(
      widget("w", { requiresClientAuthorization: false }),
      (body) => delete body.properties.requiresClientAuthorization,
    ),
  },
  repairsDespiteUnreadyGroup: {},
  retriesAfterGrace: {},
};

async function upgraded({ before = [], sets, change }) {
  const world = createWorld();
  await world.sync(before);
  await world.apply(sets);
  for (const { name } of sets) {
    await world.state.heads.update(nameKey(name), (head) => ({ ...head, edition: undefined }));
  }
  change(world.azure);
  world.azure.clearCalls();
  await world.sync();
  return world;
}

test("every behaviour that waits for an edition is listed here", () => {
  expect(Object.keys(CASES)).toEqual(Object.keys(INTRODUCED_IN));
});

describe.each(Object.entries(CASES).filter(([, cases]) => Object.keys(cases).length > 0))("%s", (_behaviour, cases) => {
  test.each(Object.entries(cases))(
    "%s is only reported, with the reason, until its set is applied again",
    async (_name, story) => {
      const world = await upgraded(story);
      expect(world.writes()).toEqual([]);
      expect((await world.report()).resources.filter(({ state }) => state !== "in-sync")).toMatchObject([
        { message: expect.stringMatching(/stored by Armature 0\.1\.0.*apply the set again/) },
      ]);
      expect((await world.apply(story.sets)).filter(({ changed }) => changed)).toEqual([]);
      await world.sync();
      expect(world.writes()).toEqual([expect.stringMatching(story.write)]);
    },
  );
});

test("selectorsUsePlanner: a selector sends the PATCH of 0.1.0, and no PUT, until its set is applied again", async () => {
  const change = (azure) => {
    seeding(openWidget)(azure);
    azure.fail({ method: "PATCH", status: 405, code: "MethodNotAllowed" });
  };
  const world = await upgraded({ sets: [closing], change });
  expect(world.writes()).toEqual(["PATCH widgets/w"]);
  await world.sync(closing);
  expect(world.writes()).toEqual(["PATCH widgets/w", "PUT widgets/w"]);
});

test("repairsDespiteUnreadyGroup: a repair waits for a group that has failed, until its set is applied again", async () => {
  const world = createWorld();
  const content = set([{ ...group(), body: { ...group().body, tags: { team: "a" } } }, widget("w")], {
    ...CORRECT,
    adopt: true,
  });
  for (const it of [group(), widget("w")]) seeding(it)(world.azure);
  const path = /resourceGroups\/rg(\/providers\/Microsoft\.Resources\/tags\/default)?$/i;
  for (const method of ["PUT", "PATCH"]) world.azure.fail({ method, path, status: 400, code: "InvalidParameter" });
  await world.sync(content);
  await world.state.heads.update(nameKey("hub"), (head) => ({ ...head, edition: undefined }));
  world.azure.edit(widget("w").id, (body) => (body.properties.size = 2));
  world.azure.clearCalls();
  const repairs = () => world.writes().filter((write) => write.includes("widgets"));

  await world.sync();
  expect(repairs()).toEqual([]);
  expect(await world.statusOf(widget("w").id)).toMatchObject({ state: "drifted", reason: "DependencyNotReady" });
  await world.sync(content);
  expect(repairs()).toEqual(["PUT widgets/w"]);
});

test("retriesAfterGrace: a repair that left its resource failed is not tried again until its set is applied again", async () => {
  const world = createWorld();
  const nsg = securityGroup();
  const content = set([group(), nsg], { correctDrift: { enabled: true, after: "5m" } });
  await world.sync(content);
  await world.state.heads.update(nameKey("hub"), (head) => ({ ...head, edition: undefined }));
  world.start();
  world.azure.clearCalls();
  const mend = world.azure.fail({ method: "PUT", operation: true });
  world.azure.remove(nsg.id);
  await world.advance(HOUR);
  mend();
  await world.advance(2 * HOUR);
  expect(world.writes()).toHaveLength(1);
  expect((await world.statusOf(nsg.id)).message).toMatch(/stored by Armature 0\.1\.0.*apply the set again/);
  await world.apply(content);
  await world.advance(HOUR);
  expect(world.azure.get(nsg.id).properties.provisioningState).toBe("Succeeded");
});

test("drift that 0.1.0 would have corrected still is", async () => {
  const change = (body) => Object.assign(body.properties, { keyVersion: "7f", size: 2 });
  expect((await upgraded(drifted(widget("w", { keyVersion: "", size: 1 }), change))).writes()).toEqual([
    "PUT widgets/w",
  ]);
});

test("somebody's child is not blamed on the edition", async () => {
  const world = await upgraded(pruned(widget("w"), "parts/theirs"));
  expect((await world.statusOf(widget("w").id)).message).toMatch(/not ours: widgets\/w\/parts\/theirs$/);
});

test("a type that gains facts is named in `FACTS_ADDED_LATER`", () => {
  expect(knownTypes().filter(hadFactsInFirstRelease)).toHaveLength(262);
});
