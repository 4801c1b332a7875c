import { expect, test } from "vitest";
import {
  changeOneReads,
  groupWriteReads,
  KINDS_OF_SET,
  operationsBeforeWrite,
  quietSyncReads,
} from "../../bench/store-calls.ts";
import { accept } from "../../src/operations/accept.ts";
import { declarationKey, nameKey } from "../../src/state/keys.ts";
import { poolSet } from "../pools/fixture.ts";
import { CORRECT, group, set, widget } from "../support/estate.ts";
import { createWorld, settled } from "../support/world.ts";

test("a quiet sync of many sets reads under twice what one set does", async () => {
  expect(await quietSyncReads(100, 10)).toBeLessThan(2 * (await quietSyncReads(100, 1)));
});

test("a quiet sync still restores a declaration that was lost", async () => {
  const world = await settled([widget("a")]);
  const key = declarationKey(widget("a").id, "hub");
  await world.state.declarations.update(key, () => undefined);
  await world.sync();
  expect(await world.state.declarations.read(key)).toMatchObject({ body: widget("a").body });
});

test("a sync of a small revision restores a declaration that was lost, and finds its drift", async () => {
  const world = await settled([widget("a"), widget("b")]);
  await world.state.declarations.update(declarationKey(widget("a").id, "hub"), () => undefined);
  world.azure.edit(widget("a").id, (body) => (body.properties.size = 9));
  await world.sync(set([group(), widget("a"), widget("b", { size: 2 })]));
  expect(await world.statusOf(widget("a").id)).toMatchObject({ state: "drifted" });
});

const EDITS = Object.keys(KINDS_OF_SET).flatMap((kind) => ["change", "remove"].map((edit) => ({ kind, edit })));

test.for(EDITS)("to $edit one resource takes the same reads at any size: $kind", async ({ kind, edit }) => {
  const small = await changeOneReads(3, KINDS_OF_SET[kind], edit);
  expect(await changeOneReads(12, KINDS_OF_SET[kind], edit)).toEqual(small);
  expect(small.writes).toEqual([`${edit === "change" ? "PUT" : "DELETE"} widgets/w0`]);
});

test("to change one resource of a set with a pool takes the same reads at any size", async () => {
  const { resources, pools } = poolSet({ replicas: 1 });
  const extras = { entries: resources, pools };
  const small = await changeOneReads(3, extras, "change");
  expect(await changeOneReads(12, extras, "change")).toEqual(small);
  expect(small.writes).toEqual(["PUT widgets/w0"]);
});

test("a resource is not pruned while Azure's copy of one that changed in an earlier revision still names it", async () => {
  const [user, target] = [widget("user", { peer: widget("target").id }), widget("target")];
  const policy = { ...CORRECT, prune: true };
  const world = await settled([user, target, widget("other")], policy);
  world.azure.fail({ method: "PUT", status: 400, code: "InvalidParameter", times: Infinity });
  await world.sync(set([group(), widget("user", { peer: "none" }), target, widget("other")], policy));
  world.start();
  await world.apply(set([group(), widget("user", { peer: "none" }), widget("other")], policy));
  await world.advance(20_000);
  await world.stop();
  expect(await world.statusOf(target.id)).toMatchObject({ state: "unwanted", reason: "InUse" });
});

test("a revision that is declared by its changes leaves nothing for a whole reconcile to store", async () => {
  const world = await settled([widget("a"), widget("b")], CORRECT);
  const added = { ...group("other"), dependsOn: [widget("b").id] };
  await world.apply(set([group(), widget("a", { size: 2 }), widget("b"), added], CORRECT));
  const reconcile = async () => {
    const key = { kind: "set", set: "hub" } as const;
    await world.clock.run(world.engine.handle({ key, cause: "look", urgent: false, at: world.clock.now() }));
    return world.dump(["sets", "declarations"]);
  };
  const byChanges = await reconcile();
  expect(byChanges).toContain("resourceGroups/other");
  expect(await reconcile()).toBe(byChanges);
});

/** As the Functions app hears of a revision, with no later `look` at the whole set. */
async function declare(world, content, how = {}) {
  await world.apply(content, how);
  const key = { kind: "set", set: "hub" } as const;
  await world.clock.run(world.engine.handle({ key, cause: "dependency", urgent: false, at: world.clock.now() }));
}

test("a revision after an acceptance gives every declaration format 1 again", async () => {
  const world = await settled([widget("a"), widget("b")]);
  world.azure.edit(widget("a").id, (body) => (body.properties.size = 2));
  await world.sync();
  await accept(world.desk, { kind: "resource", id: widget("a").id }, { reason: "more room" });
  await world.sync();
  await declare(world, set([group(), widget("a", { size: 2 }), widget("b")]));
  expect(await world.dump(["declarations"])).not.toContain('"format":2');
});

test("an approval does not outlive a head that was lost", async () => {
  const world = createWorld();
  const replaceable = { ...widget("a"), policy: { onImmutable: "replace" } };
  await world.sync(set([group(), replaceable]), { allowPrune: true });
  expect(await world.dump(["declarations"])).toContain("approvedAt");
  await world.state.heads.update(nameKey("hub"), () => undefined);
  await declare(world, set([group(), replaceable, widget("b")]));
  expect(await world.dump(["declarations"])).not.toContain("approvedAt");
});

test("a burst of writes to a group reads each member's declaration and record once", async () => {
  expect((await groupWriteReads(30, 20)) - (await groupWriteReads(10, 20))).toBe(2 * 20);
});

test("store operations from an event to its write", async () => {
  expect(await operationsBeforeWrite("plain")).toBe(19);
  expect(await operationsBeforeWrite("security group")).toBe(23);
});
