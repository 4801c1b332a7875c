import { test } from "vitest";
import { expectToPass } from "./expect-seeds.ts";

/** By what was wrong. `races.test.ts` and `policy-races.test.ts` in `test/stories` tell each cause in the engine. */
const ONCE_FAILED = {
  "a frozen worker's PUT landed after the prune": [9],
  "a lagging 404 took a new resource out of the inventory": [26, 57, 97, 100],
  "our failed create held up dependents after a stranger had made it": [146, 151],
  "a set's frozen pass declared an old revision's resources": [237],
  "messages went round and round while a dead worker held their key": [378],
  "a pool's frozen pass brought back a member that had retired": [260],
  "an unanswered update counted as landed once its resource was dropped": [1384],
  "an approval outlived a revision, never taken up, that asked for the resource again": [1589, 3173, 7011],
  "a child was made in a parent that we were deleting": [3131],
  "a member whose network card was deleted before its machine was made stayed `starting` for ever": [4670],
  "a changed declaration passed for drift while a reference in it could not be resolved": [5746, 7279],
  "what a pool left behind stopped following its set when the pool came back": [6423, 6578],
  "a frozen worker left a claim on a name that no set declared any more": [1671],
  "a frozen worker opened an incident for a declaration that had been forgotten": [20079],
  "under mustonlyhave, the id of a declared rule passed for drift": [30005, 30013],
  "a repair that left its resource failed closed its incident, and began its grace period again": [30040],
  "a person's change that a stale read hid was accepted with the pipeline's": [30083, 30934, 31473, 31730],
  "the pipeline's change that a stale read hid was undone": [30299, 30382, 30549, 31275, 61546, 62138],
  "a changed declaration's second write undid drift with correctDrift off": [30034],
  "a person's change that a slow clock put after its read was accepted with the pipeline's": [50725],
  "a set that was deleted and applied again declared only what its revision had changed": [60390],
  "an accepted create left the inventory when a clock jumped past the wait for its first read": [
    60552, 61580, 61705, 62240,
  ],
  "a lagging read of an operation that had failed passed for agreement": [60887],
  "a resource was replaced on the strength of a refusal whose cause had gone": [61915],
  "the pipeline's change was blamed on a person's event from just before the previous read": [70779],
  "the checks themselves forbade what is allowed": [
    252, 339, 638, 666, 817, 1143, 4022, 4605, 6326, 7282, 8294, 8623, 20086, 30188, 30220, 30235, 30651, 30802, 30819,
    30917, 31227, 31466, 31602, 50448, 60343, 60764, 60993, 61238, 62606,
  ],
};

test("the seeds that once failed", () => expectToPass({ seeds: Object.values(ONCE_FAILED).flat() }));
