/** The default policy, and how overrides and limits are applied. */
import { MINUTE } from "../base/clock.ts";
import type { Limit, Policy, PolicyOverrides } from "./model.ts";

export const DEFAULT_POLICY: Policy = {
  remediationAction: "enforce",
  correctDrift: { enabled: false, force: false, keepFailHistory: false, after: 0 },
  complianceType: "musthave",
  severity: "medium",
  adopt: false,
  tag: true,
  prune: false,
  maxPrune: { percent: 50 },
  onImmutable: "report",
  resync: 15 * MINUTE,
};

/** Later overrides win, key by key, inside `correctDrift` too. */
export function effectivePolicy(base: Policy, ...overrides: PolicyOverrides[]): Policy {
  // Most resources override nothing, and then share their set's policy.
  return overrides
    .filter((override) => Object.keys(override).length > 0)
    .reduce<Policy>(
      (policy, override) => ({
        ...overlay(policy, override),
        correctDrift: overlay(policy.correctDrift, override.correctDrift ?? {}),
      }),
      base,
    );
}

/** The overrides that have the effect of all these in turn. */
export function mergeOverrides(overrides: PolicyOverrides[]): PolicyOverrides {
  return overrides.reduce<PolicyOverrides>((merged, { correctDrift, ...rest }) => {
    const inner = correctDrift && { correctDrift: overlay(merged.correctDrift ?? {}, correctDrift) };
    return { ...overlay(merged, rest), ...inner };
  }, {});
}

/** Unlike a spread, this does not let `undefined` erase a value. */
function overlay<T extends object>(base: T, override: object): T {
  return { ...base, ...Object.fromEntries(Object.entries(override).filter(([, value]) => value !== undefined)) };
}

/** A share is rounded down: 40% of 6 is 2. */
export function limitOf(limit: Limit, total: number): number {
  return "count" in limit ? limit.count : Math.floor((limit.percent * total) / 100);
}

export function formatLimit(limit: Limit): string {
  return "count" in limit ? String(limit.count) : `${limit.percent}%`;
}

/** However small a share `maxPrune` is, this many resources may always go. */
export const ALWAYS_ALLOWED = 3;
