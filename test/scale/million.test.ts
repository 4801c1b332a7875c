import { expect, test } from "vitest";
import { simulatePeriods } from "../../bench/million.ts";

test("one period sees every copied subscription, and reconciles only what has drifted", async () => {
  const [period] = await simulatePeriods(60, [5]);
  expect(period).toMatchObject({ shown: 300, repaired: 3, reconciledIn: 3, writes: 3, deletes: 0, throttled: 0 });
});
