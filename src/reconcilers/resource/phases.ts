/** Moves a write through its phases, from the saved intent to Azure's last answer. `verify.ts` closes it. Pure. */

import type { Failure, PollResult, Progress } from "../../arm/cloud.ts";
import { describeCause } from "../../arm/describe-failure.ts";
import { mayHaveTakenEffect } from "../../arm/errors.ts";
import { isNoSuchCall } from "../../arm/refusals.ts";
import { HOUR, MINUTE, SECOND } from "../../base/clock.ts";
import { sameJson } from "../../base/json.ts";
import { snapshotOf } from "../../repair/side-effects.ts";
import { isMatch } from "../../state/declarations.ts";
import { declarerOf } from "../../state/keys.ts";
import type { Backoff } from "../../state/resource-record.ts";
import type { Condition } from "../../state/status.ts";
import { nextBackoff } from "../backoff.ts";
import { carriesBody, type PlannedCall, summaryOf } from "./calls.ts";
import { needsPerson } from "./failures.ts";
import {
  type Conclusion,
  condition,
  differencesOf,
  type Facts,
  nextCheckAt,
  type Task,
  type WriteAction,
  wait,
} from "./model.ts";
import { emit, type Intent, OPERATION_TIMEOUT, type WorkingRecord, type WritePhase } from "./record.ts";
import { callsForPut } from "./repair.ts";

export type Polling = Extract<WritePhase, { kind: "polling" }>;

/** Azure may ask for minutes between polls, but `armature sync` exits when nothing is due within a minute. */
const MAX_POLL_WAIT = 55 * SECOND;
const MIN_POLL_WAIT = 0.2 * SECOND;
/** After this long without an answer about the operation, the resource itself is read. */
const SILENCE_TIMEOUT = 2 * MINUTE;
const MAX_CORRELATION_IDS = 6;
const MAX_ATTEMPTS_KEPT = 4;

/** From `idle` to `sent`. If the worker dies straight after the call, this record already holds the id and the body. */
export function withIntent(
  facts: Facts,
  { write, purpose }: WriteAction,
  call: PlannedCall,
  carried?: string[],
): WorkingRecord & { phase: { kind: "sent" } } {
  const {
    task: { declaration },
    record,
    finding,
    now,
  } = facts;
  const { setsOwnerTag, partial, replaces, omitted = [] } = call;
  const { set, revision, apiVersion } = declaration;
  const { status, attempted = [] } = record;
  const { body } = finding.desired;
  const differences = differencesOf(finding);
  const applied = carriesBody(write) ? { apiVersion, body, at: now } : undefined;
  const intent: Intent = {
    declarer: declarerOf(declaration),
    kind: write,
    purpose,
    startedAt: now,
    differences: call.mends ?? differences,
    applied,
    partial,
    call: summaryOf(facts, call),
    narrow: replaces && true,
    omitted: write === "update" && call.method === "PUT" && !replaces ? omitted : undefined,
    carried,
    snapshot: applied && finding.kind === "present" ? snapshotOf(finding.subject) : undefined,
  };
  const attempts = [...attempted.filter((other) => !sameJson(other, body)), body].slice(-MAX_ATTEMPTS_KEPT);
  return {
    ...record,
    phase: { kind: "sent", intent },
    attempted: applied && !isMatch(declaration) ? attempts : record.attempted,
    status: { ...status, ...underWay(intent), since: status.state === "reconciling" ? status.since : now, differences },
    ...(write === "create" && {
      owner: { set, how: "created", confirmed: false, tagged: setsOwnerTag, revision },
      unansweredCreateAt: now,
    }),
  };
}

/** The correlation ids of our writes are kept, so that their events can be told from other people's. */
export function withCorrelation(record: WorkingRecord, id: string | undefined): WorkingRecord {
  if (id === undefined || record.correlationIds?.includes(id)) return record;
  return { ...record, correlationIds: [...(record.correlationIds ?? []), id].slice(-MAX_CORRELATION_IDS) };
}

/** From `sent`, by Azure's reply. A plain refusal changed nothing, so the record goes back to `before` the intent. */
export function afterReply(
  task: Task,
  { before, sent, intent, call }: { before: WorkingRecord; sent: WorkingRecord; intent: Intent; call: PlannedCall },
  reply: Progress,
  now: number,
): WorkingRecord {
  const record = withCorrelation(sent, reply.correlationId);
  if (reply.kind !== "failed") {
    const owner = call.setsOwnerTag && record.owner ? { ...record.owner, tagged: true } : record.owner;
    return afterProgress({ ...record, owner }, intent, reply, now);
  }
  const retracted = { ...before, correlationIds: record.correlationIds };
  if (reply.failure.class === "deferred") return retracted;
  return withFailure(task, mayHaveTakenEffect(reply.failure) ? record : retracted, intent, reply.failure, now);
}

export function isPollDue({ manual }: Task, { pollAt }: Polling, now: number): boolean {
  return pollAt <= now || manual?.now === true;
}

/** From `polling`, by the answer to a poll. In any phase but `polling`, the next step is to read the resource. */
export function afterPoll(
  task: Task,
  record: WorkingRecord,
  phase: Polling,
  result: PollResult,
  now: number,
): WorkingRecord {
  const { intent } = phase;
  if (result.kind === "failed") {
    const ended = intent.kind === "create" && { unansweredCreateAt: undefined, createEndedAt: now };
    return withFailure(task, { ...record, ...ended, phase: { kind: "idle" } }, intent, result.failure, now);
  }
  if (result.kind !== "done" && now >= phase.deadline) {
    return { ...record, phase: { kind: "sent", intent, timedOut: true } };
  }
  if (result.kind !== "unanswered") return afterProgress(record, intent, result, now);

  const { failure } = result;
  if (failure.class === "deferred" || failure.class === "throttled") {
    return { ...record, phase: { ...phase, pollAt: now + Math.max(failure.retryAfter ?? SECOND, MIN_POLL_WAIT) } };
  }
  const { silentSince = now } = phase;
  const goesOn = failure.class === "transient" && now - silentSince < SILENCE_TIMEOUT;
  const pollAt = pollTime(nextCheckAt(silentSince, now) - now, now);
  return { ...record, phase: goesOn ? { ...phase, silentSince, pollAt } : { kind: "sent", intent } };
}

function afterProgress(
  record: WorkingRecord,
  intent: Intent,
  progress: Exclude<Progress, { kind: "failed" }>,
  now: number,
): WorkingRecord {
  if (progress.kind === "done") {
    const unansweredCreateAt = intent.kind === "create" ? undefined : record.unansweredCreateAt;
    return { ...record, unansweredCreateAt, phase: { kind: "verifying", intent, acceptedAt: now } };
  }
  const pollAt = pollTime(progress.retryAfter ?? (nextCheckAt(intent.startedAt, now) - now) / 2, now);
  const deadline = intent.startedAt + OPERATION_TIMEOUT;
  return { ...record, phase: { kind: "polling", intent, operation: progress.operation, pollAt, deadline } };
}

function pollTime(delay: number, now: number): number {
  return now + Math.min(Math.max(delay, MIN_POLL_WAIT), MAX_POLL_WAIT);
}

export function whilePolling({ intent, pollAt }: Polling): Conclusion {
  return wait(underWay(intent), pollAt);
}

function underWay({ kind }: Intent): Condition {
  return kind === "delete"
    ? condition("reconciling", "Deleting", "it is being deleted")
    : condition("reconciling", "Writing", `it is being ${kind === "create" ? "created" : "updated"}`);
}

/** Records a failed write, and when to try again. The phase is the caller's to set. */
export function withFailure(
  task: Task,
  record: WorkingRecord,
  intent: Intent,
  failure: Failure,
  now: number,
): WorkingRecord {
  const { declaration, random } = task;
  const { kind: write, purpose, differences } = intent;
  // A type that takes no tags cannot carry our owner tag, and the inventory alone records the owner.
  if (write === "mark" && isNoSuchCall(failure) && record.owner) {
    return { ...record, owner: { ...record.owner, tagged: true } };
  }

  const before = record.writeBackoff;
  const writeBackoff: Backoff = { ...nextBackoff(before, failure, now, random), write, omitted: intent.omitted };
  if (before?.fallsBack || (intent.narrow && callsForPut(writeBackoff))) writeBackoff.fallsBack = true;
  if (failure.class === "immutable") writeBackoff.refused = differences.map(({ path }) => path);
  if (needsPerson(writeBackoff)) writeBackoff.retryAt = now + HOUR;
  // Where the Tags API or a narrow call will not do, the resource's own PUT can be tried at once.
  const startsFallback = writeBackoff.fallsBack && !before?.fallsBack;
  if (startsFallback || (write === "retag" && isNoSuchCall(failure))) writeBackoff.retryAt = now;
  const about = { write, purpose, differences, changedBy: record.drift?.changedBy, call: intent.call };
  const why = { class: failure.class, code: failure.code, cause: describeCause(failure) };
  const inHistory = purpose !== "correct" || declaration.policy.correctDrift.keepFailHistory;
  return emit({ ...record, writeBackoff }, declaration, now, { kind: "write-failed", ...about, ...why, inHistory });
}
