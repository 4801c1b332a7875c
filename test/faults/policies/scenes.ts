/**
 * What seeds from `FIRST_POLICY_SEED` add to their scripts. A scene declares a resource under one policy, and under
 * others by chance, and then people and a pipeline act on it. Its blocks of steps are spread through the script.
 */
import { HOUR, MINUTE, SECOND } from "../../../src/base/clock.ts";
import type { Deed, Dice, Step } from "../script.ts";
import { BAD_TIER, type Field, idOf, isFilter, PIPELINE, type Terms } from "./estate.ts";
import type { Part } from "./ledger.ts";

export const FIRST_POLICY_SEED = 30_001;

const PEOPLE = ["alice@example.com", "bob@example.com"];
const PARTS: Part[] = ["size", "size", "size", "tier", "tier", "owner", "owner", "remark", "class", "item", "deleted"];

/** Steps of one block follow each other with nothing in between. */
type Block = Deed[];
type Scene = (dice: Dice, name: string) => Block[];

function declare({ chance }: Dice, name: string, given: Terms, additions?: boolean): Block {
  const flags = ["only", "force", "trusted", "mustOnlyHave", "replace", "grace"].filter(() => chance(0.15));
  const list = chance(0.25) ? "shared" : isFilter(name) && chance(0.25) ? "undeclared" : undefined;
  const terms = { correct: chance(0.9), list, ...Object.fromEntries(flags.map((flag) => [flag, true])), ...given };
  return [{ do: "terms", name, terms, additions }];
}

function edit({ pick, chance }: Dice, name: string, part = pick(PARTS), by = pick([...PEOPLE, PIPELINE])): Deed {
  const isForged = by !== PIPELINE && part !== "deleted" && chance(0.1);
  return { do: "edit", name, part, by, event: isForged ? "forged" : chance(0.15) ? "lost" : undefined };
}

function redeclare({ pick, below }: Dice, name: string, field = pick(["size", "tier", "owner"])): Deed {
  return { do: "terms", name, terms: { [field]: 1 + below(3) } };
}

function anything(dice: Dice, name: string): Block {
  return dice.times(1 + dice.below(3), () =>
    dice.weighted<Deed>([
      [8, () => edit(dice, name)],
      [2, () => redeclare(dice, name)],
      [1, () => ({ do: "accept", name })],
      [1, () => ({ do: "resync" })],
    ]),
  );
}

/** Someone changes what the policy is about, and then a field that is to be repaired. */
function besideARepair(terms: Terms, fields: Field[]): Scene {
  return (dice, name) => [
    declare(dice, name, terms),
    [edit(dice, name, dice.pick(fields)), edit(dice, name, "size")],
    anything(dice, name),
  ];
}

const replace: Scene = (dice, name) => [
  declare(dice, name, { replace: dice.chance(0.75) }),
  anything(dice, name),
  [dice.chance(0.5) ? redeclare(dice, name, "zone") : edit(dice, name, "zone"), ...anything(dice, name)],
];

const accept: Scene = (dice, name) => {
  const { pick, chance, below } = dice;
  const part = pick(PARTS);
  const field = part !== "deleted" && chance(0.5) ? part : undefined;
  return [
    declare(dice, name, pick([{ correct: false }, { grace: true }, {}])),
    [{ do: "pause", target: idOf(name), lasts: below(5 * MINUTE) }, edit(dice, name, part)],
    [{ do: "accept", name, field, lasts: pick([undefined, undefined, MINUTE + below(5 * MINUTE), 2 * HOUR]) }],
    [{ do: "terms", name, terms: { correct: true } }, edit(dice, name, pick(["size", "tier"]))],
    chance(0.3) ? [{ do: "undo accept", name }] : anything(dice, name),
  ];
};

const trustedWriters: Scene = (dice, name) => {
  const { pick, below, times } = dice;
  const trouble = () =>
    pick<Deed>([
      spell(dice, pick(["late events", "lost events", "repeated events"])),
      { ...spell(dice, pick(["unreadable Activity Log", "unreadable Resource Graph"])), lasts: below(50 * MINUTE) },
      { do: "audit lag", logDelay: 3 * MINUTE + below(17 * MINUTE), graphDelay: below(5 * MINUTE) },
    ]);
  const write = () => edit(dice, name, undefined, pick([PIPELINE, pick(PEOPLE)]));
  return [
    declare(dice, name, { trusted: true }),
    ...times(2, () => [trouble(), ...times(1 + below(3), write)]),
    anything(dice, name),
  ];
};

const selectors: Scene = (dice, name) => {
  const { pick, chance } = dice;
  const stray = () => pick(["stray-1", "stray-2"]);
  const label = () => pick(["watched", "banned", "other"]);
  const add = (): Deed => ({
    do: "add",
    name: stray(),
    values: { class: label(), tier: pick([BAD_TIER, BAD_TIER, "good"]), size: "theirs", remark: "theirs" },
  });
  const relabel = (target: string): Deed => ({ ...edit(dice, target, "class"), value: label() });
  const forbid: Deed = { ...edit(dice, name, "tier"), value: BAD_TIER };
  return [
    [{ do: "rules", rules: { musthave: chance(0.8), mustnothave: chance(0.8), prune: chance(0.7) } }, add()],
    [...declare(dice, name, {}), add()],
    [relabel(name), forbid, relabel(stray()), edit(dice, stray(), "size")],
    [add(), { do: "rules", rules: { [pick(["musthave", "mustnothave", "prune"])]: chance(0.5) } }],
  ];
};

const additions: Scene = (dice, name) => [
  declare(dice, name, isFilter(name) ? { list: "undeclared" } : {}, true),
  [{ do: "add", name: "stray-3", values: {} }, edit(dice, name, "item"), edit(dice, name, "size")],
  anything(dice, name),
];

const failingRepair: Scene = (dice, name) => {
  const filter = name.replace("gadget", "filter");
  return [declare(dice, filter, {}), [{ do: "jam", name: filter }, edit(dice, filter, dice.pick(["size", "deleted"]))]];
};

const SCENES = [
  besideARepair({ mustOnlyHave: true }, ["remark", "class"]),
  besideARepair({ force: true }, ["remark", "class", "item"]),
  besideARepair({ list: "shared" }, ["item"]),
  besideARepair({ only: true }, ["tier", "item", "deleted"]),
  replace,
  accept,
  accept,
  trustedWriters,
  trustedWriters,
  trustedWriters,
  selectors,
  selectors,
  additions,
  failingRepair,
];

function spell({ pick, below }: Dice, weather): Deed {
  const lasts = pick([30 * SECOND, 3 * MINUTE]);
  return { do: "weather", weather, lasts: lasts + below(lasts), strength: pick([0.5, 1]) };
}

function receiverFault(dice: Dice): Deed {
  const { pick, below, chance } = dice;
  if (chance(0.6)) return spell(dice, pick(["receiver down", "receiver throttles", "receiver's reply lost"]));
  const [effect, when] = [pick(["crash", "freeze"] as const), pick(["before", "after"] as const)];
  return { do: "trap", effect, when, site: "post", nth: 1 + below(3), lasts: below(100 * SECOND) };
}

function clockJump({ pick, below, chance }: Dice): Deed {
  const by = pick([1, -1]) * (HOUR + below(5 * HOUR));
  return { do: "clock jump", by, lasts: 10 * SECOND + below(3 * MINUTE), everywhere: chance(0.5) };
}

export function withPolicyScenes(dice: Dice, steps: Step[], drawFault: (dice: Dice) => Deed): Step[] {
  const { pick, below, chance, times } = dice;
  const blocks = steps.map((step) => [step]);
  const short = () => 1 + pick([below(150), below(2 * SECOND), below(10 * SECOND), below(MINUTE)]);
  const long = () => pick([short(), 5 * SECOND + below(MINUTE), 30 * SECOND + below(3 * MINUTE)]);
  const spread = (scene: Block[]) => {
    const places = times(scene.length, () => below(blocks.length + 1)).sort((a, b) => a - b);
    for (const [index, block] of scene.entries()) {
      const faults = times(pick([0, 1, 1]), () => ({ ...drawFault(dice), wait: 0 }));
      const timed = block.map((deed, at) => ({ ...deed, wait: at < block.length - 1 ? short() : long() }));
      blocks.splice(places[index] + index, 0, [...faults, ...timed]);
    }
  };
  for (let count = 2 + below(3); count > 0; count--) {
    spread(pick(SCENES)(dice, `${pick(["gadget", "filter"])}-${count}`));
  }
  spread(times(1 + below(2), () => [receiverFault(dice)]));
  if (chance(0.3)) spread([[clockJump(dice)]]);
  return [{ do: "notify", url: pick(["literal", "vault"] as const), chat: chance(0.2), wait: 0 }, ...blocks.flat()];
}
