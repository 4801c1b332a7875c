/**
 * The set reconciler's two paths are run side by side on random revisions, and must come to the same end.
 * Set `SHORT_PATH_SEEDS` to run more seeds.
 */
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { seededRandom } from "../../src/base/random.ts";
import { accept } from "../../src/operations/accept.ts";
import { deleteSet } from "../../src/operations/delete.ts";
import { parseId } from "../../src/spec/id.ts";
import { nameKey } from "../../src/state/keys.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import type { Store } from "../../src/store/store.ts";
import { child, GROUP, group, set, widget } from "../support/estate.ts";
import { createWorld, type World } from "../support/world.ts";

const SEEDS = Array.from({ length: Number(process.env.SHORT_PATH_SEEDS ?? 2) }, (_, index) => index + 1);
const REVISIONS = 12;
const NAMES = "a b c d e f g h i j".split(" ");
const SETS = ["hub", "spoke"];

/** A set's row without a shortlist, as release 0.1.0 writes it, always leads to the full path. */
function withoutShortlists(store: Store): Store {
  const put: Store["put"] = (address, value, expected) =>
    store.put(address, address.table === "sets" ? { ...value, shortlist: undefined } : value, expected);
  return { get: (it) => store.get(it), list: (it) => store.list(it), delete: (...it) => store.delete(...it), put };
}

/** No timer runs, so no resync makes up for a resource that a revision fails to enqueue. */
function serve(store: Store): World {
  const world = createWorld({ store });
  world.azure.seed(GROUP, group().body);
  world.queue.consume((message) => world.engine.handle(message), { concurrency: 32 });
  return world;
}

interface Member {
  set: string;
  size: number;
  peer?: string;
  part?: boolean;
  exclusive?: boolean;
  policy?: object;
}

const POLICIES = [{}, { maxPrune: 1 }, { prune: false }, { additions: "all" }, { remediationAction: "inform" }];
const OVERRIDES = [undefined, { complianceType: "mustnothave" }, { prune: false }, { onImmutable: "replace" }];
const SELECTOR = {
  key: "located",
  type: parseId(widget("a").id)?.type,
  apiVersion: widget("a").apiVersion,
  subscription: parseId(GROUP)?.subscription,
  selector: {},
  policy: { remediationAction: "inform" },
};

const anchor = widget("of-hub");

/** What happens between two revisions. */
const INTERLUDES: ((world: World) => unknown)[] = [
  () => {},
  ({ azure }) => azure.fail({ method: "PUT", path: /widgets\/a$/, status: 400, code: "InvalidParameter" }),
  ({ azure }) => azure.put(widget("j").id, widget("j").body),
  ({ state }) => state.heads.update(nameKey("hub"), () => undefined),
  ...[true, false].map((prune) => async (world: World) => {
    await deleteSet(world.desk, "spoke", { prune });
    await settle(world);
  }),
  async (world) => {
    world.azure.edit(anchor.id, (body) => Object.assign(body, { properties: { size: world.clock.now() } }));
    await world.clock.run(world.engine.request({ id: anchor.id }, { correct: false }));
    await world.advance(MINUTE);
    await accept(world.desk, { kind: "resource", id: anchor.id }, { reason: "more room" });
    await settle(world);
  },
];

async function settle(world: World) {
  for (const name of SETS) await world.clock.run(world.engine.onSetChanged(name));
  await world.advance(5 * MINUTE);
}

/** Each step is the two sets after one edit. */
function* revisionsOf(seed: number) {
  const random = seededRandom(seed);
  const pick = <T>(items: readonly T[]) => items[Math.floor(random() * items.length)] as T;
  const members = new Map<string, Member>(
    NAMES.slice(0, 8).map((name, at) => [name, { set: at < 6 ? "hub" : "spoke", size: 1 }]),
  );
  Object.assign(members.get("a") ?? {}, { peer: "b" });
  let policy = pick(POLICIES.slice(0, 4));
  let selectors: object[] = [];
  const past = [structuredClone(members)];
  const change = (fields: Partial<Member>) => Object.assign(members.get(pick([...members.keys()])) ?? {}, fields);
  const drop = () => members.delete(pick(NAMES));
  const add = () => members.set(pick(NAMES), { set: pick(SETS), size: 1 });
  const edits = [
    drop,
    add,
    () => [drop(), add()],
    () => Array.from({ length: 6 }, drop),
    () => change({ size: pick([2, 3, 4]) }),
    () => change({ peer: pick([undefined, ...NAMES]) }),
    () => change({ set: pick(SETS) }),
    () => change({ part: random() < 0.7, exclusive: random() < 0.5 }),
    () => change({ policy: pick(OVERRIDES) }),
    () => (policy = pick(POLICIES)),
    () =>
      (selectors = pick([[], ...["westeurope", "uksouth"].map((location) => [{ ...SELECTOR, body: { location } }])])),
    function rollBack() {
      members.clear();
      for (const [name, member] of structuredClone(pick(past))) members.set(name, member);
    },
  ];
  const entriesOf = ([name, { size, peer, part, exclusive, policy }]: [string, Member]) => {
    const entry = widget(name, { size, peer: peer && peer > name ? widget(peer).id : "none" });
    if (policy && "complianceType" in policy) return [{ id: entry.id, apiVersion: entry.apiVersion, policy }];
    return [
      { ...entry, policy, exclusive: exclusive ? ["parts"] : [] },
      ...(part ? [child(entry, "parts/p", { size })] : []),
    ];
  };
  for (let step = 0; step < REVISIONS; step++) {
    const sets = SETS.map((name) => {
      const entries = [...members].filter(([, member]) => member.set === name).flatMap(entriesOf);
      const fixed = name === "hub" ? [anchor, ...selectors] : [widget("of-spoke")];
      return set([...fixed, ...entries], { prune: true, adopt: true, ...policy }, name);
    });
    yield { sets: JSON.parse(JSON.stringify(sets)), allowPrune: random() < 0.3, interlude: pick(INTERLUDES) };
    past.push(structuredClone(members));
    pick(edits)();
  }
}

/** Leaves out times, and the inventory, which the short path need not count unless `maxPrune` could stop a delete. */
async function outcomeOf(world: World) {
  const rows = await world.state.declarations.list();
  const declarations = rows.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ value }) => value);
  const sets = await world.state.sets.values();
  const { resources } = await world.report();
  return {
    declarations: declarations.map((it) => ({
      ...it,
      generation: 0,
      declaredAt: 0,
      approvedAt: it.approvedAt !== undefined,
    })),
    sets: sets.map((it) => ({ ...it, shortlist: undefined, prune: { ...it.prune, inventory: 0 } })),
    statuses: resources.map(({ id, set, state, reason }) => `${set} ${id} ${state} ${reason}`).sort(),
    // The retries of the write that is refused come at random times.
    writes: world
      .writes()
      .filter((write) => write !== "PUT widgets/a")
      .sort(),
  };
}

test.for(SEEDS)(
  "reading only what a revision changes gives what reading the whole set gives: seed %i",
  async (seed) => {
    const worlds = [serve(createMemoryStore()), serve(withoutShortlists(createMemoryStore()))];
    for (const [step, { sets, allowPrune, interlude }] of [...revisionsOf(seed)].entries()) {
      const outcomes = [];
      for (const world of worlds) {
        world.azure.clearCalls();
        await world.apply(sets, { allowPrune });
        await settle(world);
        outcomes.push(await outcomeOf(world));
        await interlude(world);
      }
      expect(outcomes[0], `step ${step}`).toEqual(outcomes[1]);
    }
  },
);
