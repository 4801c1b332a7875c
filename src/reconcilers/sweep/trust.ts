/** Decides when a listed item can stand in for a GET. A listing may be stale, and may omit fields. Pure. */
import { field } from "../../base/json.ts";
import { type Assessment, observedHash } from "../../observe/assessment.ts";
import type { Declaration } from "../../state/documents.ts";
import type { Entry } from "../../state/resource-record.ts";

/** Whether the item shows all that the resource's last point read showed, and nothing else. */
export function listedAsLastRead(declaration: Declaration, entry: Entry | undefined, listed: Assessment): boolean {
  return entry?.seen !== undefined && !omitsList(listed) && observedHash(declaration, listed) === entry.seen;
}

/** `if-get-omits-too`: the item is in sync, provided that a GET also leaves out the fields that went unchecked. */
export function listedInSync(
  declaration: Declaration,
  entry: Entry | undefined,
  listed: Assessment,
): "yes" | "needs-get" | "if-get-omits-too" {
  // The listing may be older than the read that found the resource out of sync.
  if (listed.match.kind !== "yes" || (entry && entry.status.state !== "in-sync")) return "needs-get";
  if (listedAsLastRead(declaration, entry, listed)) return "yes";
  const { differences, unchecked } = listed.comparison;
  const mayHideTags =
    declaration.policy.complianceType === "mustonlyhave" && field(listed.subject.observed, "tags") === undefined;
  if (omitsList(listed) || differences.length > 0 || mayHideTags) return "needs-get";
  // A switch that the listing leaves out may have moved since the last read.
  if (listed.access?.additions.length || (listed.access && entry?.firstSeen)) return "needs-get";
  return unchecked.length === 0 && !listed.access ? "yes" : "if-get-omits-too";
}

/** A list that a GET omits is empty, but a listing may omit a list that has items. */
function omitsList({ comparison }: Assessment): boolean {
  return comparison.assumed > 0;
}
