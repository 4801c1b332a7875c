/** Logs a listing that a selector rule needed and Azure refused, and makes the record of it that status shows. */
import type { Failure } from "../arm/cloud.ts";
import type { Context } from "../observe/context.ts";
import type { SearchFailure } from "../state/collections.ts";
import { nextBackoff } from "./backoff.ts";

/** `before` is the same search's previous failure, whose backoff goes on. */
export function failedSearch(
  { clock, log, random }: Context,
  search: Omit<SearchFailure, "since" | "setback">,
  failure: Failure,
  before: SearchFailure | undefined,
): SearchFailure {
  const now = clock.now();
  log("warn", "watch.failed", { set: search.set, path: search.path, code: failure.code });
  return { ...search, since: before?.since ?? now, setback: nextBackoff(before?.setback, failure, now, random) };
}
