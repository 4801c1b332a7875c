/** Creating at ARM's limit when calls leave late or a 429 pauses them, as on a busy machine. */
import { expect, test } from "vitest";
import { create } from "../../bench/create.ts";
import { TOPIC } from "../../bench/support/kinds.ts";
import { SECOND, sleep } from "../../src/base/clock.ts";
import { refusal, withHeaders } from "../../src/simulator/http.ts";

test("writes that reach ARM seconds after their budget was taken get no 429", async () => {
  const { throttledShare, callsOnResources } = await create(TOPIC, 300, 12, ({ azure, clock }) => {
    const end = clock.now() + 7 * SECOND;
    let writes = 0;
    azure.intercept(async ({ method }, proceed) => {
      if (method === "PUT" && writes++ % 10 > 0) await sleep(clock, end - clock.now());
      return proceed();
    });
  });
  expect({ throttledShare, callsOnResources }).toEqual({ throttledShare: 0, callsOnResources: 3 * 300 });
});

test("the tokens that build up in the pause after a 429 are spent", async () => {
  const { least, elapsed } = await create(TOPIC, 600, 1, ({ azure }) => {
    const throttled = withHeaders(refusal(429, "SubscriptionRequestsThrottled", ""), { "retry-after": "4" });
    let writes = 0;
    azure.intercept(async ({ method }, proceed) => (method === "PUT" && ++writes === 340 ? throttled : proceed()));
  });
  // The reserve, which routine work leaves in the bucket, takes four seconds to earn.
  expect(elapsed - least).toBeLessThan(6 * SECOND);
});
