/** From a seed to a script: what people do, and what goes wrong. Any of its steps can be left out. */
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { type Random, seededRandom } from "../../src/base/random.ts";
import { APP_GROUP, ancestorsOf, SETS, type SetName, SLOTS, type Slot, slotNamed } from "./estate.ts";
import type { Policy } from "./plan.ts";
import type { PolicyDeed } from "./policies/deeds.ts";
import { FIRST_POLICY_SEED, withPolicyScenes } from "./policies/scenes.ts";
import type { Pool } from "./pool.ts";
import type { Destinations } from "./receiver.ts";
import { LAST_PLAIN_SEED, withScenes } from "./scenes.ts";

export const SITES = ["store write", "record write", "store read", "ARM write", "ARM read", "queue send"] as const;
export type Site = (typeof SITES)[number] | "post";

/** Springs on the `nth` operation of its kind from now, whichever worker makes it. */
export interface Trap {
  effect: "crash" | "freeze" | "error";
  when: "before" | "after";
  site: Site;
  nth: number;
  /** How long a freeze lasts. */
  lasts: number;
}

export const WEATHERS = [
  "lost messages",
  "late messages",
  "repeated messages",
  "lost events",
  "late events",
  "repeated events",
  "stale reads",
  "stale listings",
  "429 storm",
  "403 storm",
  "500 storm",
  "failing operations",
  "refusals that quote the request",
  "store outage",
  "slow store",
  "clock skew",
] as const;
/** Only scenes draw these. */
export const SCENE_WEATHERS = [
  "junk replies",
  "unreadable Activity Log",
  "unreadable Resource Graph",
  "receiver down",
  "receiver throttles",
  "receiver's reply lost",
] as const;
export type Weather = (typeof WEATHERS)[number] | (typeof SCENE_WEATHERS)[number];

export type Deed =
  | { do: "declare"; set: SetName; slots: Record<string, number>; policy?: Policy; adopt?: boolean }
  | { do: "drop"; set: SetName; slots: string[]; beneath: boolean; approve: boolean }
  | { do: "move"; slot: string }
  | { do: "policy"; set: SetName; policy: Partial<Policy> }
  | { do: "pool"; set: "app"; pool?: Pool }
  | { do: "harm machine"; which: number; how: "stop" | "loseAgent" | "remove" }
  | { do: "approve" | "rollback"; set: SetName }
  | { do: "delete set"; set: SetName; prune: boolean }
  | { do: "pause"; target: string; lasts?: number }
  | { do: "resume" | "rotate secret" | "resync" }
  | { do: "hold tag"; slot: string; lasts: number }
  | { do: "spoil" | "annotate" | "remove" | "strip tags"; slot: string }
  | { do: "stranger"; slot: string; looks: "different" | "alike" | "tagged" }
  | PolicyDeed
  | ({ do: "notify" } & Destinations)
  | { do: "clock jump"; by: number; lasts: number; everywhere: boolean }
  | ({ do: "trap" } & Trap)
  | { do: "weather"; weather: Weather; lasts: number; strength: number };

/** `wait` passes after the deed. */
export type Step = Deed & { wait: number };

export interface Script {
  seed: number;
  steps: Step[];
}

const DECLARABLE = SLOTS.filter(({ foreign }) => !foreign);

function diceOf(random: Random) {
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = <T>(items: readonly T[]): T => items[below(items.length)] as T;
  return {
    below,
    pick,
    chance: (share: number) => random() < share,
    times: <T>(count: number, draw: () => T) => Array.from({ length: count }, draw),
    weighted: <T>(choices: [number, () => T][]): T =>
      pick(choices.flatMap(([weight, draw]) => Array(weight).fill(draw)))(),
  };
}
export type Dice = ReturnType<typeof diceOf>;

export function drawScript(seed: number): Script {
  const dice = diceOf(seededRandom(`script ${seed}`));
  const { below, pick, chance, times } = dice;
  // Trouble comes from several things happening to one resource, so each run dwells on a few.
  const focus = times(3, () => pick(DECLARABLE));
  const related = SLOTS.filter(({ id }) =>
    focus.some((it) => it.id.startsWith(id) || (it.tagless && isSibling(it.id, id))),
  );
  const slot = () => (chance(0.5) ? pick(focus) : pick(chance(0.5) ? related : SLOTS));
  const now = (deed: Deed): Step => ({ ...deed, wait: 0 });
  const wait = () => pick([below(150), below(SECOND), below(5 * SECOND), below(40 * SECOND), below(4 * MINUTE)]);
  const faults = () => times(pick([0, 1, 1, 2]), () => now(drawFault(dice)));

  const steps = times(below(4), () => now(drawStranger(dice, slot())));
  for (const set of SETS) steps.push(...faults(), { ...drawSet(dice, set), wait: wait() });
  const pooled = chance(seed < FIRST_POLICY_SEED ? 0.25 : 0.15);
  if (pooled) steps.push({ do: "pool", set: "app", pool: { replicas: 2, image: 0 }, wait: wait() });
  for (let count = seed < FIRST_POLICY_SEED ? 10 + below(8) : 4 + below(5); count > 0; count--) {
    const deed = pooled && chance(0.35) ? drawPoolDeed(dice) : drawDeed(dice, slot);
    steps.push(...faults(), { ...deed, wait: wait() });
  }
  if (seed <= LAST_PLAIN_SEED) return { seed, steps };
  if (seed < FIRST_POLICY_SEED) return { seed, steps: withScenes(dice, steps, 4) };
  return { seed, steps: withPolicyScenes(dice, thinned(dice, withScenes(dice, steps, 1), focus), drawFault) };
}

/** Keeps the run cheap: `hub` and `app` have only what it dwells on, what its steps single out, and what those need. */
function thinned({ chance }: Dice, steps: Step[], focus: Slot[]): Step[] {
  const named = steps.flatMap((step) => ("slot" in step ? slotNamed(step.slot) : []));
  const chosen = [APP_GROUP, ...focus, ...named, ...DECLARABLE.filter(() => chance(0.1))];
  const needed = chosen.flatMap(({ id, refersTo }) => [id, ...ancestorsOf(id), refersTo]);
  const isKept = ([name]: [string, number]) => needed.includes(slotNamed(name).id);
  return steps.map((step) =>
    step.do === "declare" ? { ...step, slots: Object.fromEntries(Object.entries(step.slots).filter(isKept)) } : step,
  );
}

function isSibling(a: string, b: string): boolean {
  return b.startsWith(a.slice(0, a.lastIndexOf("/") + 1));
}

function drawSet({ chance, pick, below, times }: Dice, set: SetName): Deed {
  const own = DECLARABLE.filter(({ home }) => home === set);
  const leftOut = times(1, () => pick(own.slice(2)));
  const slots = Object.fromEntries(own.filter((it) => !leftOut.includes(it)).map(({ name }) => [name, below(3)]));
  const maxPrune = pick(["50%", "50%", 2, 100] as const);
  const policy = { inform: chance(0.08), correct: chance(0.75), prune: chance(0.8), maxPrune };
  return { do: "declare", set, slots, policy };
}

function drawStranger({ pick }: Dice, { name }): Deed {
  return { do: "stranger", slot: name, looks: pick(["different", "different", "alike", "tagged"] as const) };
}

function drawDeed(dice: Dice, anySlot: () => (typeof SLOTS)[number]): Deed {
  const { below, pick, chance, times, weighted } = dice;
  const any = anySlot();
  const slot = any.foreign ? pick(DECLARABLE) : any;
  const { name, home } = slot;
  const others = () => times(pick([0, 0, 1, 4]), () => pick(DECLARABLE.filter((it) => it.home === home)).name);
  const variants = () => Object.fromEntries([name, ...others()].map((it) => [it, below(3)]));
  return weighted<Deed>([
    [10, () => ({ do: "declare", set: chance(0.93) ? home : pick(SETS), slots: variants(), adopt: chance(0.2) })],
    [8, () => ({ do: "drop", set: home, slots: [name, ...others()], beneath: chance(0.7), approve: chance(0.25) })],
    [3, () => ({ do: "move", slot: name })],
    [
      2,
      () => ({
        do: "policy",
        set: home,
        policy: pick([{ inform: chance(0.4) }, { prune: chance(0.6) }, { correct: chance(0.6) }]),
      }),
    ],
    [1, () => (chance(0.5) ? { do: "approve", set: home } : { do: "delete set", set: pick(SETS), prune: chance(0.5) })],
    [
      2,
      () => ({
        do: "pause",
        target: pick([name, name, home, "all"]),
        lasts: chance(0.6) ? below(5 * MINUTE) : undefined,
      }),
    ],
    [2, () => ({ do: "resume" })],
    [2, () => ({ do: "hold tag", slot: name, lasts: below(10 * MINUTE) })],
    [1, () => ({ do: "rotate secret" })],
    [1, () => ({ do: "resync" })],
    [6, () => ({ do: "spoil", slot: name })],
    [4, () => ({ do: "remove", slot: any.name })],
    [1, () => ({ do: "strip tags", slot: name })],
    [6, () => drawStranger(dice, chance(0.5) ? any : pick(SLOTS.filter((it) => it.foreign || it.forbidden)))],
  ]);
}

function drawPoolDeed({ below, pick, chance }: Dice): Deed {
  if (chance(0.6)) return { do: "harm machine", which: below(6), how: pick(["stop", "loseAgent", "remove"] as const) };
  return { do: "pool", set: "app", pool: chance(0.9) ? { replicas: 1 + below(3), image: below(2) } : undefined };
}

function drawFault({ below, pick, chance }: Dice): Deed {
  if (chance(0.45)) {
    const lasts = pick([5 * SECOND, 30 * SECOND, 2 * MINUTE]);
    return { do: "weather", weather: pick(WEATHERS), lasts: lasts + below(lasts), strength: (1 + below(10)) / 10 };
  }
  const site = pick([...SITES, "ARM write", "record write"] as const);
  return {
    do: "trap",
    effect: pick(["crash", "crash", "freeze", "freeze", "error"] as const),
    when: pick(["before", "after"] as const),
    site,
    nth: 1 + below(site.startsWith("store") ? 40 : 3),
    lasts: pick([2, 35, 70]) * SECOND + below(30 * SECOND),
  };
}
