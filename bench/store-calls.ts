/** Work in the store, counted in rows, for the cases in which it must not grow with the estate. */
import { MINUTE, SECOND } from "../src/base/clock.ts";
import { parseId } from "../src/spec/id.ts";
import { createMemoryStore } from "../src/store/memory.ts";
import type { Store } from "../src/store/store.ts";
import { CORRECT, GROUP, group, rule, securityGroup, set, sqlServer, widget } from "../test/support/estate.ts";
import { createWorld } from "../test/support/world.ts";
import { number, type Options, report } from "./support/figures.ts";

/** A listing counts as one read for each row, and as one if it is empty. */
function counted(store: Store, counts: { reads: number; writes: number }): Store {
  const count = <T>(kind: keyof typeof counts, call: Promise<T>): Promise<T> =>
    call.then((result) => {
      counts[kind] += Array.isArray(result) ? Math.max(1, result.length) : 1;
      return result;
    });
  return {
    get: (address) => count("reads", store.get(address)),
    list: (range) => count("reads", store.list(range)),
    put: (address, value, expected) => count("writes", store.put(address, value, expected)),
    delete: (address, expected) => count("writes", store.delete(address, expected)),
  };
}

/** Resources of one type in one group, shared evenly among the sets, and all in sync. */
async function estateOf(size: number, setCount = 1, { policy, entries = [], pools }: Extras = {}) {
  const counts = { reads: 0, writes: 0 };
  const world = createWorld({ store: counted(createMemoryStore(), counts) });
  const resources = Array.from({ length: size }, (_, index) => widget(`w${index}`));
  const setOf = (members: object[], index: number) => ({
    ...set([...members, ...entries], { ...CORRECT, ...policy }, `set-${index}`),
    ...(pools && { pools }),
  });
  const shares = Array.from({ length: setCount }, (_, at) => resources.filter((_, index) => index % setCount === at));
  world.azure.seed(GROUP, group().body);
  for (const [index, share] of shares.entries()) {
    for (const { id, body } of share) world.azure.seed(id, { ...body, tags: { "armature-part-of": `set-${index}` } });
  }
  const sets = shares.map(setOf);
  await world.sync(sets);
  world.restart();
  world.azure.clearCalls();
  const during = async (work: () => Promise<unknown>): Promise<typeof counts> => {
    Object.assign(counts, { reads: 0, writes: 0 });
    await work();
    return { ...counts };
  };
  return { world, resources, sets, setOf, during };
}

export async function quietSyncReads(size: number, setCount: number): Promise<number> {
  const { world, sets, during } = await estateOf(size, setCount);
  return (await during(() => world.sync(sets))).reads;
}

/** The engine hears of the change as the Functions app does. No timer runs, so no resync is counted. */
async function serving(size: number, extras?: Extras) {
  const estate = await estateOf(size, 1, extras);
  const { world } = estate;
  world.queue.consume((message) => world.engine.handle(message), { concurrency: 32 });
  world.azure.onEvent = (event) => void world.engine.onEvents([event]);
  return estate;
}

/** What a set has besides its named resources and its policy of correcting drift. */
interface Extras {
  policy?: object;
  entries?: object[];
  pools?: object[];
}

/** Matches every resource of the estate. */
const SELECTOR = {
  key: "located",
  type: parseId(widget("w0").id)?.type,
  apiVersion: widget("w0").apiVersion,
  subscription: parseId(GROUP)?.subscription,
  selector: {},
  policy: { remediationAction: "inform" },
  body: { location: widget("w0").body.location },
};

export const KINDS_OF_SET: Record<string, Extras> = {
  plain: { policy: { prune: true } },
  "with `additions`": { policy: { prune: true, additions: "all" } },
  "with a selector": { policy: { prune: true }, entries: [SELECTOR] },
  "with `exclusive`": { policy: { prune: true }, entries: [{ ...sqlServer(), exclusive: ["firewallRules"] }] },
};

export async function changeOneReads(
  size: number,
  extras: Extras,
  edit: "change" | "remove",
): Promise<{ reads: number; writes: string[] }> {
  const { world, resources, setOf, during } = await serving(size, extras);
  const edited = edit === "change" ? [widget("w0", { size: 2 })] : [];
  const { reads } = await during(async () => {
    await world.apply(setOf([...edited, ...resources.slice(1)], 0));
    await world.clock.run(world.engine.onSetChanged("set-0"));
    await world.advance(MINUTE);
    // An event may be delivered twice.
    await world.clock.run(world.engine.onSetChanged("set-0"));
    await world.advance(SECOND);
  });
  return { reads, writes: world.writes() };
}

/** The writes are spread over a second, and each event is an invocation of its own. */
export async function groupWriteReads(size: number, writes: number): Promise<number> {
  const { world, during } = await serving(size);
  for (let index = 0; index < writes; index++) {
    world.clock.after((index * SECOND) / writes, () => world.azure.edit(GROUP, () => {}));
  }
  return (await during(() => world.advance(MINUTE))).reads;
}

/** Of a second repair, because a process reads a few documents only once. */
export async function operationsBeforeWrite(kind: "plain" | "security group"): Promise<number> {
  const groups = kind === "plain" ? [] : ["a", "b"].map((name) => securityGroup(name));
  const properties = kind === "plain" ? { size: 9 } : { securityRules: [rule("ssh", 100, "22")] };
  const { world, resources, during } = await serving(2, { entries: groups });
  let operations = 0;
  for (const { id } of kind === "plain" ? resources : groups) {
    await world.advance(10 * SECOND);
    world.azure.clearCalls();
    const { reads, writes } = await during(async () => {
      world.azure.edit(id, (body) => Object.assign(body, { properties }));
      if (!(await world.clock.runUntil(() => world.azure.writes.length > 0, MINUTE))) throw new Error("no repair");
    });
    operations = reads + writes;
  }
  return operations;
}

export async function run({ scale }: Options): Promise<void> {
  const scaled = (size: number): number => Math.round(size * scale);
  const [one, many] = [await quietSyncReads(scaled(2000), 1), await quietSyncReads(scaled(2000), scaled(200))];
  report({
    measure: `Quiet \`sync\` of ${number(scaled(2000))} resources in ${scaled(200)} sets`,
    measured: `${number(many)} store reads, ${number(many / one, 2)} times those of one set`,
    target: "under twice",
    holds: many < 2 * one,
  });
  for (const [kind, extras] of Object.entries(KINDS_OF_SET)) {
    const changing = await changeOneReads(scaled(5000), extras, "change");
    const removing = await changeOneReads(scaled(5000), extras, "remove");
    report({
      measure: `Changing one of ${number(scaled(5000))} resources, ${kind}`,
      measured: `${number(changing.reads)} store reads; ${number(removing.reads)} to remove and prune it`,
      target: "under 300",
      holds: Math.max(changing.reads, removing.reads) < 300,
    });
  }
  const [single, burst] = [await groupWriteReads(scaled(1000), 1), await groupWriteReads(scaled(1000), 100)];
  report({
    measure: `100 writes to a group of ${number(scaled(1000))}`,
    measured: `${number(burst)} store reads; ${number(single)} for one write`,
    target: "the members are read once",
    holds: burst - single < scaled(1000),
  });
  for (const kind of ["plain", "security group"] as const) {
    const operations = await operationsBeforeWrite(kind);
    report({
      measure: `Store operations from an event to its write, ${kind}`,
      measured: String(operations),
      target: "at most 20",
      holds: operations <= 20,
    });
  }
}
