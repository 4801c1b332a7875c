/**
 * What seeds above `LAST_PLAIN_SEED` add to their scripts: races and policies that single draws seldom line up.
 * The lower seeds are left as they are, so that those that once failed still draw what they drew then.
 */
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { isBeneath, SLOTS, type Slot } from "./estate.ts";
import type { Dice, Step } from "./script.ts";

export const LAST_PLAIN_SEED = 10_000;

const DECLARABLE = SLOTS.filter(({ foreign, forbidden }) => !foreign && !forbidden);
const FOREIGN = SLOTS.filter(({ foreign }) => foreign);

/** Someone changes an undeclared field, and then a declared one, whose repair must keep the first. */
function repairBesideAnEdit({ pick, below }: Dice, { name }: Slot): Step[] {
  return [
    { do: "annotate", slot: name, wait: pick([0, below(10 * SECOND)]) },
    { do: "spoil", slot: name, wait: below(MINUTE) },
  ];
}

/** Someone edits a resource between a worker's GET and its write. */
function editUnderAWrite({ below }: Dice, { name }: Slot): Step[] {
  return [
    { do: "trap", effect: "freeze", when: "before", site: "ARM write", nth: 1, lasts: 20 * SECOND, wait: 0 },
    { do: "spoil", slot: name, wait: 5 * SECOND + below(10 * SECOND) },
    { do: "annotate", slot: name, wait: below(MINUTE) },
  ];
}

/** A stranger puts something in a resource, which is then dropped with every approval. */
function dropWhatHoldsOthers({ pick, below }: Dice): Step[] {
  const lodger = pick(FOREIGN);
  const { name, home } = DECLARABLE.findLast(({ id }) => isBeneath(lodger.id, id));
  return [
    { do: "stranger", slot: lodger.name, looks: "different", wait: below(MINUTE) },
    { do: "drop", set: home, slots: [name], beneath: true, approve: true, wait: below(2 * MINUTE) },
  ];
}

function junkReplies({ below }: Dice, { name }: Slot): Step[] {
  return [
    { do: "weather", weather: "junk replies", lasts: below(2 * MINUTE), strength: (1 + below(10)) / 10, wait: 0 },
    { do: "spoil", slot: name, wait: 0 },
    { do: "resync", wait: below(10 * SECOND) },
  ];
}

function reportAdditions({ pick, below }: Dice): Step[] {
  const { name, home } = pick(FOREIGN);
  return [
    { do: "policy", set: home, policy: { additions: "all" }, wait: below(10 * SECOND) },
    { do: "stranger", slot: name, looks: pick(["different", "tagged"]), wait: below(MINUTE) },
  ];
}

function rollBack({ below }: Dice, { home }: Slot): Step[] {
  return [{ do: "rollback", set: home, wait: below(MINUTE) }];
}

const SCENES = [repairBesideAnEdit, editUnderAWrite, dropWhatHoldsOthers, junkReplies, reportAdditions, rollBack];

/** Each scene goes in at a random place after both sets have been declared. */
export function withScenes(dice: Dice, steps: Step[], count: number): Step[] {
  const first = steps.findIndex((step) => step.do === "declare" && step.set === "app") + 1;
  const blocks = steps.map((step) => [step]);
  for (const scene of dice.times(count, () => dice.pick(SCENES))) {
    blocks.splice(first + dice.below(blocks.length - first + 1), 0, scene(dice, dice.pick(DECLARABLE)));
  }
  return blocks.flat();
}
