import { expect, test, vi } from "vitest";
import { budgetUse, createBudget } from "../../src/arm/budget/budget.ts";
import { retryingCloud } from "../../src/arm/retrying.ts";
import { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import { GROUP, NETWORK, refusal, SUBSCRIPTION, scriptedCloud, WRITE } from "./support.ts";

const left = (kind, count) => ({ [`x-ms-ratelimit-remaining-subscription-${kind}`]: String(count) });
/** Serves as an empty listing, and as the network. */
const OK = { body: { id: NETWORK.id, value: [] } };
const THROTTLED = refusal(429, "SubscriptionRequestsThrottled", "", { "retry-after": "30" });
const GROUP_TARGET = { id: GROUP, apiVersion: "1" };
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

/** Two workers on one store. The first is given these replies, and the second always succeeds. */
function twoWorkers(replies = [OK]) {
  const clock = new VirtualClock();
  const store = createMemoryStore();
  const worker = (script) => scriptedCloud(script, { clock, budget: createBudget({ store, clock }) });
  const [first, second] = [worker(replies), worker([OK])];
  return { clock, store, one: first.cloud, two: second.cloud, requests: first.requests };
}

test("a 429 pauses its bucket alone, for every worker and for a held permit", async () => {
  const { clock, store, one, two, requests } = twoWorkers([THROTTLED, OK]);
  const permit = await one.reserve("write", NETWORK.id);
  await one.put(NETWORK, {}, WRITE);
  expect((await one.put(NETWORK, {}, { ...WRITE, permit })).failure).toMatchObject({
    class: "deferred",
    retryAfter: 30_000,
  });
  expect(requests).toHaveLength(1);
  expect(await budgetUse(store, clock.now())).toContainEqual(
    expect.objectContaining({
      subscription: SUBSCRIPTION,
      bucket: "writes",
      size: 200,
      pausedUntil: clock.now() + 30_000,
    }),
  );
  await clock.advance(29_999);
  expect((await two.put(GROUP_TARGET, {}, { ...WRITE, urgent: true })).failure.class).toBe("deferred");
  expect((await two.get(NETWORK)).kind).toBe("present");
  expect((await two.delete(NETWORK, WRITE)).kind).toBe("done");
  expect((await two.put({ id: "/subscriptions/other/resourceGroups/g", apiVersion: "1" }, {}, WRITE)).kind).toBe(
    "done",
  );
  await clock.advance(1);
  expect((await two.put(NETWORK, {}, WRITE)).kind).toBe("done");
});

test.for(["Microsoft.Network/routeTables", "Microsoft.Unheard/ofs"])(
  "a 429 from %s pauses only that provider",
  async (type) => {
    const { one, two } = twoWorkers([refusal(429, "429", "", { "retry-after": "9", ...left("writes", 150) })]);
    const target = (name) => ({ id: `${GROUP}/providers/${type}/${name}`, apiVersion: "1" });
    await one.put(target("a"), {}, WRITE);
    expect((await two.put(target("b"), {}, WRITE)).failure).toMatchObject({ class: "deferred", retryAfter: 9000 });
    expect((await two.put(GROUP_TARGET, {}, WRITE)).kind).toBe("done");
  },
);

test.for([
  refusal(429, "RetryableError", "", { "retry-after": "9" }),
  refusal(429, "OperationNotAllowed", "", { "x-ms-ratelimit-remaining-resource": "Microsoft.Compute/PutVMResource;0" }),
])("a 429 about one resource pauses nothing: $body.error.code", async (reply) => {
  const { one, two } = twoWorkers([reply]);
  await one.put(NETWORK, {}, WRITE);
  expect((await two.put(NETWORK, {}, WRITE)).kind).toBe("done");
});

test("waiting callers get turns a little less than one token apart, keep them, and urgent calls pass them by", async () => {
  const { clock, store, one } = twoWorkers([{ ...OK, headers: left("writes", 199) }]);
  await one.put(GROUP_TARGET, {}, WRITE);
  await clock.advance(10_000);
  const put = vi.spyOn(store, "put");
  const results = await times(1160, (index) => one.reserve("write", `${GROUP}${index}`));
  expect(put).toHaveBeenCalledTimes(1);
  const waits = results.slice(160).map((result) => Math.round((result.failure.retryAfter - 100) / (100 / 1.2)));
  expect(waits).toEqual(waits.map((_, index) => index));
  expect(await one.reserve("write", `${GROUP}500`)).toEqual(results[500]);

  const urgent = await times(41, (index) => one.reserve("write", `${GROUP}-${index}`, { urgent: true }));
  expect(urgent.filter((result) => result.kind === "permit")).toHaveLength(40);
  expect(urgent[40].failure.retryAfter).toBe(100);
});

test("a permit is spent or given back once, and its write does not wait on the store", async () => {
  const { clock, store, one } = twoWorkers();
  const [used, unused] = await times(2, () => one.reserve("write", GROUP));
  await Promise.all([unused.release(), unused.release()]);
  const put = vi.spyOn(store, "put").mockRejectedValue(new Error("down"));
  expect((await one.put(GROUP_TARGET, {}, { ...WRITE, permit: used })).kind).toBe("done");
  put.mockRestore();
  await used.release();
  // The refund is saved with the next token that is taken.
  await one.reserve("write", GROUP);
  expect(await budgetUse(store, clock.now())).toMatchObject([{ bucket: "writes", left: 198 }]);
});

test("follow-up reads share a later write to the store, and are counted even if another worker writes first", async () => {
  const { clock, store, one, two } = twoWorkers([{ ...OK, headers: left("reads", 249) }]);
  await one.get(NETWORK);
  const put = vi.spyOn(store, "put");
  for (let read = 0; read < 3; read++) await one.get(NETWORK, { followUp: true });
  expect(put).not.toHaveBeenCalled();
  await two.get(NETWORK);
  await one.get(NETWORK);
  expect(await budgetUse(store, clock.now())).toContainEqual(expect.objectContaining({ bucket: "reads", left: 244 }));
});

test("tokens whose calls have not reached ARM hold back the refill, for every worker, until they have", async () => {
  const { clock, store, one } = twoWorkers([{ ...OK, headers: left("writes", 199) }]);
  const tokens = async () => (await budgetUse(store, clock.now()))[0].left;
  await one.put(GROUP_TARGET, {}, WRITE);
  await clock.advance(1000);
  const permits = await times(160, (index) => one.reserve("write", `${GROUP}${index}`));
  await clock.advance(5000);
  expect(await tokens()).toBeLessThan(70);
  await Promise.all(permits.map((permit) => one.put(GROUP_TARGET, {}, { ...WRITE, permit })));
  await clock.advance(16_000);
  expect(await tokens()).toBe(200);
});

test("the tokens of a worker that has died stop holding back the refill", async () => {
  const { clock, store, one } = twoWorkers();
  await times(160, (index) => one.reserve("write", `${GROUP}${index}`));
  await clock.advance(180_000);
  expect(await budgetUse(store, clock.now())).toMatchObject([{ bucket: "writes", left: 200 }]);
});

test("a header that agrees with the model costs no write, and one that does not is obeyed", async () => {
  const { clock, store, one } = twoWorkers([249, 248, 60].map((count) => ({ ...OK, headers: left("reads", count) })));
  await one.get(GROUP_TARGET);
  const put = vi.spyOn(store, "put");
  await one.get(GROUP_TARGET);
  expect(put).toHaveBeenCalledTimes(1);
  await one.get(GROUP_TARGET);
  expect(await budgetUse(store, clock.now())).toMatchObject([{ bucket: "reads", left: 60 }]);
});

test.for(["Microsoft.Network/virtualNetworks", "Microsoft.Storage/storageAccounts"])(
  "50 pages of %s go at once",
  async (type) => {
    const { one } = twoWorkers();
    const pages = await times(50, () => one.list(`${GROUP}/providers/${type}`, "1"));
    expect(pages.filter((page) => page.kind !== "page")).toEqual([]);
  },
);

test("a failing store defers the call, and a patient reader gives up on it", async () => {
  const { clock, store, one, requests } = twoWorkers();
  vi.spyOn(store, "put").mockRejectedValue(new Error("down"));
  const { failure } = await clock.run(retryingCloud(one, clock).get(NETWORK), 5000);
  expect([failure.class, requests]).toEqual(["deferred", []]);
});

test("a patient reader waits out the budget, but not a pause of over a minute", async () => {
  const { clock, one } = twoWorkers([THROTTLED, OK, refusal(429, "Slow", "", { "retry-after": "600" })]);
  const patient = retryingCloud(one, clock, { attempts: 1 });
  await one.get(NETWORK);
  expect((await clock.run(patient.get(NETWORK))).kind).toBe("present");
  await one.get(NETWORK);
  expect((await clock.run(patient.get(NETWORK), 1)).failure.class).toBe("deferred");
});
