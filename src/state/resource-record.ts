/** What is remembered of a resource. These shapes are a promise to users: they may gain optional fields, and nothing else. */

import type { Failure, Operation } from "../arm/cloud.ts";
import type { JsonObject } from "../base/json.ts";
import type { Switches } from "../diff/additions.ts";
import type { LearnedDifferences } from "../diff/learn.ts";
import type { Difference } from "../diff/model.ts";
import type { SideEffect, Snapshot } from "../repair/side-effects.ts";
import type { Acceptance } from "./acceptances.ts";
import type { Attribution } from "./attributions.ts";
import type { Formatted } from "./format.ts";
import type { OpenIncident } from "./incidents.ts";
import type { RecordEvent } from "./record-events.ts";
import type { Change, Status } from "./status.ts";

export interface Owner {
  set: string;
  /**
   * `reclaimed`: it had no record, and carried the set's owner tag.
   * `inherited`: a declared child that already existed on a resource of ours. We may write it, and never delete it.
   */
  how: "created" | "adopted" | "reclaimed" | "inherited";
  /** False from just before a create until a GET shows the result to be ours, and again once it is seen gone. */
  confirmed: boolean;
  /** The owner tag has been set once, or cannot be. If someone removes it, only the next write puts it back. */
  tagged: boolean;
  /** Another set's tag, which it carried when we took it over. */
  formerTag?: string;
  /** The revision of the declaration that took ownership. */
  revision: number;
}

/** `retag` changes only declared tags. `mark` adds the owner tag, and `unmark` removes it. */
export type WriteKind = "create" | "update" | "retag" | "mark" | "unmark" | "delete";

/** Why a write is made. It names the entry in history. */
export type Purpose = "apply" | "correct" | "adopt" | "prune" | "replace" | "orphan";

/** A call to Azure, as history and a dry run show it. */
export interface CallSummary {
  method: "PUT" | "PATCH";
  /** The path beneath the resource's id, unless the call is to the resource itself. */
  endpoint?: string;
  /** The differences that it is meant to mend. */
  paths: string[];
}

/** Recorded before it is sent, and cleared by the GET that shows how it went. */
export interface StoredWrite {
  /** The key of the entry whose declaration it carries out. */
  declarer: string;
  kind: WriteKind;
  purpose: Purpose;
  startedAt: number;
  /** The differences that it is meant to fix. */
  differences: Difference[];
  /** The declaration that it carries out: resolved, with secrets sealed. */
  applied?: Applied;
  /** It carries out only part of the declaration, and another write follows. */
  partial?: boolean;
  call?: CallSummary;
  /** It is an update by another call than a PUT of the resource. */
  narrow?: true;
  /** For an update by PUT: the undeclared fields that it leaves out because Azure has refused them. */
  omitted?: string[];
  /** The seals of other people's secrets that it sends back. Its operation's error may quote them. */
  carried?: string[];
  /** The resource before the write, by which side effects are found. */
  snapshot?: Snapshot;
  operation?: Operation;
  pollAt?: number;
  /** When polls began to go unanswered. */
  silentSince?: number;
  /** Its operation was still running at the deadline, and is not polled any more. */
  timedOut?: boolean;
  /** When Azure reported success. With neither this nor `operation`, the write's outcome is unknown. */
  succeededAt?: number;
}

/** A desired body that was sent to Azure, or that Azure already agreed with. */
export interface Applied {
  apiVersion: string;
  body: JsonObject;
  at: number;
}

/** The latest of `count` failures in a row, and when to try again. */
export interface Backoff {
  failure: Failure;
  count: number;
  at: number;
  retryAt: number;
  write?: WriteKind;
  /** The fingerprints of the differences that stood after Azure had accepted the write and ignored it. */
  ignored?: string[];
  /** The paths that the write was to mend, if Azure refused it as immutable. */
  refused?: string[];
  /** Azure has refused or ignored a narrow call, so the PUT is used if it is safe. */
  fallsBack?: true;
  /** The `omitted` of the write that failed. */
  omitted?: string[];
}

/** What is remembered about one declaration of a resource. */
export interface Entry {
  /** The generation of the declaration that `status` describes. */
  generation: number;
  status: Status;
  /** A hash of the last GET, kept only while settled. A sweep enqueues the resource when its listing hashes otherwise. */
  seen?: string;
  applied?: Applied;
  /** Bodies that may have reached Azure since `applied`. */
  attempted?: JsonObject[];
  /** Earlier bodies, kept while something that they declared is still there. */
  superseded?: JsonObject[];
  /** The version and keyed digest of each referenced secret, by Key Vault URL. */
  secrets?: Record<string, { version: string; sealed: string }>;
  /** For `mustonlyhave`: the resource as first seen after our last write. Undeclared fields are compared with it. */
  baseline?: JsonObject;
  /** For `policy.additions`: the access switches as first seen. A lock that has been seen has an empty one. */
  firstSeen?: Switches;
  /** Learned differences: the paths at which Azure keeps a value of its own. */
  lessons?: LearnedDifferences;
  /**
   * The current drift. `marks` identifies each difference. An empty `changedBy` means that its author is unknown.
   * Under `correctDrift.only`, the grace period runs from `correctableSince`, when drift within it began.
   */
  drift?: { since: number; marks: string[]; changedBy: Change[]; correctableSince?: number };
  attributions?: Attribution[];
  /** When the last read that showed a change was sent. Under `trustedWriters`, the last read of all. */
  readAt?: number;
  /** Under `trustedWriters`, a keyed digest of the settings that are not compared, as that read showed them. */
  uncompared?: string;
  incident?: OpenIncident;
  acceptances?: Acceptance[];
  /** When drift last ended. An event from before then cannot explain a later drift. */
  settledAt?: number;
  /** Our recent corrections, kept to detect another writer that keeps undoing them. */
  corrections?: { at: number; paths: string[]; caller?: string }[];
  /** What our last writes moved without being asked to. */
  sideEffects?: { at: number; found: SideEffect[] };
  /** The backoff after failed reads. */
  readSetback?: Backoff;
  /** The backoff after failed writes. */
  writeSetback?: Backoff;
  /** Since when somebody else's operation has been running on it. */
  busySince?: number;
}

/** One per resource. The inventory is the records that have an owner. */
export interface ResourceRecord extends Formatted {
  id: string;
  owner?: Owner;
  /** Whether the last conclusive GET found it. */
  exists?: boolean;
  write?: StoredWrite;
  /** When we last sent a create whose outcome is unknown. The resource may still appear. */
  unansweredCreateAt?: number;
  /** The last PUT that got no reply and showed no effect. It may still land, even after a later write. */
  strayPut?: Applied;
  /** When our last create succeeded or failed, unless we have deleted the resource since. */
  createEndedAt?: number;
  /** It had a hold tag when it was last seen. */
  hadHoldTag?: boolean;
  /** When we last deleted it in order to create it again. */
  replacedAt?: number;
  /** The correlation ids of our latest writes, so that Event Grid's events about them can be dropped. */
  correlationIds?: string[];
  /** Other people's writes, as Event Grid reported them, that no GET has followed up yet. */
  changes?: Change[];
  /** Saved with the change that they tell of, and cleared once history has them, so that a crash loses none. */
  events?: RecordEvent[];
  /** One for each declaration, keyed by its set's name or, for a match, by its selector rule: see `declarerOf`. */
  entries: Record<string, Entry>;
}
