/** Words a difference for people. */
import { isObject, type Json } from "../base/json.ts";
import type { Change, Difference } from "./model.ts";

const MAX_VALUE_LENGTH = 300;
const CONTEXT_LENGTH = 40;

type Author = Pick<Change, "caller" | "source" | "candidate">;

/** The Activity Log does not say what a write changed, so a name from there is marked. */
export function nameOfAuthor({ caller, source, candidate }: Author): string | undefined {
  return caller !== undefined && source === "activity-log" && !candidate ? `${caller} (last writer)` : caller;
}

/** Describes a difference in one line. `quote` wraps each piece of text that comes from a user or from Azure. */
export function describeDifference(
  difference: Pick<Difference, "path" | "kind" | "desired" | "actual"> & { message?: string; changedBy?: Author[] },
  quote = (text: string): string => text,
): string {
  if (difference.message !== undefined) return quote(difference.message);
  const [observed, desired] = clipPair(
    difference.desired === undefined ? abbreviate(difference.actual) : textOf(difference.actual),
    textOf(difference.desired),
  );
  const declared = difference.desired === undefined ? "not declared" : `desired ${quote(desired)}`;
  const authors = [...new Set(difference.changedBy?.flatMap((it) => nameOfAuthor(it) ?? []))];
  return [
    `${quote(difference.path)}: ${difference.actual === undefined ? "absent" : `observed ${quote(observed)}`}`,
    difference.kind === "leftover" ? "no longer declared" : declared,
    ...(authors.length > 0 ? [`by ${quote(authors.join(" or "))}`] : []),
  ].join(", ");
}

function textOf(value: Json | undefined): string {
  return value === undefined ? "" : JSON.stringify(value);
}

/** Shortens a long list item, such as a security rule, to its properties, so that clipping keeps what matters. */
function abbreviate(value: Json | undefined): string {
  const text = textOf(value);
  const isLongItem = text.length > MAX_VALUE_LENGTH && isObject(value) && isObject(value.properties);
  return isLongItem ? JSON.stringify(value.properties, withoutBookkeeping) : text;
}

function withoutBookkeeping(key: string, value: Json): Json | undefined {
  return key === "provisioningState" || (Array.isArray(value) && value.length === 0) ? undefined : value;
}

/** Clips two long values around their first difference, so that the clipped texts still differ. */
function clipPair(a: string, b: string): [string, string] {
  let shared = 0;
  while (shared < a.length && a[shared] === b[shared]) shared++;
  const start = Math.max(a.length, b.length) > MAX_VALUE_LENGTH && a !== b ? Math.max(0, shared - CONTEXT_LENGTH) : 0;
  const clip = (text: string): string =>
    (start > 0 ? "…" : "") +
    text.slice(start, start + MAX_VALUE_LENGTH) +
    (text.length > start + MAX_VALUE_LENGTH ? "…" : "");
  return [clip(a), clip(b)];
}
