/**
 * An acceptance lets one difference stand: it is not drift, and no write undoes it. Acceptances are kept in the
 * resource's record, where `armature accept` and the reconciler can both add and end them. Pure.
 */

import { isoTime } from "../base/clock.ts";
import { groupBy } from "../base/group-by.ts";
import type { Difference } from "../diff/model.ts";
import type { Signature } from "./documents.ts";
import { type Incident, markOf } from "./incidents.ts";
import type { Entry } from "./resource-record.ts";
import type { Condition } from "./status.ts";

export interface Acceptance extends Signature {
  /** What is accepted: one `difference`, or that the whole resource is missing or unwanted. */
  state: Incident["state"];
  difference?: Difference;
  /** For an unwanted resource whose status shows its fields: their marks. Other values are not accepted. */
  fields?: string[];
  reason: string;
  until?: number;
  /** The engine made it, for `trustedWriters`. */
  trusted?: true;
  /** A hash of what was declared at its path. The acceptance ends when that changes. */
  declared: string;
}

/** The mark of the drift that it excuses, as in `Entry.drift`. Any other value at the path has another mark. */
export function acceptedMark({ state, difference }: Pick<Acceptance, "state" | "difference">): string {
  return difference ? markOf(difference) : state === "missing" ? "absent" : "present";
}

/** The acceptance of a resource that is missing, or of one that is unwanted. */
export function acceptanceOfWhole(
  { acceptances }: Pick<Entry, "acceptances">,
  state: "missing" | "unwanted",
): Acceptance | undefined {
  return acceptances?.find((it) => it.state === state);
}

/** When the first of the entry's acceptances runs out. */
export function nextExpiry({ acceptances = [] }: Pick<Entry, "acceptances">): number | undefined {
  const times = acceptances.flatMap(({ until }) => until ?? []);
  return times.length > 0 ? Math.min(...times) : undefined;
}

export function acceptedCondition(standing: readonly Acceptance[]): Condition {
  const clauses = [...groupBy(standing, describeAcceptance)].map(
    ([terms, group]) => `${group.map(({ state, difference }) => difference?.path ?? state).join(", ")}: ${terms}`,
  );
  return { state: "in-sync", reason: "Accepted", message: clauses.join("; ") };
}

function describeAcceptance({ by, until, reason }: Acceptance): string {
  return `accepted by ${by}${until === undefined ? "" : ` until ${isoTime(until)}`} (${reason})`;
}
