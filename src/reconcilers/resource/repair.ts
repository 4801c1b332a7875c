/** Puts a resource's case to the planner, with what the last failed write has taught. Pure. */
import type { Failure } from "../../arm/cloud.ts";
import { isNoSuchCall } from "../../arm/refusals.ts";
import { updateOf } from "../../repair/body.ts";
import type { Repair, RepairRequest } from "../../repair/model.ts";
import { planRepair } from "../../repair/plan.ts";
import { refusedField } from "../../repair/refused-field.ts";
import { isMatch } from "../../state/declarations.ts";
import type { Backoff, Purpose } from "../../state/resource-record.ts";
import type { Condition } from "../../state/status.ts";
import { trustedWritersOf } from "./authors/trust.ts";
import { isLeftFailed } from "./finding.ts";
import { isCorrectable } from "./kept.ts";
import { condition, type Facts, type Present } from "./model.ts";
import { isPlannedSelector } from "./selector-writes.ts";

const MAX_OMITTED = 3;

export function repairOf(facts: Facts<Present>, purpose: Purpose): { repair: Repair; omitted?: string[] } {
  const { task, record, finding } = facts;
  const { declaration } = task;
  const { subject, outstanding, listsRead } = finding;
  const fallsBack = record.writeBackoff?.fallsBack === true;
  // Adopting changes no declaration, and only mends what differs.
  const isRedeclared = purpose === "apply" && record.applied !== undefined;
  const request: RepairRequest = {
    subject,
    differences: outstanding,
    force: declaration.policy.correctDrift.force && !isMatch(declaration),
    // An undeclared field has no author on record, so under `trustedWriters` any of them may be a trusted writer's.
    forceAt: (path) => isCorrectable(declaration, path) && trustedWritersOf(declaration) === undefined,
    prefersPut: isRedeclared || isLeftFailed(record, finding) || fallsBack,
    fallsBack,
    listsRead,
    declaresPart: isPlannedSelector(declaration),
  };
  const omitted = fieldsToOmit(request, record.writeBackoff);
  return { repair: planRepair({ ...request, omitted }), omitted };
}

/** The fields that the refused PUT left out, and the one that its refusal names. */
function fieldsToOmit(request: RepairRequest, backoff: Backoff | undefined): string[] | undefined {
  if (backoff?.write !== "update") return undefined;
  const { omitted, failure } = backoff;
  const blamesBody = failure.class === "rejected" || failure.class === "immutable";
  if (omitted === undefined || omitted.length >= MAX_OMITTED || !blamesBody) return omitted;
  const named = refusedField(request.subject, updateOf({ ...request, omitted }).body, failure);
  return named === undefined ? omitted : [...omitted, named];
}

/** Whether this failure of a narrow call shows that the call will not do here, though a PUT might. */
export function callsForPut({ failure, count }: Backoff): boolean {
  if (failure.class === "blocked" || failure.class === "immutable") return false;
  // An ETag that never matches is not the one that this endpoint checks.
  return isNoSuchCall(failure) || isIgnored(failure) || (failure.class === "changed" && count > 2);
}

function isIgnored({ code }: Failure): boolean {
  return code === "WriteIgnored";
}

export function withheldCondition(paths: string[], cause?: string): Condition {
  const loss = `a PUT would lose ${paths.join(", ")}, which Azure holds and does not show`;
  const advice = "declare it, with { $secret: KEY_VAULT_SECRET_URL }, or make the change by hand";
  return condition(
    "stalled",
    "SecretWithheld",
    `${loss}; ${advice}${cause ? ` (a narrower call failed: ${cause})` : ""}`,
  );
}
