/** An HTTP reply from ARM, as plain data. */
import { DAY, SECOND } from "../base/clock.ts";
import { type Json, nestsDeeperThan, tryParseJson } from "../base/json.ts";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export interface Reply {
  kind: "reply";
  method: Method;
  /** The URL of the request. */
  url: string;
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string | undefined>;
  /** Undefined when the body is empty or malformed. */
  body: Json | undefined;
  /** There was a body, and it is not JSON that we can read: a proxy's HTML page, say. */
  malformed?: true;
  retryAfter: number | undefined;
}

/** Comparing, masking and storing a body all recurse, so a far deeper one would overflow the stack. */
const MAX_DEPTH = 256;

export const MALFORMED = `the body is not JSON, or is nested more than ${MAX_DEPTH} deep`;

export function isSuccess({ status }: Reply): boolean {
  return status >= 200 && status < 300;
}

/** ARM adds request ids and rate limits to its replies. A proxy that answers in ARM's place does not. */
export function hasArmHeaders({ headers }: Reply): boolean {
  return Object.keys(headers).some((name) => /^x-ms-((correlation-|routing-)?request-id$|ratelimit-)/.test(name));
}

export function parseBody(text: string | null | undefined): Pick<Reply, "body" | "malformed"> {
  // Trimming also removes a byte order mark.
  const trimmed = text?.trim();
  if (!trimmed) return { body: undefined };
  const body = tryParseJson(trimmed);
  return body === undefined || nestsDeeperThan(body, MAX_DEPTH) ? { body: undefined, malformed: true } : { body };
}

/** `Retry-After` is a number of seconds or a date. Anything else is ignored, so that the usual pause applies. */
export function parseRetryAfter(given: string | undefined, now: number): number | undefined {
  const header = given ?? "";
  // `Date.parse` reads nearly anything as a date long past, such as the `5, 5` of a repeated header.
  const until = /\d{4}.*\d\d:\d\d/.test(header) ? Date.parse(header) : Number.NaN;
  const delay = /^\s*\d+(\.\d+)?\s*$/.test(header) ? Number(header) * SECOND : until - now;
  return Number.isNaN(delay) ? undefined : Math.min(DAY, Math.max(0, Math.ceil(delay)));
}
