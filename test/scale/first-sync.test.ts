import { expect, test, vi } from "vitest";
import { mixedEstate, seed, setOf } from "../../bench/support/estate.ts";
import { createWorld } from "../support/world.ts";

test("a first sync of what exists reconciles most resources once, and stops reserving writes for them", async () => {
  const world = createWorld({ simulator: { throttle: false } });
  const estate = mixedEstate(120, { perParent: 5 });
  seed(world.azure, estate);
  const put = vi.spyOn(world.store, "put");
  const reserve = vi.spyOn(world.engine.context.cloud, "reserve");
  const { resources } = await world.sync(setOf(estate));

  expect(resources.filter(({ state }) => state === "in-sync")).toHaveLength(120);
  expect(put.mock.calls.filter(([{ table }]) => table === "records").length).toBeLessThan(1.25 * 120);
  expect(
    put.mock.calls.filter(([{ table, key }]) => table === "leases" && key.startsWith("resource:")).length,
  ).toBeLessThan(1.4 * 120);
  expect(reserve.mock.calls.length).toBeLessThan(120 / 3);
});
