import { expect, test } from "vitest";
import {
  changeOneReads,
  groupWriteReads,
  KINDS_OF_SET,
  operationsBeforeWrite,
  quietSyncReads,
} from "../../bench/store-calls.ts";
import { declarationKey } from "../../src/state/keys.ts";
import { CORRECT, group, set, widget } from "../support/estate.ts";
import { settled } from "../support/world.ts";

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

const EDITS = Object.keys(KINDS_OF_SET).flatMap((kind) => ["change", "remove"].map((edit) => ({ kind, edit })));

test.for(EDITS)("to $edit one resource takes the same reads at any size: $kind", async ({ kind, edit }) => {
  const small = await changeOneReads(3, KINDS_OF_SET[kind], edit);
  expect(await changeOneReads(12, KINDS_OF_SET[kind], edit)).toEqual(small);
  expect(small.writes).toEqual([`${edit === "change" ? "PUT" : "DELETE"} widgets/w0`]);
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

test("a burst of writes to a group reads each member's declaration and record once", async () => {
  expect((await groupWriteReads(30, 20)) - (await groupWriteReads(10, 20))).toBe(2 * 20);
});

test("store operations from an event to its write", async () => {
  expect(await operationsBeforeWrite()).toBe(19);
});
