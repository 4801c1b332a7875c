/** The last part of the decision: a write is wanted, and the policy and the record say whether it is due. Pure. */

import { describeFailure } from "../../arm/describe-failure.ts";
import { isoTime, MINUTE } from "../../base/clock.ts";
import type { Purpose, WriteKind } from "../../state/resource-record.ts";
import type { Condition } from "../../state/status.ts";
import { planCall } from "./calls.ts";
import { contestOf } from "./contest.ts";
import { BUSY_TIMEOUT, backoffCondition, TIMED_OUT } from "./failures.ts";
import { isChanged, isLeftFailed } from "./finding.ts";
import { whyIncomplete } from "./incomplete.ts";
import { type Action, condition, differencesOf, type Facts, nextCheckAt, reconciling, settle, wait } from "./model.ts";
import { owns } from "./ownership.ts";
import { withheldCondition } from "./repair.ts";

/** Undoes an outside change, if the policy allows that and its grace period is over. */
export function correct(facts: Facts, kind: WriteKind, found: Condition): Action {
  const { task, record, now } = facts;
  const { enabled, after } = task.declaration.policy.correctDrift;
  if (task.manual?.correct) return write(facts, kind, "correct", found);
  if (!enabled) return settle(found);
  const dueAt = (record.drift?.correctableSince ?? record.drift?.since ?? now) + (hasHadGrace(facts) ? 0 : after);
  if (dueAt > now) {
    return wait({ ...found, reason: "Grace", message: `${found.message}; left until ${isoTime(dueAt)}` }, dueAt);
  }
  return whileContested(facts, found) ?? write(facts, kind, "correct", found);
}

/** A repair that left the resource failed has had its grace period, and there is no drift left to count another from. */
export function hasHadGrace({ task, record, finding }: Facts): boolean {
  const isRetry = !record.drift && finding.kind === "present" && isLeftFailed(record, finding);
  return isRetry && task.declaration.policy.correctDrift.after > 0;
}

export function whileContested({ task, record, finding, now }: Facts, found: Condition): Action | undefined {
  const contest = task.manual?.now ? undefined : contestOf(record, differencesOf(finding), now);
  return contest && wait({ ...found, reason: "Contested", message: contest.message }, contest.until);
}

/** A write is wanted, unless the record says to wait. Whatever needs I/O to check is a gate: see `gates.ts`. */
export function write(facts: Facts, kind: WriteKind, purpose: Purpose, unwritten: Condition): Action {
  const { task, record, finding, now } = facts;
  const { busySince, writeBackoff } = record;
  if (finding.desired.problem && kind !== "delete" && kind !== "unmark") return unresolved(facts);
  if (busySince !== undefined && now - busySince < BUSY_TIMEOUT && writeBackoff?.failure.code !== TIMED_OUT.code) {
    return reconciling("Provisioning", "another operation is running on it", nextCheckAt(busySince, now));
  }
  const call = kind === "update" ? planCall(facts, { write: kind, purpose }) : undefined;
  // Azure's refusal has named an undeclared field, and the same write without that field is tried at once.
  const omitsMore = call?.method === "PUT" && (call.omitted?.length ?? 0) > (writeBackoff?.omitted?.length ?? 0);
  const differences = differencesOf(finding);
  // The field that Azure refused to change may be one that no longer differs, so the update is tried again first.
  const asksLess =
    kind === "update" && writeBackoff?.refused?.some((path) => !differences.some((it) => it.path === path));
  const replaces = kind === "update" && !omitsMore && !asksLess && mustReplace(facts, purpose);
  const incomplete = whyIncomplete(facts, replaces ? "create" : kind, purpose);
  if (incomplete) return settle(condition("stalled", "Incomplete", `${unwritten.message}; ${incomplete}`));
  if (replaces) {
    return { kind: "write", write: "delete", purpose: "replace", unwritten: { ...unwritten, state: "stalled" } };
  }
  if (call?.method === "none") return settle(withheldCondition(call.withheld));
  // A backoff for fields that Azure ignores must not delay the repair of any other field.
  const hasNewDrift = differences.some(({ fingerprint }) => writeBackoff?.ignored?.includes(fingerprint) === false);
  if (writeBackoff && writeBackoff.retryAt > now && !task.manual?.now && !hasNewDrift && !omitsMore && !asksLess) {
    const found =
      call?.withheld && writeBackoff.fallsBack
        ? withheldCondition(call.withheld, describeFailure(writeBackoff.failure))
        : backoffCondition(task.declaration, writeBackoff, differences);
    return wait(found, writeBackoff.retryAt);
  }
  return { kind: "write", write: kind, purpose, unwritten };
}

/**
 * Whether to delete and recreate after Azure has refused an update as immutable. A value that never was as declared
 * (`unproven`) is no cause: Azure chose it at creation, and would choose it again.
 */
function mustReplace(facts: Facts, purpose: Purpose): boolean {
  const {
    task: { declaration },
    record: { owner, writeBackoff, learned },
    finding,
  } = facts;
  if (declaration.policy.onImmutable !== "replace" || writeBackoff?.failure.class !== "immutable") return false;
  if (!owns(declaration, owner) || owner.how === "inherited") return false;
  // The guards judge what a GET shows, so a type that has no GET is never deleted.
  if (finding.kind !== "present") return false;
  // A new resource would have none of the values that are to be kept.
  if (finding.kept?.length || finding.accepted?.length) return false;
  return purpose === "correct"
    ? differencesOf(finding).every(({ path }) => !learned?.unproven.includes(path))
    : isChanged(facts);
}

export function unresolved({ record, finding: { desired }, now }: Facts): Action {
  const message = `a reference cannot be resolved: ${desired.problem ? describeFailure(desired.problem) : ""}`;
  return wait(condition("stalled", "UnresolvedReference", message), record.readBackoff?.retryAt ?? now + MINUTE);
}
