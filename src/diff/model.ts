/** The input and the result of a comparison. */
import type { Json, JsonObject } from "../base/json.ts";
import type { Path } from "../spec/path.ts";

/** A keyed digest, which lets a secret be compared later without being stored. */
export type Digest = (text: string) => string;

/** The input to comparing and merging one resource. */
export interface Subject {
  id: string;
  type: string;
  apiVersion: string;
  /** The declared body, with references resolved. A secret is either in clear or sealed: see `sealed.ts`. */
  desired: JsonObject;
  observed: JsonObject;
  digest: Digest;
  ignore?: readonly string[];
  sharedLists?: readonly string[];
  /** Shared lists whose declaration is partly unknown. Any item may be a declared one, so none is ever removed. */
  openLists?: readonly string[];
  /** Unknown values in the list items that were left out of `desired`: see `unknowns.ts`. */
  leftOut?: readonly Path[];
  /** Sealed bodies that Armature sent before. A value that they hold and `desired` lacks is to be removed. */
  previous?: readonly JsonObject[];
  /** Set for `mustonlyhave`, where undeclared tags and fields that differ from the baseline are drift. */
  exact?: { baseline: JsonObject | undefined };
  /** Lower-case ids of children that are declared on their own or are in an inventory. */
  managedChildren?: ReadonlySet<string>;
  /** Leaves out the differences that release 0.1.0 did not find, which an upgrade alone must not correct. */
  lenient?: boolean;
}

/** Safe to store and to print: secrets are masked on both sides. */
export interface Difference {
  path: string;
  /**
   * - `changed`: both sides have a value.
   * - `missing`: declared, and absent in Azure.
   * - `extra`: in Azure and not allowed: a list item, or under `mustonlyhave` a tag or field.
   * - `leftover`: once declared, no longer declared, and still there as we left it.
   */
  kind: "changed" | "missing" | "extra" | "leftover";
  desired?: Json;
  actual?: Json;
  /** A digest of the desired and actual values, which tells differences apart even when both values are masked. */
  fingerprint: string;
  /** For an extra item that is itself a resource: its lower-case id. */
  childId?: string;
  /** A comparison leaves this out. A status, history and incidents have it wherever the author is known. */
  changedBy?: Change[];
}

/** Someone's write. */
export interface Change {
  /** The resource that was written, which may be a child or the group of the one that drifted. */
  id: string;
  at: number;
  operation: string;
  caller?: string;
  /** The caller's user name or application id, and object id, which `trustedWriters` is matched against. */
  identities?: string[];
  correlationId?: string;
  /** Absent for an event. `activity-log` marks the last writer, who may have changed something else. */
  source?: "resource-graph" | "activity-log";
  /** The log shows this write beside others that may have caused the difference, so it need not be the last. */
  candidate?: true;
}

export interface Comparison {
  differences: Difference[];
  /** Declared paths that a GET cannot show. */
  unchecked: string[];
  /** How many declared values, such as `[]`, matched by being absent. A listing that omits fields raises the count. */
  assumed: number;
}
