/** A sweep's cursor: the work that a sweep begins with, and how the sweep resumes and ends. Pure. */

import { hash } from "node:crypto";
import { DAY, SECOND } from "../../base/clock.ts";
import { shortHash } from "../../observe/assessment.ts";
import { idKey } from "../../spec/id.ts";
import { isFromAdditions } from "../../state/additions.ts";
import type { Cursor, Search, SweepRecord } from "../../state/collections.ts";
import type { Declaration, SelectorRule } from "../../state/documents.ts";
import { isIncidentOverdue } from "../../state/incidents.ts";
import { declarerOf } from "../../state/keys.ts";
import type { Entry } from "../../state/resource-record.ts";
import type { Request } from "../reconciler.ts";
import type { Partition } from "./partition.ts";

const MAX_STALL_DELAY = 30 * SECOND;

import { hasSlotPassed } from "./slots.ts";

/** A short key for a declaration, because a cursor may list thousands. */
export function shortKeyOf(declaration: Declaration): string {
  return hash("sha1", `${idKey(declaration.id)}#${declarerOf(declaration)}`, "base64url").slice(0, 10);
}

/** The declaration's entry, if the resource reconciler has nothing to do until Azure shows a change. */
export function idleEntry(partition: Partition, declaration: Declaration): Entry | undefined {
  const entry = partition.entryOf(declaration);
  // The rule of an addition is in another partition. The set reconciler enqueues its matches whenever it changes.
  const orphaned =
    "watch" in declaration.origin && !isFromAdditions(declaration) && !partition.watches.has(declarerOf(declaration));
  if (orphaned || entry?.generation !== declaration.generation || entry.seen === undefined) return undefined;
  return isIncidentOverdue(declaration, entry) ? undefined : entry;
}

export function beginSweep(partition: Partition, record: SweepRecord, now: number, whole: boolean): Cursor {
  const { sweptAt, thinUntil = 0 } = record;
  const rules = [...partition.watches.values()];
  const periodic = [...partition.declarations, ...rules];
  const shortest = periodic.reduce((least, { policy }) => Math.min(least, policy.resync), Infinity);
  // A resource with a long `resync` waits up to one sweep after its slot, so its slots are that much closer together.
  const isDue = ({ policy: { resync } }: Pick<Declaration, "policy">): boolean =>
    whole ||
    sweptAt === undefined ||
    resync <= 2 * shortest ||
    hasSlotPassed(partition.name, resync - shortest, sweptAt, now);

  const toList: string[] = [];
  const toRead: string[] = [];
  for (const declaration of partition.declarations) {
    // Each resource gets a point read once a day, so a listing can hide a change for a day at most.
    const daily = sweptAt !== undefined && hasSlotPassed(idKey(declaration.id), DAY, sweptAt, now);
    if (daily || isDue(declaration)) (daily || thinUntil > now ? toRead : toList).push(shortKeyOf(declaration));
  }
  return {
    startedAt: now,
    whole,
    toList,
    toRead,
    doubted: [],
    paging: {},
    abandoned: [],
    searches: newSearches(rules.filter(isDue)),
    watches: Object.fromEntries(rules.map((rule) => [declarerOf(rule), rule.generation])),
    stalls: 0,
    tally: { resources: toList.length + toRead.length, listed: 0, misled: 0, calls: 0, woken: 0 },
  };
}

export function workLeft({ toList, toRead, searches }: Cursor): number {
  return toList.length + toRead.length + Object.keys(searches).length;
}

export function newSearches(rules: Iterable<SelectorRule>): Record<string, Search> {
  return Object.fromEntries([...rules].map((rule) => [declarerOf(rule), newSearch(rule)]));
}

export function newSearch({ generation, approvedAt }: SelectorRule): Search {
  return { print: shortHash([generation, approvedAt]), pages: 0, unsure: [] };
}

/**
 * A sweep that is under way always runs to its end, or frequent resyncs would starve its last resources.
 * Only the timer's `look` may skip the resources that have a longer `resync`.
 */
export function cursorFor(partition: Partition, record: SweepRecord, { cause, manual }: Request, now: number): Cursor {
  const { cursor } = record;
  if (cursor === undefined) return beginSweep(partition, record, now, cause !== "look" || manual !== undefined);
  if (cause === "signal") return { ...cursor, next: "whole" };
  return cause === "look" ? { ...cursor, next: cursor.next ?? "routine" } : cursor;
}

/** One resource can take several reads, so a sweep that resumed for each single token of budget might never finish. */
export function resumeDelay(deferredFor: number | undefined, stalls: number): number {
  return deferredFor === undefined ? 0 : Math.max(deferredFor, Math.min(SECOND * 2 ** stalls, MAX_STALL_DELAY));
}

/** If point reads contradicted most of the listed items, the partition's listings are not used for a day. */
export function withFinished(record: SweepRecord, cursor: Cursor, now: number): SweepRecord {
  const { startedAt, tally, strays } = cursor;
  const thinUntil = tally.misled > tally.listed / 2 ? now + DAY : record.thinUntil;
  return { ...record, sweptAt: startedAt, searched: cursor.watches, strays, thinUntil };
}

/** Forgets the listings that may be tried again, and the failures of selector rules that are gone. */
export function withoutExpired(record: SweepRecord, partition: Partition, now: number): SweepRecord {
  const avoided = Object.entries(record.avoided).filter(([, until]) => until > now);
  const failures = Object.entries(record.failures).filter(([declarer]) => partition.watches.has(declarer));
  return { ...record, avoided: Object.fromEntries(avoided), failures: Object.fromEntries(failures) };
}
