/** Turns the Activity Log's entries into writes. The log says who wrote a resource, and not what they changed. Pure. */

import { groupBy } from "../../base/group-by.ts";
import { parseIsoTime } from "../../base/iso-time.ts";
import { field, isObject, type JsonObject, textAt } from "../../base/json.ts";
import { idKey } from "../../spec/id.ts";
import type { Change } from "../../state/status.ts";
import { READING_ACTION, TAGS_SUFFIX } from "./causes.ts";
import { authorIn, MAX_DETAIL_LENGTH } from "./claims.ts";

/** One operation, which took effect between `startedAt` and `change.at`. */
export interface LoggedWrite {
  change: Change;
  startedAt: number;
  /** Azure accepted it and it failed later, so it may have been carried out in part. */
  failed: boolean;
}

/** Azure Policy logs its verdict on a write under the writer's name, with an operation of its own. */
const POLICY_ACTION = /^Microsoft\.Authorization\/policies\//i;

/** Oldest first. An operation has an entry for each status that it goes through. */
export function writesIn(entries: readonly JsonObject[]): LoggedWrite[] {
  const steps = entries.flatMap(stepIn).sort((a, b) => a.change.at - b.change.at);
  const operations = groupBy(steps, ({ change: { id, operation, correlationId, caller, at } }) =>
    idKey([id, operation, caller, correlationId ?? at].join("#")),
  );
  return [...operations.values()]
    .flatMap((all) => {
      const [first, last] = [all[0], all.at(-1)];
      const reached = (status: string): boolean => all.some((it) => it.status === status);
      const failed = reached("failed") && !reached("succeeded");
      if (!first || !last || (failed && !reached("accepted"))) return [];
      return [{ change: { ...first.change, at: last.change.at }, startedAt: first.change.at, failed }];
    })
    .sort((a, b) => a.change.at - b.change.at);
}

function stepIn(entry: JsonObject): { change: Change; status: string | undefined }[] {
  const id = (textAt(entry, "resourceId") ?? textAt(entry, "resourceUri"))?.replace(TAGS_SUFFIX, "");
  const operation = textAt(entry, "operationName", "value")?.slice(0, MAX_DETAIL_LENGTH) ?? "";
  const at = parseIsoTime(textAt(entry, "eventTimestamp"));
  const isAdministrative = (textAt(entry, "category", "value") ?? "Administrative") === "Administrative";
  const changes = /\/(write|delete|action)$/i.test(operation) && !READING_ACTION.test(operation);
  if (id === undefined || Number.isNaN(at) || !isAdministrative || !changes || POLICY_ACTION.test(operation)) return [];

  const claims = field(entry, "claims");
  const author = authorIn(isObject(claims) ? claims : {});
  const stated = textAt(entry, "caller")?.slice(0, MAX_DETAIL_LENGTH) || undefined;
  const change: Change = {
    id,
    at,
    operation,
    caller: author.caller ?? stated,
    identities: [...new Set([...(author.identities ?? []), ...(stated ? [stated] : [])])],
    correlationId: textAt(entry, "correlationId")?.slice(0, MAX_DETAIL_LENGTH),
    source: "activity-log",
  };
  return [{ change, status: textAt(entry, "status", "value")?.toLowerCase() }];
}
