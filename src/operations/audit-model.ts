/** What `armature report` shows. Its JSON is a promise to users: fields are only ever added. */

import type { Incident } from "../state/incidents.ts";
import type { HistoryView } from "./history-view.ts";
import type { AcceptanceView, ChangeView, DifferenceView, IncidentView, PauseView } from "./report-model.ts";

export interface AuditedIncident
  extends Omit<IncidentView, "response">,
    Pick<Incident, "id" | "set" | "pool" | "how" | "reason" | "closedBy"> {
  differences: DifferenceView[];
  changedBy: ChangeView[];
  /** While it is open, `differences` and `changedBy` are as in `status`, and this has those that have gone. */
  earlier?: Pick<AuditedIncident, "differences" | "changedBy">;
  closedAt?: string;
  /** What Armature is doing about it, while it is open. */
  response?: IncidentView["response"];
}

/** Something that Armature cannot vouch for. */
export interface Unchecked {
  set?: string;
  id?: string;
  /** The declared paths that were not compared. Absent when more than some paths is meant. */
  paths?: string[];
  why: string;
}

/** A resource that a hold tag keeps Armature from writing. */
export interface TagHold {
  set: string;
  id: string;
  message: string;
  /** When the tag was first seen. */
  since?: string;
  /** Who placed the tag, if that is known. */
  by?: string;
}

/** `standing`, `pauses`, `tags`, `sets` and `unchecked` are as of `generatedAt`, because the state keeps no past of them. */
export interface Audit {
  generatedAt: string;
  set?: string;
  since?: string;
  until?: string;
  /** Every incident that was open at any time in the span, oldest first. */
  incidents: AuditedIncident[];
  /** The span's drift and corrections that belong to no incident, as in history that 0.1.0 stored. */
  otherDrift: HistoryView[];
  acceptances: { standing: (AcceptanceView & { set: string; id: string })[]; history: HistoryView[] };
  holds: { pauses: PauseView[]; tags: TagHold[]; history: HistoryView[] };
  unchecked: Unchecked[];
  sets: { name: string; revision: number; resources: number }[];
  /** One message for each stored document that cannot be read. Absent when there is none. */
  damaged?: string[];
}
