/** What a record remembers of who caused each of a resource's deviations. Pure. */
import type { Difference } from "../diff/model.ts";
import { type Incident, markOf } from "./incidents.ts";
import type { Entry } from "./resource-record.ts";
import type { Change } from "./status.ts";

/**
 * What `trustedWriters` makes of a deviation. Without a verdict, it awaits its author.
 * - `untrusted`: no trusted writer had a part in it, so it may be corrected.
 * - `trusted`: it is to be accepted.
 * - `accepted`: it has been accepted. The acceptance is yet to be checked while there is a `lookUpAt`.
 * - `shared`: a trusted writer may have had a part in it, so it is left to a person.
 * - `withdrawn`: the Activity Log did not bear its acceptance out, so it is left to a person.
 */
export type Verdict = "untrusted" | "trusted" | "accepted" | "shared" | "withdrawn";

export interface Attribution {
  /** As in `Entry.drift`. */
  mark: string;
  difference?: Difference;
  /** The deviation came about after this time, which is 0 if the resource was never seen without it. */
  after: number;
  foundAt: number;
  /** Empty while its author is unknown. */
  changedBy: Change[];
  /** The resource has changed again since `foundAt`, so a write that is stamped later is about something else. */
  overtaken?: true;
  /** When to ask Resource Graph and the Activity Log next. */
  lookUpAt?: number;
  /** The correlation ids of Armature's latest writes at `foundAt`, by which the log's entries for them are known. */
  own?: string[];
  verdict?: Verdict;
  /** Why the Activity Log gave no verdict, or did not bear the acceptance out. */
  note?: string;
  /** A trusted write from this time on may have caused it. That is a little before `after`, because reads can lag. */
  suspectFrom?: number;
  /** It was found with other changes, so an event does not prove its author, and cannot have it undone. */
  ambiguous?: true;
  /** It took the place of a value that may have been a trusted writer's, which a correction would not bring back. */
  replacesTrusted?: true;
  /** The deviation has gone, and only its author is still sought. */
  ended?: true;
  /** The incident that it was part of, once that has closed. */
  incident?: Incident;
}

type Attributed = Pick<Entry, "attributions">;

export function attributionOf({ attributions }: Attributed, mark: string): Attribution | undefined {
  return attributions?.find((it) => it.mark === mark && !it.ended);
}

/** Gives each difference its `changedBy`, where that is known. */
export function withAuthors(entry: Attributed, differences: readonly Difference[]): Difference[] {
  return differences.map((difference) => {
    const changedBy = (attributionOf(entry, markOf(difference)) ?? attributionOf(entry, "present"))?.changedBy;
    return changedBy?.length ? { ...difference, changedBy } : difference;
  });
}

export function nextLookUp({ attributions = [] }: Attributed): number | undefined {
  const times = attributions.flatMap(({ lookUpAt }) => lookUpAt ?? []);
  return times.length > 0 ? Math.min(...times) : undefined;
}
