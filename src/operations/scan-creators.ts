/** Finds who made the resources that a scan calls unmanaged, where their listing does not say. */

import { describeFailure } from "../arm/describe-failure.ts";
import { DAY, isoTime, MINUTE } from "../base/clock.ts";
import { parseIsoTime } from "../base/iso-time.ts";
import { type JsonObject, textAt } from "../base/json.ts";
import { AuthorSources } from "../observe/authors/sources.ts";
import type { Context } from "../observe/context.ts";
import { type PagePosition, Pager } from "../observe/pages.ts";
import { idKey, mustParseId } from "../spec/id.ts";
import type { UnmanagedResource } from "./scan.ts";

/** Azure keeps the log for 90 days, and refuses a query that starts any earlier. */
const LOG_SPAN = 89 * DAY;

/** A busy subscription logs thousands of pages, and a scan must stay cheap. */
const MAX_LOG_PAGES = 10;

/** How far the entries of a create may lie from the resource's `createdTime`. */
const CREATE_WINDOW = 2 * MINUTE;

/** Resource Graph keeps its change records for this long. */
const GRAPH_SPAN = 14 * DAY;

/** Fills in `createdBy`. Returns a note if authors may be missing for a reason other than the age of the resources. */
export async function findCreators(
  context: Pick<Context, "cloud" | "clock">,
  subscription: string,
  resources: UnmanagedResource[],
): Promise<string | undefined> {
  const note = await searchActivityLog(context, subscription, resources);
  const since = context.clock.now() - GRAPH_SPAN;
  const isOld = ({ createdAt = "" }: UnmanagedResource): boolean => parseIsoTime(createdAt) < since;
  const left = resources.filter((it) => it.createdBy === null && !isOld(it));
  if (left.length === 0) return note;
  // Resource Graph only adds to what the log gave, so its refusal is not worth a note.
  const changes = await new AuthorSources(context).changeRecords(mustParseId(`/subscriptions/${subscription}`), since);
  for (const resource of left) {
    const records = changes.kind === "records" ? changes.byId.get(idKey(resource.id)) : undefined;
    resource.createdBy = records?.findLast(({ type }) => type === "create")?.change.caller ?? null;
  }
  return note;
}

async function searchActivityLog(
  { cloud, clock }: Pick<Context, "cloud" | "clock">,
  subscription: string,
  resources: UnmanagedResource[],
): Promise<string | undefined> {
  const now = clock.now();
  const startOf = ({ createdAt = "" }: UnmanagedResource): number =>
    parseIsoTime(createdAt) - CREATE_WINDOW || now - LOG_SPAN;
  const wanted = resources.filter((it) => it.createdBy === null && startOf(it) >= now - LOG_SPAN);
  if (wanted.length === 0) return undefined;
  const byId = new Map(wanted.map((it) => [idKey(it.id), it]));
  const from = wanted.reduce((earliest, it) => Math.min(earliest, startOf(it)), now);
  const path = `/subscriptions/${subscription}/providers/Microsoft.Insights/eventtypes/management/values`;
  const query = { $filter: `eventTimestamp ge '${isoTime(from)}' and eventTimestamp le '${isoTime(now)}'` };
  const position: PagePosition = { pages: 0 };
  const pager = new Pager((link) => (link ? cloud.next(link) : cloud.list(path, "2015-04-01", { query })), position);
  const entries: JsonObject[] = [];
  do {
    const page = await pager.next();
    if (page.kind === "failed") return `the Activity Log cannot be read: ${describeFailure(page.failure)}`;
    entries.push(...page.items.filter((entry) => byId.has(idKey(textAt(entry, "resourceId") ?? ""))));
  } while (position.nextLink !== undefined && position.pages < MAX_LOG_PAGES);

  const isWhole = position.nextLink === undefined;
  for (const entry of entries.sort((a, b) => timeOf(a) - timeOf(b))) {
    const resource = byId.get(idKey(textAt(entry, "resourceId") ?? ""));
    if (resource && isCreate(entry, resource, isWhole)) resource.createdBy ??= textAt(entry, "caller") || null;
  }
  const isMissing = !isWhole && wanted.some(({ createdBy }) => createdBy === null);
  return isMissing ? `only the newest ${MAX_LOG_PAGES} pages of the Activity Log were searched for authors` : undefined;
}

function timeOf(entry: JsonObject): number {
  return parseIsoTime(textAt(entry, "eventTimestamp"));
}

/**
 * The log calls a create and an update alike a write, so the time of creation tells them apart. Without that time, only
 * the first 201 of a whole log counts, because some providers answer 201 to an update too.
 */
function isCreate(entry: JsonObject, { type, createdAt }: UnmanagedResource, isWhole: boolean): boolean {
  if (idKey(textAt(entry, "operationName", "value") ?? "") !== idKey(`${type}/write`)) return false;
  if (!/^(Accepted|Succeeded)$/i.test(textAt(entry, "status", "value") ?? "")) return false;
  if (createdAt !== undefined) return Math.abs(timeOf(entry) - parseIsoTime(createdAt)) <= CREATE_WINDOW;
  return isWhole && (textAt(entry, "subStatus", "value") ?? textAt(entry, "properties", "statusCode")) === "Created";
}
