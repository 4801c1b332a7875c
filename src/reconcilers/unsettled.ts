/** Chooses the cause with which a set or a sweep enqueues a resource. Pure. */
import { isMatch, isWanted } from "../state/declarations.ts";
import type { Declaration } from "../state/documents.ts";
import type { ResourceRecord } from "../state/resource-record.ts";
import { resourceItem, type WorkItem } from "./reconciler.ts";

/**
 * A resource that is yet to be found or created is enqueued by its set and by every sweep, of every process. If it is in
 * sync by the time that one of those messages arrives, another reconcile has done the work meanwhile.
 */
export function itemFor(declaration: Declaration, record: ResourceRecord | undefined): WorkItem {
  const isNew = isWanted(declaration) && !isMatch(declaration) && !record?.exists && !isSeen(record);
  return resourceItem(declaration.id, isNew ? "unsettled" : "look");
}

/** A type that refuses GET can be in sync without being known to exist. */
function isSeen(record: ResourceRecord | undefined): boolean {
  return Object.values(record?.entries ?? {}).some(({ seen }) => seen !== undefined);
}
