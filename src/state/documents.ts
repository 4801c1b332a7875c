/** What is stored of a set, and its declarations. These shapes are a promise to users: they may gain optional fields, and nothing else. */

import type { JsonObject } from "../base/json.ts";
import type { Policy, PolicyOverrides, ResourceSet, ResourceSpec, Selector, SourceSpec } from "../spec/model.ts";
import type { AdditionScope } from "./additions.ts";
import type { SearchFailure } from "./collections.ts";
import type { Formatted } from "./format.ts";
import type { HistoryEvent } from "./history.ts";
import type { Destination } from "./outbox.ts";

/** Who did something, and when. */
export interface Signature {
  by: string;
  at: number;
}

/** Points to a set's current revision. Commands write it, and that write makes a host reconcile the set. */
export interface SetHead extends Signature, Formatted {
  name: string;
  id: string;
  apiVersion: string;
  toolingVersion: string;
  /** The edition of the build that last applied the set: see `edition.ts`. Applying with 0.1.0 removes it. */
  edition?: number;
  revision: number;
  /** Rises with every write of the head, new revision or not. */
  generation: number;
  /** The generations after `from`, up to `to`, only wake a host for `accept`. They leave the set with nothing pending. */
  wakeUps?: { from: number; to: number };
  /** `--allow-prune`, and the revision that it was given for. */
  approval?: Signature & { revision: number };
  deleted?: Signature & { prune: boolean };
  /** For a set that was deleted without `--prune` and then applied again: the revision whose resources were orphaned. */
  letGoRevision?: number;
  /** Every revision from `since` to `revision`, except `skipped`, was once current. A head that 0.1.0 wrote has none. */
  lineage?: { since: number; skipped: number[] };
  /** The history entries of the command that last wrote it, in case that command failed to add them. */
  events?: HistoryEvent[];
}

/** A set as it was applied. It never changes. */
export interface Revision extends Signature, Formatted {
  set: string;
  number: number;
  message?: string;
  content: ResourceSet;
}

/** The set reconciler's progress on a head, and a summary of the set's declarations. */
export interface SetRecord {
  name: string;
  /** The generation of the last head whose declarations have all been written. */
  generation: number;
  revision: number;
  /** Why this host will not act on the revision. */
  refused?: string;
  labels: Record<string, string>;
  types: string[];
  groups: string[];
  /** The partitions that hold its declarations and selector rules, each with the shortest `resync` in it. */
  collections: Record<string, number>;
  pools: string[];
  /** Ids that its resources sit in or refer to, and that it does not itself provide. Nobody may delete these. */
  reliesOn: string[];
  prune: PruneFigures;
  /** While its source has gaps, the set deletes nothing. */
  source?: SourceSpec;
  /** Its `notify`. A deleted set keeps this, so that its closing steps are still told. */
  destinations?: Destination[];
  /** The management groups that its selectors name. */
  managementGroups?: GroupMembers[];
  /** Without it, the next reconcile reads all of the set's declarations. */
  shortlist?: Shortlist;
  /** The set was deleted, and nothing of it is left to do. */
  finished?: boolean;
}

export interface GroupMembers {
  /** In lower case, as are the subscriptions. */
  name: string;
  subscriptions: string[];
  /** The group could not be listed, so `subscriptions` is from the last time that it could. */
  isStale?: true;
  /** What its selectors cannot search: the group itself, or subscriptions outside the allowed scopes. */
  failures: SearchFailure[];
}

/** By lower-case id, the declarations that a reconcile reads besides those that its revision changes. */
export interface Shortlist {
  /** The edition of the head that the selector rules were stored for. */
  edition?: number;
  /** The format of the head that the declarations were stored for. */
  format?: SetHead["format"];
  dropped: string[];
  /** Added or changed since the set's first revision, and not yet seen in sync. Absent if there are too many. */
  changing?: string[];
}

/** What the delete guards need to know about a whole set. */
export interface PruneFigures {
  /** How many resources have left the set and are yet to be pruned. */
  unwanted: number;
  /**
   * The count that `maxPrune` is a share of. It leaves out resources added by the latest revision that dropped any, or
   * after it. Otherwise a mistaken rename would raise the limit on the deletes that it causes. While `maxPrune` could
   * stop no delete, it may count only the shortlist.
   */
  inventory: number;
  /** A resource of the revision that must be in place before anything is pruned. */
  awaiting?: string;
  /** Every awaited resource needs a person, perhaps because an unwanted resource is in its way. */
  stuck?: boolean;
}

/** What in a set gave rise to a declaration. `watch` holds the id of the selector rule. */
export type Origin =
  | { kind: "named" }
  | { kind: "pool"; pool: string; member: string }
  /** The head's `edition` is kept here because 0.1.0 rewrites an origin whole, and so never leaves a stale one. */
  | { kind: "selector"; watch: string; selector: Selector; edition?: number }
  | { kind: "exclusive"; watch: string; parent: string }
  /** `policy.additions`: see `additions.ts`. */
  | { kind: "additions"; watch: string };

/** Marks a declaration that its set no longer contains. */
export interface Dropped {
  revision: number;
  /** `retire` is for pool members, which are deleted whether or not the policy has `prune`. */
  fate: "prune" | "orphan" | "retire";
  /** One revision dropped every resource of the set. That is usually a mistake, so the prune needs approval. */
  wholeSet?: boolean;
  /** It was dropped by `armature delete`, so `maxPrune` does not apply. */
  withSet?: boolean;
}

/** What one set wants of one resource. It is kept after the set drops it, until the resource is pruned or orphaned. */
export interface Declaration extends Formatted, Pick<ResourceSpec, "lookedUp" | "openLists"> {
  id: string;
  type: string;
  apiVersion: string;
  set: string;
  origin: Origin;
  /** The revision that it last changed in, which also holds the literal secrets of its body. */
  revision: number;
  /** The revision that brought it into its set. */
  addedIn: number;
  /** Rises whenever there is something new for the resource reconciler to act on. */
  generation: number;
  declaredAt: number;
  /** Literal secrets are sealed, and references are unresolved. */
  body: JsonObject;
  policy: Policy;
  /** The resource's own policy keys, kept so that its policy can be recomputed after it is dropped. */
  overrides: PolicyOverrides;
  ignore: string[];
  sharedLists: string[];
  dependsOn: string[];
  dependents: string[];
  /** The partitions of its `exclusive` collections, which can only be searched once it exists. */
  exclusiveIn?: string[];
  /** Its address in Terraform, for reports. */
  address?: string;
  dropped?: Dropped;
  /** When `--allow-prune` approved deleting it. */
  approvedAt?: number;
}

/** A selector or an `exclusive` collection: the template of a declaration, copied for each resource that matches. */
export interface SelectorRule
  extends Pick<
    Declaration,
    "type" | "set" | "revision" | "generation" | "body" | "policy" | "ignore" | "sharedLists" | "approvedAt" | "format"
  > {
  origin: Extract<Origin, { watch: string }>;
  /** The ARM path that lists the candidates. */
  path: string;
  /** Absent for an extension type, whose version is looked up. */
  apiVersion?: string;
  /** Lower-case names of members that the parent's own body declares. */
  inline?: string[];
  /** The `approvedAt` that has been copied to the matches of that time. Later matches do not get it. */
  spentApproval?: number;
  /** For `policy.additions`: where the rule looks, and the partitions in which it has ever declared a match. */
  scope?: AdditionScope;
  foundIn?: string[];
}
