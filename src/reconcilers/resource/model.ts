/**
 * The values that the steps of the loop in `reconcile.ts` hand to one another, in this order:
 *
 *   Task -> Observation -> Finding -> Action (a write, or an Ending) -> Outcome
 *
 * There is one Outcome for each declaration of the resource, and together they make the controller's Result.
 */

import type { Failure } from "../../arm/cloud.ts";
import { MINUTE, SECOND } from "../../base/clock.ts";
import type { Random } from "../../base/random.ts";
import type { Findings } from "../../diff/learn.ts";
import type { Difference, Subject } from "../../diff/model.ts";
import type { Assessment } from "../../observe/assessment.ts";
import type { Evidence } from "../../observe/authors/evidence.ts";
import type { MatchResult } from "../../observe/match.ts";
import type { Desired } from "../../observe/references.ts";
import type { Acceptance } from "../../state/acceptances.ts";
import type { Declaration } from "../../state/documents.ts";
import type { Purpose, ResourceRecord, WriteKind } from "../../state/resource-record.ts";
import type { Condition, Reason, ResourceState } from "../../state/status.ts";
import type { Request, WorkItem } from "../reconciler.ts";
import type { Objection } from "./guards.ts";
import type { Role } from "./ownership.ts";
import type { WorkingRecord } from "./record.ts";

/** One declaration of a resource, and the facts about it that do not change during a reconcile. */
export interface Task extends Pick<Request, "cause" | "urgent" | "manual" | "dueAt"> {
  /** What Azure has recorded of the resource's writes, if it was asked just before a correction. */
  evidence?: Evidence;
  declaration: Declaration;
  /** Every declaration of this resource in any set, this one included. */
  all: readonly Declaration[];
  role: Role;
  /** Whether the host's settings let sets touch the resource. */
  inScope: boolean;
  /** For a dropped child: its parent's body declares it inline, so it has moved there rather than left. */
  movedInline: boolean;
  /** A dry run takes no lock or budget, and skips the checks that would only delay a write. */
  dryRun: boolean;
  /** The source of jitter for backoff. */
  random: Random;
}

/** What `observe` read from Azure and the store. */
export type Observation =
  | { kind: "failed"; failure: Failure; desired?: Desired }
  | (({ kind: "present"; assessment: Assessment; etag?: string } | Absent | { kind: "unreadable" }) & {
      desired: Desired;
      /** The records of the resource's parents. They are loaded only when ownership is in doubt. */
      parents: ResourceRecord[];
      /** When the GET was sent. */
      sentAt?: number;
    });

type Absent = { kind: "absent"; parentGone: boolean };

export interface Present {
  kind: "present";
  subject: Subject;
  etag: string | undefined;
  /** Whether the selector matches the resource. Always `yes` for a declaration by name. */
  match: MatchResult;
  /** Every difference, sorted into drift, values that Azure overrides, and leftovers of an earlier body. */
  findings: Findings;
  /** What a write would fix: the drift and, if the declaration has changed, its removed fields and changed secrets. */
  outstanding: Difference[];
  /** Drift that a selector reports and leaves alone, with the set that declares another value there. */
  conceded: { difference: Difference; to: string }[];
  /** Drift that is reported and not written: an addition, or what the policy keeps. It is not in `findings`. */
  kept?: Difference[];
  /** Those of `kept` that are additions. */
  added?: Difference[];
  /** For a resource that is unwanted because it is not declared: the fields that say what it is. */
  fields?: Difference[];
  /** The acceptances whose values the resource has. Their differences are in none of the above. */
  accepted?: Acceptance[];
  /** The lists that a GET does not show, and that were read into `subject` just before a write. */
  listsRead?: string[];
}

/** An observation, compared with the declaration in the light of the record. `unreadable` is a type that has no GET. */
export type Finding = (Present | Absent | { kind: "unreadable" }) & { desired: Desired; hash: string };

/** The read failed, or came too soon after our write to say anything. */
export interface Inconclusive {
  kind: "inconclusive";
  ending: Ending;
}

/** All that a decision or a gate is made from. */
export interface Facts<F = Finding> {
  task: Task;
  record: WorkingRecord;
  finding: F;
  now: number;
}

export type Action = Ending | WriteAction;

/** How a reconcile ends without a write. `forget` deletes the stored declaration, and never the resource. */
export type Ending = Conclusion | { kind: "forget" };

/** The end of the loop for one declaration, with the record to save. */
export interface Outcome {
  task: Task;
  record: WorkingRecord;
  ending: Ending;
  /** Absent if no read was made, or if it was inconclusive. */
  finding?: Finding;
  /** In a dry run, the write that would follow, and what a gate has against it. */
  planned?: { action: WriteAction; blocked?: Conclusion };
}

export interface WriteAction {
  kind: "write";
  write: WriteKind;
  purpose: Purpose;
  /** What is true of the resource if a gate stops the write. */
  unwritten: Condition;
}

/** The status to report, and when to requeue. */
export type Conclusion = (
  | /** Another read would change nothing until the resource or its declaration changes. */
  { kind: "settled"; condition: Condition }
  /** Requeue at `until`. Without one, the key is enqueued by whatever it waits for, and by each resync. */
  | { kind: "waiting"; condition: Condition; until?: number }
  /** The request budget has postponed the read, so the stored status stands. */
  | { kind: "deferred"; until: number }
) & {
  /** Keys that must be reconciled before this one can go on. */
  enqueue?: WorkItem[];
  warnings?: { kind: "hold-ending" | "hold-unreadable"; warning: string }[];
  objections?: Objection[];
};

export function condition(state: ResourceState, reason: Reason, message: string): Condition {
  return { state, reason, message };
}

export function settle(found: Condition): Conclusion {
  return { kind: "settled", condition: found };
}

export function wait(found: Condition, until?: number): Conclusion {
  return { kind: "waiting", condition: found, until };
}

export function reconciling(reason: Reason, message: string, until: number, enqueue?: WorkItem[]): Conclusion {
  return { ...wait(condition("reconciling", reason, message), until), enqueue };
}

/** When to check again on something that has been under way since `since`: the longer it has taken, the less often. */
export function nextCheckAt(since: number, now: number): number {
  return now + Math.min(Math.max(2 * SECOND, 2 * (now - since)), 5 * MINUTE);
}

export function differencesOf(finding: Finding): Difference[] {
  return finding.kind === "present" ? finding.outstanding : [];
}
