/** What a failed read or write means for status. Pure. */
import type { Failure } from "../../arm/cloud.ts";
import { describeFailure } from "../../arm/describe-failure.ts";
import { isLoginFailure, isTemporary } from "../../arm/refusals.ts";
import { roleFor } from "../../arm/roles.ts";
import { HOUR, MINUTE, SECOND } from "../../base/clock.ts";
import { plural } from "../../base/text.ts";
import { factsOf } from "../../catalog/facts.ts";
import type { Difference } from "../../diff/model.ts";
import { ancestorsOf, mustParseId } from "../../spec/id.ts";
import { covers, parsePath } from "../../spec/path.ts";
import type { Declaration } from "../../state/documents.ts";
import type { Backoff } from "../../state/resource-record.ts";
import type { Condition, Reason } from "../../state/status.ts";
import { backoffDelay } from "../backoff.ts";
import { type Conclusion, condition, type Facts, reconciling, wait } from "./model.ts";
import { OPERATION_TIMEOUT } from "./record.ts";

/** Most refusals pass by themselves, so a write is stalled only after this many in a row. */
const MAX_REFUSALS = 3;
const MAX_FAILURES = 7;

/** A resource that has shown a running operation for this long is taken to be stuck, and no longer holds a write back. */
export const BUSY_TIMEOUT = 30 * MINUTE;

export const TIMED_OUT: Failure = {
  class: "rejected",
  code: "OperationTimeout",
  message: `Azure's operation had not ended after ${OPERATION_TIMEOUT / HOUR} hours; look for it in the Activity Log`,
};

export function ignoredWrite(differences: readonly Difference[]): Failure {
  const what = differences.map(({ path }) => path).join(", ") || "the resource";
  return { class: "rejected", code: "WriteIgnored", message: `Azure accepted the write, and ${what} stayed as it was` };
}

/** Failures that no retry will clear. A write that seems ignored gets one more try, since reads can lag. */
export function needsPerson({ failure, count }: Backoff): boolean {
  return (
    failure.code === TIMED_OUT.code ||
    failure.code === "RoleAssignmentExists" ||
    (failure.code === "WriteIgnored" && count > 1)
  );
}

function roleScopeOf(id: string): string {
  const parsed = mustParseId(id);
  return ancestorsOf(parsed).find(({ kind }) => kind === "group" || kind === "subscription")?.id ?? parsed.id;
}

export function unreadCondition({ id }: Declaration, failure: Failure): Condition {
  const advice = failure.status === 403 ? `; Armature's identity needs the Reader role on ${roleScopeOf(id)}` : "";
  return condition("unknown", "ReadFailed", `cannot read it: ${describeFailure(failure)}${advice}`);
}

export function waitForBudget({ retryAfter = SECOND }: Failure, now: number): Conclusion {
  return reconciling("WaitingForBudget", "it waits for its share of Azure's request limits", now + retryAfter);
}

/** A write needed something else to be read first, and that read failed. Not knowing is never a reason to go on. */
export function blockedByRead(
  { task, record: { status }, now }: Facts,
  reason: Reason,
  what: string,
  failure: Failure,
): Conclusion {
  if (failure.class === "deferred") return waitForBudget(failure, now);
  const blockedFor = status.reason === reason ? now - status.since : 0;
  const dueAt = now + Math.max(backoffDelay(failure, 1, task.random), Math.min(3 * blockedFor, HOUR));
  return wait(
    condition(isTemporary(failure) ? "reconciling" : "stalled", reason, `${what}: ${describeFailure(failure)}`),
    dueAt,
  );
}

export function backoffCondition(declaration: Declaration, backoff: Backoff, differences: Difference[]): Condition {
  const { failure, count } = backoff;
  const cause = describeFailure(failure);
  const fixed = immutablePaths(declaration.type, differences);
  switch (failure.class) {
    case "denied": {
      if (isLoginFailure(failure)) return condition("stalled", "Forbidden", `Armature's login is not valid: ${cause}`);
      const need = `${roleFor(`${declaration.type}/write`)} role on ${roleScopeOf(declaration.id)}`;
      return condition("stalled", "Forbidden", `Armature's identity needs the ${need}: ${cause}`);
    }
    case "blocked":
      return condition("stalled", "Blocked", `Azure will not allow the write: ${cause}`);
    case "unsupported":
      return condition("stalled", "Unsupported", `check the type and apiVersion: ${cause}`);
    case "in-use":
      return condition(backoff.write === "delete" ? "unwanted" : "stalled", "InUse", `it is still in use: ${cause}`);
    case "immutable":
      return immutableCondition(failure.target ? [failure.target] : fixed, differences, cause);
    case "rejected":
      if (fixed.length > 0) return immutableCondition(fixed, differences, cause);
      break;
    default:
  }
  return needsPerson(backoff) || count > (failure.class === "rejected" ? MAX_REFUSALS : MAX_FAILURES)
    ? condition("stalled", "Rejected", `the write has failed ${plural(count, "time")}: ${cause}`)
    : condition("reconciling", "Retrying", `the write failed and will be tried again: ${cause}`);
}

function immutableCondition(blamed: string[], differences: Difference[], cause: string): Condition {
  const fields = (blamed.length > 0 ? blamed : differences.map(({ path }) => path)).join(", ");
  const advice = "declare the value that it has, or set onImmutable: replace";
  return condition("stalled", "Immutable", `${fields} cannot be changed in place; ${advice} (${cause})`);
}

function immutablePaths(type: string, differences: Difference[]): string[] {
  const patterns = factsOf(type).immutable.map((path) => parsePath(path) ?? []);
  return differences
    .map(({ path }) => path)
    .filter((path) => patterns.some((pattern) => covers(pattern, parsePath(path) ?? [])));
}
