import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND, sleep } from "../../src/base/clock.ts";
import type { PostReply } from "../../src/notify/post.ts";
import { deleteSet } from "../../src/operations/delete.ts";
import { nonEmptyOutboxes } from "../../src/state/outbox.ts";
import { CORRECT, group, set, widget } from "../support/estate.ts";
import { createWorld } from "../support/world.ts";

const HOOK = { url: "https://hooks.example/TOKEN/hook", format: "webhook" };
const CHAT = { url: "https://hooks.example/TOKEN/chat", format: "slack" };

type Answer = number | "hang" | PostReply;

/** Widgets that are in sync, and receivers that answer as `answers` says, by URL. */
async function notifying(notify: object[], { policy = CORRECT as object, count = 1 } = {}) {
  const answers: Record<string, Answer> = {};
  const posts: { url: string; at: number; ok: boolean; id?: string; type?: string; text: string }[] = [];
  const world = createWorld({
    async post({ url, body }) {
      const answer = answers[url] ?? 200;
      const { id, type } = JSON.parse(body);
      posts.push({ url, at: world.clock.now(), ok: answer === 200, id, type: type?.split(".").at(-1), text: body });
      await sleep(world.clock, answer === "hang" ? 15 * SECOND : 50);
      if (answer === "hang") return { kind: "no-reply", code: "timed out" };
      return typeof answer === "number" ? { kind: "reply", status: answer } : answer;
    },
  });
  const widgets = Array.from({ length: count }, (_, n) => widget(`w${n}`));
  const declare = (notify: object[]) => ({ ...set([group(), ...widgets], policy), notify });
  await world.sync(declare(notify));
  const drift = () => {
    for (const { id } of widgets) {
      world.azure.edit(id, (body) => Object.assign(body, { properties: { size: 2 } }), { caller: "alice@example.com" });
    }
  };
  const received = ({ url }: { url: string }) => posts.filter((post) => post.url === url && post.ok);
  const problems = async () => (await world.report()).notifications;
  return { world, answers, posts, declare, drift, received, problems };
}

test("a repaired drift is two webhook events and one chat message, and creating is none", async () => {
  const { world, posts, drift, received } = await notifying([
    HOOK,
    CHAT,
    { ...CHAT, url: "https://x.example/", minSeverity: "high" },
  ]);
  world.start();
  await world.advance(MINUTE);
  expect(posts).toEqual([]);
  drift();
  await world.advance(HOUR);
  expect(received(HOOK).map(({ type }) => type)).toEqual(["opened", "closed"]);
  expect(received(CHAT).map(({ text }) => text)).toEqual([
    expect.stringMatching(/size.*alice@example.com.*corrected it/),
  ]);
  expect(posts).toHaveLength(3);
  expect(await nonEmptyOutboxes(world.state)).toEqual([]);
});

test("a destination that is added while an incident is open is told of it once", async () => {
  const { world, declare, drift, received } = await notifying([CHAT], { policy: {} });
  drift();
  await world.sync();
  await world.sync(declare([CHAT, HOOK]));
  await world.sync(declare([HOOK, CHAT]));
  expect([received(HOOK).map(({ type }) => type), received(CHAT).length]).toEqual([["opened"], 1]);
});

test("a burst is one chat message, and every step reaches the webhook once", async () => {
  const { world, drift, received } = await notifying([HOOK, CHAT], { count: 30 });
  world.start();
  drift();
  await world.advance(2 * MINUTE);
  expect(received(CHAT).map(({ text }) => JSON.parse(text).text)).toEqual([
    "Armature: 30 incidents in set hub (30 corrected)",
  ]);
  expect(new Set(received(HOOK).map(({ id }) => id)).size).toBe(60);
  expect(received(HOOK)).toHaveLength(60);
});

test.each<Answer>([503, 404, 302, "hang"])(
  "a receiver that answers %s holds up nothing, and catches up",
  async (answer) => {
    const { world, answers, posts, drift, received, problems } = await notifying([HOOK, CHAT]);
    answers[HOOK.url] = answer;
    drift();
    const began = world.clock.now();
    const report = await world.sync();
    expect(world.clock.now() - began).toBeLessThan(20 * SECOND);
    expect(report.resources.map(({ state }) => state)).toEqual(["in-sync", "in-sync"]);
    expect(received(CHAT)).toHaveLength(1);
    expect(report.notifications).toMatchObject([{ set: "hub", destination: 1, format: "webhook", pending: 2 }]);
    expect(JSON.stringify([report, world.logs, await world.history()])).not.toContain("TOKEN");

    answers[HOOK.url] = 200;
    world.restart();
    await world.sync();
    expect(received(HOOK).map(({ type }) => type)).toEqual(["opened", "closed"]);
    expect(new Set(posts.filter(({ type }) => type === "opened").map(({ text }) => text)).size).toBe(1);
    expect(await problems()).toBeUndefined();
  },
);

test("Retry-After is kept, even by the next sync", async () => {
  const { world, answers, posts, drift } = await notifying([HOOK]);
  answers[HOOK.url] = { kind: "reply", status: 429, retryAfter: HOUR };
  drift();
  await world.sync();
  answers[HOOK.url] = 200;
  world.restart();
  await world.sync();
  expect(posts).toHaveLength(1);
  await world.advance(HOUR + MINUTE);
  await world.sync();
  expect(posts).toHaveLength(3);
});

test("steps are retried for a day, and their loss is then shown", async () => {
  const { world, answers, posts, drift, problems } = await notifying([HOOK], { policy: { ...CORRECT, resync: "24h" } });
  answers[HOOK.url] = 500;
  world.start();
  drift();
  await world.advance(DAY - HOUR);
  expect(await problems()).toMatchObject([{ pending: 2, dropped: 0 }]);
  await world.advance(2 * HOUR);
  expect(await problems()).toMatchObject([{ pending: 0, dropped: 2 }]);
  expect(posts.length).toBeLessThan(300);
});

test.each([
  [400, 2],
  [410, 1],
])("HTTP %i is final", async (status, attempts) => {
  const { world, answers, posts, drift, problems } = await notifying([HOOK]);
  answers[HOOK.url] = status;
  drift();
  await world.sync();
  await world.sync();
  expect(posts).toHaveLength(attempts);
  expect(await problems()).toMatchObject([{ pending: 0, dropped: 2, message: expect.stringContaining(`${status}`) }]);
});

test("the timer finds steps whose message, signal and lease were lost, as to a worker of 0.1.0", async () => {
  const { world, answers, drift, received } = await notifying([HOOK]);
  answers[HOOK.url] = 500;
  drift();
  await world.sync();
  for (const table of ["leases", "signals"] as const) {
    for (const row of await world.store.list({ table })) await world.store.delete({ table, ...row }, row.version);
  }
  answers[HOOK.url] = 200;
  world.restart();
  world.start();
  await world.advance(MINUTE);
  expect(received(HOOK)).toHaveLength(2);
});

test("a crash between sending a step and deleting it repeats the step under its id", async () => {
  const { world, drift, received } = await notifying([HOOK]);
  const { store } = world;
  world.restart({
    ...store,
    delete: (at, version) => (at.table === "outbox" ? Promise.reject(new Error("crash")) : store.delete(at, version)),
  });
  drift();
  await expect(world.sync()).rejects.toThrow("crash");
  world.restart(store);
  await world.sync();
  const [first, second] = received(HOOK);
  expect(received(HOOK).map(({ type }) => type)).toEqual(["opened", "opened", "closed"]);
  expect(second?.id).toBe(first?.id);
});

test("a mended URL gets what was waiting, and a removed destination is forgotten", async () => {
  const { world, answers, declare, drift, received, problems } = await notifying([HOOK, CHAT]);
  Object.assign(answers, { [HOOK.url]: 404, [CHAT.url]: 404 });
  drift();
  await world.sync();
  const mended = { ...HOOK, url: "https://hooks.example/right" };
  await world.sync(declare([mended]));
  expect(received(mended)).toHaveLength(2);
  expect(await problems()).toBeUndefined();
  expect(await nonEmptyOutboxes(world.state)).toEqual([]);
});

test("a deleted set still tells how its incidents ended", async () => {
  const { world, drift, received } = await notifying([HOOK], { policy: {} });
  drift();
  await world.sync();
  await world.clock.run(deleteSet(world.desk, "hub", { prune: false }));
  await world.sync();
  expect(received(HOOK).map(({ type }) => type)).toEqual(["opened", "closed"]);
});

test.each([
  [{}, "armature reconcile"],
  [{ remediationAction: "inform" }, "armature status hub"],
])("drift that is left under %j names a command that works", async (policy, command) => {
  const { world, declare, drift, received } = await notifying([CHAT], { policy: {} });
  await world.sync({ ...declare([CHAT]), policy });
  drift();
  await world.sync();
  const [{ text }] = received(CHAT);
  expect(text.match(/armature (reconcile|status hub)/g)).toEqual([command]);
});
