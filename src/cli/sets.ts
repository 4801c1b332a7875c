/** Loads sets for a command, and warns about declarations that are valid but risky. */

import { type Clock, sleep } from "../base/clock.ts";
import { UserError } from "../base/errors.ts";
import { autoscaledPaths, factsOf } from "../catalog/facts.ts";
import { flattenedKeys, flattenedMessage } from "../catalog/flattened.ts";
import { misspeltCollections, misspeltFields, misspeltType } from "../catalog/near-misses.ts";
import { handoversAt } from "../diff/moves.ts";
import { secretsIn } from "../diff/seal.ts";
import { withheldWarnings } from "../repair/withheld.ts";
import { hideExpressions } from "../sources/embedded-templates.ts";
import { holdsExpressions } from "../spec/expressions.ts";
import { shortName } from "../spec/id.ts";
import { type LoadedSets, loadSets } from "../spec/load.ts";
import type { EntrySpec, Policy, ResourceSet } from "../spec/model.ts";
import { valueAt } from "../spec/path.ts";
import { isWithin, patternOf } from "../spec/patterns.ts";
import { effectivePolicy } from "../spec/policy.ts";
import { formatProblem, type Problem } from "../spec/problems.ts";
import type { Invocation } from "./invocation.ts";
import { toned } from "./output.ts";
import { type SourceUse, sourcesFor } from "./sources.ts";

/** A few milliseconds of work. */
const ENTRIES_PER_PAUSE = 40;

type ReadSets = Omit<LoadedSets, "locate">;

/** Loads the sets at these paths, if any, and prints their warnings. */
export async function readSets(invocation: Invocation, paths: string[], use: SourceUse = {}): Promise<ReadSets> {
  const { warn, ...loaded } = await readSetsToWarnLater(invocation, paths, use);
  return { ...loaded, warnings: await warn() };
}

/** For a command that can find the warnings while it waits for Azure. Given a clock, `warn` pauses now and then. */
export async function readSetsToWarnLater(
  invocation: Invocation,
  paths: string[],
  use: SourceUse,
): Promise<Omit<ReadSets, "warnings"> & { warn: (clock?: Clock) => Promise<Problem[]> }> {
  const { options, output } = invocation;
  if (paths.length === 0) {
    if (options.vars !== undefined) throw new UserError("--vars needs the path of a set to fill in");
    return { sets: [], isFromSource: () => false, warn: async () => [] };
  }
  const sources = sourcesFor(invocation, use);
  const loaded = await loadSets(paths, { varsFile: options.vars, sources });
  sources.checkFlagsWereUsed();
  return {
    sets: loaded.sets,
    isFromSource: loaded.isFromSource,
    async warn(clock) {
      let entries = 0;
      const warnings = [...loaded.warnings];
      for (const set of loaded.sets) {
        for (const found of warningsOf(set, loaded)) {
          for (const warning of found) warnings.push(warning);
          if (clock && entries++ % ENTRIES_PER_PAUSE === 0) await sleep(clock, 0);
        }
      }
      for (const warning of warnings) output.note(toned("warning", `warning: ${formatProblem(warning)}`));
      return warnings;
    },
  };
}

/** Yields the warnings of one entry at a time. */
function* warningsOf(set: ResourceSet, loaded: LoadedSets): Generator<Problem[]> {
  const check = (rule: EntrySpec, handle: string, name: string, policy: Policy): Problem[] =>
    [
      ...likelyMistakes(rule),
      ...literalSecrets(rule, loaded.isFromSource(set.name, handle)),
      ...unignoredScaling(rule),
      ...riskyAdoption(rule, policy),
      ...withheldWarnings(rule, policy),
    ].map((message) => ({
      ...loaded.locate(set.name, handle),
      message: `${name}: ${message}`,
    }));
  const policyOf = (rule: EntrySpec): Policy => effectivePolicy(set.policy, rule.policy);
  yield literalDestinations(set).map((message) => ({ ...loaded.locate(set.name, "notify list"), message }));
  for (const resource of set.resources) yield check(resource, resource.id, shortName(resource.id), policyOf(resource));
  for (const rule of set.selectors) yield check(rule, rule.name, rule.name, { ...policyOf(rule), adopt: false });
  for (const { name, template } of set.pools) {
    for (const resource of template) yield check(resource, name, `pool ${name}`, { ...set.policy, adopt: false });
  }
}

const LITERAL_SECRET = "is a literal secret, which is stored with the set; use { $secret: KEY_VAULT_SECRET_URL }";

function likelyMistakes({ type, apiVersion, body, exclusive = [] }: EntrySpec & { exclusive?: string[] }): string[] {
  const flattened = flattenedKeys(type, apiVersion, body);
  return [
    ...misspeltType(type),
    ...misspeltCollections(type, exclusive),
    ...(flattened.length > 0 ? [flattenedMessage(flattened)] : []),
    ...misspeltFields(type, apiVersion, body),
  ];
}

const TEMPLATE_SECRET = "looks like a secret, which an applied set would store; make it a secure parameter";

function literalSecrets({ type, body }: EntrySpec, isFromSource: boolean): string[] {
  const problem = isFromSource ? TEMPLATE_SECRET : LITERAL_SECRET;
  return secretsIn(type, holdsExpressions(type) ? hideExpressions(type, body).body : body).map(
    ({ path }) => `${path} ${problem}`,
  );
}

function literalDestinations({ notify = [] }: ResourceSet): string[] {
  return notify.flatMap((destination, index) =>
    (["url", "signingKey"] as const)
      .filter((key) => typeof destination[key] === "string")
      .map((key) => `notify destination ${index + 1}: ${key} ${LITERAL_SECRET}`),
  );
}

function unignoredScaling({ type, body, ignore }: EntrySpec): string[] {
  return autoscaledPaths(type, body)
    .filter(
      (path) =>
        !isWithin(ignore, patternOf(path)) && handoversAt({ type, desired: body }, patternOf(path)).length === 0,
    )
    .map((path) => `an autoscaler or automatic upgrade moves ${path}; add it to ignore, or that counts as drift`);
}

function riskyAdoption({ type, body }: EntrySpec, { adopt, remediationAction, complianceType }: Policy): string[] {
  if (!adopt || remediationAction === "inform" || complianceType === "mustnothave") return [];
  const undeclared = factsOf(type).writeOnly.filter((text) => {
    const path = patternOf(text);
    const wildcard = path.findIndex((segment) => "any" in segment);
    return (valueAt(body, wildcard < 0 ? path : path.slice(0, wildcard)) ?? null) === null;
  });
  if (undeclared.length === 0) return [];
  return [`once it is adopted, a write may reset these undeclared write-only fields: ${undeclared.join(", ")}`];
}
