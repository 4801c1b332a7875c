import { expect, test } from "vitest";
import { expectToPass, FIXED_SEEDS } from "./expect-seeds.ts";
import { SCENE_WEATHERS, WEATHERS } from "./script.ts";

test("the fixed seeds keep every invariant, and every kind of fault strikes", async () => {
  const outcomes = await expectToPass({ seeds: FIXED_SEEDS });
  const crashes = ["store write", "ARM write", "ARM read", "queue send"].flatMap((site) => [
    `crash before ${site}`,
    `crash after ${site}`,
  ]);
  const faults = [
    ...WEATHERS,
    ...crashes,
    ...SCENE_WEATHERS,
    "crash after post",
    "clock jumps forward",
    "clock jumps back",
    "forged event of an edit",
    "(values accepted)",
    "(replacements)",
    "(matches corrected)",
    "(matches deleted)",
    "(steps delivered)",
    "error after ARM write",
    "lock expired under a running worker",
  ];
  const struck = new Set(outcomes.flatMap((outcome) => Object.keys(outcome.struck)));
  expect(faults.filter((fault) => !struck.has(fault))).toEqual([]);
});
