/** What `status`, `diff`, `sync` and the dashboard show. Its JSON is a promise to users: fields are only ever added. */

import type { Json } from "../base/json.ts";
import type { Difference } from "../diff/model.ts";
import type { DeliveryProblem } from "../notify/problems.ts";
import type { SideEffect } from "../repair/side-effects.ts";
import type { Gap, Severity } from "../spec/model.ts";
import type { Incident, IncidentResponse } from "../state/incidents.ts";
import type { PauseTarget } from "../state/pauses.ts";
import type { Health } from "../state/pools.ts";
import type { Change, Reason, ResourceState } from "../state/status.ts";

export interface DifferenceView {
  path: string;
  kind: Difference["kind"];
  desired?: Json;
  actual?: Json;
  /** Present in place of the values when the declaration itself is at fault. */
  message?: string;
  /** Absent while its author is unknown. */
  changedBy?: ChangeView[];
}

export type ChangeView = Omit<Change, "at" | "identities"> & { at: string };

export interface ResourceView {
  id: string;
  set: string;
  type: string;
  state: ResourceState;
  reason: Reason;
  message: string;
  severity: Severity;
  since: string;
  revision: number;
  /** Whether the resource is in this set's inventory. */
  owned: boolean;
  differences: DifferenceView[];
  unchecked: string[];
  leftover?: string[];
  warnings?: string[];
  /** What the last write moved without being asked to. Each is among the warnings too. */
  sideEffects?: SideEffect[];
  /** Present while there is drift. Empty means that the author is unknown. */
  changedBy?: ChangeView[];
  acceptances?: AcceptanceView[];
  incident?: IncidentView;
  lastFailure?: { at: string; code: string; message: string; requestId?: string; count: number; retryAt: string };
  /** The selector or exclusive collection that matched the resource. */
  foundBy?: string;
  pool?: string;
  /** Its address in Terraform, if its set was imported from there. */
  address?: string;
}

/** The open incident of a resource or a pool. */
export interface IncidentView extends Pick<Incident, "incident" | "state" | "severity"> {
  openedAt: string;
  response: Exclude<IncidentResponse, { kind: "correcting" }> | { kind: "correcting"; at?: string };
}

/** Without a `path`, it is the whole resource's being missing or unwanted that is accepted. */
export interface AcceptanceView extends Partial<DifferenceView> {
  by: string;
  at: string;
  reason: string;
  until?: string;
}

export interface SetView {
  name: string;
  id: string;
  revision: number;
  toolingVersion: string;
  appliedBy: string;
  appliedAt: string;
  labels: Record<string, string>;
  types: string[];
  groups: string[];
  /** The set's latest change has not been reconciled yet. */
  pending: boolean;
  /** A selector or an exclusive collection has yet to be searched, so there may be more to report. */
  searching: boolean;
  /** Resources that carry this set's tag and are in no inventory. They are never touched. */
  strays: string[];
  deleting: boolean;
  refused?: string;
  /** Present for a set with a source. */
  gaps?: Gap[];
  allowGaps?: boolean;
}

export interface MemberView {
  name: string;
  /** The id of the member's virtual machine. */
  id: string;
  health: Health | "retiring";
  since: string;
  /** What is wrong with the member, or why it is retiring. */
  message?: string;
  /** Who stopped or deleted its machine, if an event said so. */
  changedBy?: ChangeView[];
  /** When the member will be replaced unless it recovers. */
  replaceAt?: string;
  /** The member was made from an earlier template. */
  outdated: boolean;
}

export interface PoolView {
  set: string;
  name: string;
  state: ResourceState;
  reason: Reason;
  message: string;
  since: string;
  replicas: number;
  healthy: number;
  members: MemberView[];
  incident?: IncidentView;
}

export interface PauseView {
  target: PauseTarget;
  by: string;
  at: string;
  until?: string;
  reason?: string;
}

export interface Report {
  resources: ResourceView[];
  sets: SetView[];
  pauses: PauseView[];
  pools: PoolView[];
  /** The destinations that notifications are not reaching. Absent when there is none. */
  notifications?: DeliveryProblem[];
  /** One message for each stored document that cannot be read. Absent when there is none. */
  damaged?: string[];
}
