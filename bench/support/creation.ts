/** Judges a run of creates by the calls that the simulator saw. */
import { chargeFor, type RateLimit } from "../../src/arm/budget/limits.ts";
import type { Call } from "../../src/simulator/http.ts";
import { isPoll } from "../../src/simulator/operations.ts";
import { type Estate, groupId, resourceOf } from "./estate.ts";
import { number, percent, report, seconds } from "./figures.ts";
import type { Kind } from "./kinds.ts";

export const GROUP = groupId(0, 0);

export function newEstate(kind: Kind, size: number): Estate {
  return { name: "new", resources: Array.from({ length: size }, (_, index) => resourceOf(kind, GROUP, index)) };
}

export interface Creation {
  /** From the first call to the last. */
  elapsed: number;
  /** The least time that the tightest of the budget's buckets allows, and its name. */
  least: number;
  bucket: string;
  throttledShare: number;
  /** Polls aside. */
  callsOnResources: number;
  /** Reads of the group, for a hold. */
  callsOnGroup: number;
}

export function creationOf(calls: readonly Call[], { resources }: Estate): Creation {
  const polls = calls.filter(isPoll);
  const callsOnGroup = calls.filter(({ path }) => path.toLowerCase() === GROUP.toLowerCase()).length;
  return {
    elapsed: (calls.at(-1)?.at ?? 0) - (calls[0]?.at ?? 0),
    ...tightestBucket(resources[0]?.id ?? "", resources.length, polls.length > 0),
    throttledShare: calls.filter(({ status }) => status === 429).length / calls.length,
    callsOnResources: calls.length - polls.length - callsOnGroup,
    callsOnGroup,
  };
}

/** Counts only the calls that a create cannot do without, against whole buckets that start full. */
function tightestBucket(path: string, size: number, polled: boolean): Pick<Creation, "least" | "bucket"> {
  const needed = new Map<RateLimit, number>();
  for (const kind of ["read", "write", "read", ...(polled ? (["poll"] as const) : [])] as const) {
    const { arm, provider } = chargeFor({ kind, path });
    for (const limit of [arm, ...provider]) if (!limit.dormant) needed.set(limit, (needed.get(limit) ?? 0) + size);
  }
  return [...needed]
    .map(([limit, count]) => ({ bucket: limit.name, least: Math.max(0, count - limit.size) / limit.rate }))
    .reduce((tightest, other) => (other.least > tightest.least ? other : tightest));
}

export function reportCreation(measure: string, size: number, creation: Creation): void {
  const { elapsed, least, bucket, throttledShare, callsOnResources, callsOnGroup } = creation;
  report({
    measure,
    measured: [
      `${percent(throttledShare)} got a 429`,
      `${percent(least / elapsed)} of the rate of "${bucket}" (${seconds(elapsed)})`,
      `${number(callsOnResources / size, 2)} calls each, and ${callsOnGroup} reads of the group in all`,
    ].join("; "),
    target: "at most 1%; at least 85%; at most 3.1 calls",
    holds: throttledShare <= 0.01 && least / elapsed >= 0.85 && callsOnResources <= 3.1 * size,
  });
}
