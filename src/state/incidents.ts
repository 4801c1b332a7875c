/**
 * An incident lasts from when a resource or a pool stops being as declared until it is as declared again. Its steps
 * are what people are told. `incident-log.ts` stores incidents. Pure.
 */
import { createHash } from "node:crypto";
import { isoTime } from "../base/clock.ts";
import type { Difference } from "../diff/model.ts";
import type { Severity } from "../spec/model.ts";
import type { Declaration } from "./documents.ts";
import type { HistoryEvent } from "./history.ts";
import type { Entry } from "./resource-record.ts";
import type { Change, Condition, Reason } from "./status.ts";

/**
 * - `corrected`: Armature undid the change.
 * - `reverted`: someone else did.
 * - `accepted`: the new values were accepted.
 * - `redeclared`: the declaration changed, or has gone.
 */
export type How = "corrected" | "reverted" | "accepted" | "redeclared";

/** What Armature does about an incident. `why` is a clause to print, such as "set hub only informs". */
export type IncidentResponse =
  /** It is being corrected, or will be at `at`. */
  | { kind: "correcting"; at?: number }
  /** It will be corrected once a pause or a hold tag is lifted. */
  | { kind: "held"; why: string }
  /** The policy leaves it to a person. `correctable` means that `reconcile --correct` would undo it. */
  | { kind: "reporting"; why: string; correctable?: boolean }
  /** Armature would correct it, and cannot without a person's help. */
  | { kind: "stalled"; why: string };

export interface Incident {
  /** The incident's own id: see `incidentId`. */
  incident: string;
  /** The resource's id, or `SET/POOL` for a pool. */
  id: string;
  set: string;
  /** The pool's name, if the incident is a pool's. */
  pool?: string;
  severity: Severity;
  /** What is wrong. A pool with unhealthy members is `drifted`. */
  state: "drifted" | "missing" | "unwanted";
  openedAt: number;
  /**
   * While it is open, the differences that stand. Once closed, every path that differed, with its latest values. Empty if
   * the whole resource is meant.
   */
  differences: Difference[];
  /** The authors of `differences`. Empty while none is known. */
  changedBy: Change[];
  /** While it is open, what has differed and no longer does, and whose changes have gone. Closing merges it into the above. */
  earlier?: Differing;
  /** The status of the resource or pool when the incident last changed while open. */
  status: Condition;
  response: IncidentResponse;
  /** Counts the incident's changes from 1, so that an older copy never replaces a newer one. */
  version: number;
  closedAt?: number;
  how?: How;
  /** The reason given for accepting it, or what became of its declaration. */
  reason?: string;
  /** Who accepted it, or who reverted it if that is known. */
  closedBy?: string;
}

export type Differing = Pick<Incident, "differences" | "changedBy">;

/** What a record keeps of its incident while that is open. */
export interface OpenIncident {
  incident: Incident;
  /** Of the differences that stood at the last read. */
  marks: string[];
  /** A hash of what was declared, which tells `redeclared` from `reverted`. */
  declared: string;
  /** The reason of the last `stalled` step. */
  stalledFor?: Reason;
}

export interface IncidentStep {
  /** The same however often the step is published, and unique to it. */
  id: string;
  kind: "opened" | "stalled" | "closed";
  at: number;
  /** As it stood after the step. */
  incident: Incident;
  /** On a repeated `opened`: more has changed while the incident was open. These are the new differences. */
  added?: Difference[];
}

/** A new version of an incident, and the step that it took, if the change is worth telling. */
export interface IncidentChange {
  incident: Incident;
  step?: Omit<IncidentStep, "id" | "incident">;
}

/** Such as `20260301T101500-5d41402abc4b`. `subject` tells apart incidents that open at the same moment. */
export function incidentId(subject: string, openedAt: number): string {
  const digest = createHash("sha256").update(`${subject}#${openedAt}`).digest("hex");
  return `${isoTime(openedAt).slice(0, 19).replace(/[-:]/g, "")}-${digest.slice(0, 12)}`;
}

export function stepOf({ incident, step }: IncidentChange): IncidentStep | undefined {
  return step && { ...step, id: `${incident.incident}-${incident.version}-${step.kind}`, incident };
}

/** Identifies a difference by its path and values. */
export function markOf({ path, fingerprint }: Difference): string {
  return `${path}#${fingerprint}`;
}

/** The path of the difference that stands for a failed member in its pool's incident. */
export function memberPath(name: string): string {
  return `members[${name}]`;
}

/** A pool's deleted member is the pool's incident, and not also one of its own. */
export function opensIncident({ origin }: Declaration, drift: Entry["drift"]): boolean {
  return drift !== undefined && !(origin.kind === "pool" && drift.marks.includes("absent"));
}

/** Release 0.1.0 tracked drift and knew no incidents, so an entry that it wrote last needs a reconcile to catch up. */
export function isIncidentOverdue(declaration: Declaration, { incident, drift, status }: Entry): boolean {
  return incident ? status.state === "in-sync" : opensIncident(declaration, drift);
}

/** History has a resource's drift, our writes and acceptances from other events, so those are not repeated here. */
export function historyOfIncident({ incident, step }: IncidentChange): HistoryEvent | undefined {
  const { id, set, pool, how, reason, closedBy: by, differences, status } = incident;
  if (step === undefined || step.kind === "stalled") return undefined;
  const { at } = step;
  if (pool !== undefined) {
    return {
      set,
      at,
      kind: how ?? "drift",
      message: `pool ${pool}${how ? "" : `: ${status.message}`}`,
      differences,
      ...(incident.changedBy.length > 0 && { changedBy: incident.changedBy }),
    };
  }
  if (how !== "reverted" && how !== "redeclared") return undefined;
  return { set, id, at, kind: how, message: reason ?? how, by, differences };
}
