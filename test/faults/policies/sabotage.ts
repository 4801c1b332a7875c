/** The safeguards of policies and notifications that `safeguards.slow.ts` breaks, one at a time. */
import type { Sabotage } from "../simulation.ts";

const RESOURCE = "src/reconcilers/resource";
const POST = "return failureOf(await post({ url, headers, body }));";

function sabotage(safeguard: string, check: string, seed: number, file: string, replace: string, by: string): Sabotage {
  return { safeguard, check, seed, patches: [{ file, replace, by }] };
}

export const POLICY_SABOTAGE = [
  sabotage(
    "a selector that never forces",
    "selector",
    30_031,
    `${RESOURCE}/repair.ts`,
    "declaration.policy.correctDrift.force && !isMatch(declaration)",
    "declaration.policy.correctDrift.force || isMatch(declaration)",
  ),
  sabotage(
    "additions that are only reported",
    "addition",
    30_025,
    `${RESOURCE}/decide.ts`,
    "return decideAddition(facts);",
    'return decideAddition(facts).condition?.reason === "Unmanaged" ? { kind: "write", write: "delete", purpose: "prune", unwritten: ABSENT } : decideAddition(facts);',
  ),
  sabotage(
    "keeping what is outside `only`",
    "only",
    30_004,
    `${RESOURCE}/kept.ts`,
    "if (only === undefined) return true;",
    "return true;",
  ),
  sabotage(
    "keeping accepted values",
    "accept",
    30_071,
    `${RESOURCE}/kept.ts`,
    "(it) => shown.has(acceptedMark(it))",
    "(it) => it.trusted && shown.has(acceptedMark(it))",
  ),
  sabotage(
    "keeping other people's items",
    "sharedLists",
    30_057,
    "src/diff/field-pair.ts",
    "return isAt(scope.sharedLists, path);",
    "return false;",
  ),
  sabotage(
    "replacing only where that is asked for",
    "replace",
    30_017,
    `${RESOURCE}/decide-write.ts`,
    'declaration.policy.onImmutable !== "replace" || ',
    "",
  ),
  sabotage(
    "waiting for an unknown author",
    "trust",
    30_058,
    `${RESOURCE}/authors/trust.ts`,
    'attributionOf(record, mark)?.verdict === "untrusted"',
    '(attributionOf(record, mark)?.verdict ?? "untrusted") === "untrusted"',
  ),
  sabotage(
    "checking an acceptance against the log",
    "trust",
    30_108,
    `${RESOURCE}/authors/inquiry.ts`,
    "if (note === undefined) return",
    "if (true) return",
  ),
  sabotage(
    "telling of a stalled repair",
    "incident",
    30_126,
    "src/reconcilers/incident-steps.ts",
    "if (stalledFor !== before?.stalledFor)",
    "if (false)",
  ),
  sabotage(
    "sending again",
    "delivery",
    30_024,
    "src/notify/sender.ts",
    POST,
    "return void (await post({ url, headers, body }));",
  ),
  sabotage(
    "a stable id",
    "delivery",
    30_015,
    "src/notify/webhook.ts",
    "{ id, set: incident.set,",
    "{ id: id + Math.random(), set: incident.set,",
  ),
  sabotage(
    "keeping the URL out of errors",
    "secret",
    30_024,
    "src/notify/sender.ts",
    POST,
    "const failure = failureOf(await post({ url, headers, body })); return failure && { ...failure, cause: url };",
  ),
];
