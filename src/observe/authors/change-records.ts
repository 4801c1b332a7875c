/** Reads Resource Graph's change records, which say who gave which property which value. Pure. */
import { parseIsoTime } from "../../base/iso-time.ts";
import { field, isObject, type Json, type JsonObject, textAt } from "../../base/json.ts";
import type { Difference } from "../../diff/model.ts";
import { MASK } from "../../diff/sealed.ts";
import { parsePath } from "../../spec/path.ts";
import type { Change } from "../../state/status.ts";
import type { Deviation } from "./causes.ts";
import { MAX_DETAIL_LENGTH } from "./claims.ts";

export interface ChangeRecord {
  change: Change;
  type: string;
  properties: PropertyChange[];
}

/** In lower case. Resource Graph gives every value as text, and no value as `null`. */
interface PropertyChange {
  path: string;
  from: string;
  to: string;
}

const NOBODY = /^(unspecified|unknown|system|)$/i;

/** Oldest first. */
export function changeRecordsIn(rows: readonly JsonObject[]): ChangeRecord[] {
  return rows.flatMap((row) => recordIn(field(row, "properties"))).sort((a, b) => a.change.at - b.change.at);
}

function recordIn(body: Json | undefined): ChangeRecord[] {
  const attribute = (name: string): string | undefined =>
    textAt(body, "changeAttributes", name)?.slice(0, MAX_DETAIL_LENGTH);
  const id = textAt(body, "targetResourceId");
  const at = parseIsoTime(attribute("timestamp"));
  if (id === undefined || Number.isNaN(at)) return [];
  const type = textAt(body, "changeType")?.slice(0, MAX_DETAIL_LENGTH).toLowerCase() ?? "";
  const caller = NOBODY.test(attribute("changedBy") ?? "") ? undefined : attribute("changedBy");
  const changes = field(body, "changes");
  const properties = Object.entries(isObject(changes) ? changes : {}).map(([path, values]) => ({
    path: path.toLowerCase(),
    from: asText(field(values, "previousValue")),
    to: asText(field(values, "newValue")),
  }));
  const change: Change = {
    id,
    at,
    operation: attribute("operation") ?? type,
    caller,
    identities: caller === undefined ? undefined : [caller],
    correlationId: attribute("correlationId"),
    source: "resource-graph",
  };
  return [{ change, type, properties }];
}

function asText(value: Json | undefined = null): string {
  return (typeof value === "string" ? value : JSON.stringify(value)).toLowerCase();
}

/** The last change at the deviation's path, if it left the value that was found. Otherwise a later one is yet to show. */
export function recordedCause(records: readonly ChangeRecord[], { mark, difference }: Deviation): Change | undefined {
  if (difference === undefined) {
    const last = records.findLast(({ type }) => type !== "update");
    return last?.type === (mark === "absent" ? "delete" : "create") ? last.change : undefined;
  }
  const latest = records.at(-1);
  if (latest?.type === "create") return latest.change;
  const isAbout = matcherFor(difference);
  // What was changed before a create or a delete belongs to an earlier life of the resource.
  const last = records.findLast(
    ({ type, properties }) => type === "create" || type === "delete" || properties.some(isAbout),
  );
  return last?.properties.some((it) => isAbout(it) && leavesActual(it, difference)) ? last.change : undefined;
}

/** An edit inside a list item may give only the item's index, so `all` the records are searched for where the item is. */
export function changesPath(
  { properties }: ChangeRecord,
  { difference }: Deviation,
  all: readonly ChangeRecord[],
): boolean {
  if (difference === undefined) return true;
  const isAbout = matcherFor(difference);
  const places = all
    .flatMap((it) => it.properties.filter(isAbout))
    .flatMap(({ path }) => /^.*\[\d+\]/.exec(path) ?? []);
  return properties.some((it) => isAbout(it) || places.some((place) => it.path.startsWith(`${place}.`)));
}

/** Resource Graph does not name a list's items as we do, so an item is recognised by its name in a path or a value. */
function matcherFor({ path, actual }: Difference): (property: PropertyChange) => boolean {
  const segments = parsePath(path.toLowerCase()) ?? [];
  const keys = segments.flatMap((it) => ("key" in it ? [it.key] : [])).join(".");
  const item = segments.findLast((it) => "item" in it);
  const endsInItem = item !== undefined && item === segments.at(-1);
  return (property) => {
    const theirs = property.path.replace(/\[[^\]]*\]/g, "");
    if (theirs !== keys && !theirs.startsWith(`${keys}.`)) return false;
    if (item === undefined || !("item" in item)) return true;
    const isNamed = [`[${item.item}]`, `["${item.item}"]`].some((name) => property.path.includes(name));
    return isNamed || (endsInItem && (actual === undefined ? property.from : property.to) === item.item);
  };
}

function leavesActual({ to }: PropertyChange, { actual = null }: Difference): boolean {
  if (actual === MASK) return false;
  return typeof actual === "object" && actual !== null ? to !== "null" : to === asText(actual);
}
