/** Each set's history: drift, writes and commands, with their authors. */

import { createHash } from "node:crypto";
import { isoTime } from "../base/clock.ts";
import { canonical } from "../base/json.ts";
import { daysOf, overlaps, type Span } from "../base/span.ts";
import type { Difference } from "../diff/model.ts";
import type { SideEffect } from "../repair/side-effects.ts";
import { requireSet } from "./heads.ts";
import { nameKey } from "./keys.ts";
import type { CallSummary } from "./resource-record.ts";
import type { State } from "./state.ts";
import { type Change, mergeChanges } from "./status.ts";
import { Documents } from "./table.ts";

export type HistoryKind =
  | "revision"
  | "approved"
  | "set-deleted"
  | "paused"
  | "resumed"
  | "drift"
  | "created"
  | "updated"
  | "corrected"
  | "reverted"
  | "accepted"
  | "acceptance-ended"
  | "redeclared"
  | "adopted"
  | "pruned"
  | "replaced"
  | "orphaned"
  | "failed"
  | "side-effect"
  | "member";

export interface HistoryEvent {
  set: string;
  at: number;
  kind: HistoryKind;
  message: string;
  id?: string;
  revision?: number;
  /** Who ran the command, for what people do through Armature. */
  by?: string;
  differences?: Difference[];
  /** For drift and its correction. Empty while no author is known. */
  changedBy?: Change[];
  call?: CallSummary;
  /** What the call moved without being asked to. */
  sideEffects?: SideEffect[];
}

export interface HistoryEntry extends HistoryEvent {
  count: number;
  lastAt: number;
}

function documents(state: State): Documents<HistoryEntry> {
  return new Documents(state.store, "history");
}

/** Repeats by one author within a clock hour fold into one entry. Adding the same event twice changes nothing. */
export async function addHistory(state: State, event: HistoryEvent): Promise<void> {
  const { at, changedBy, ...what } = event;
  const byPerson = event.by === undefined ? undefined : at;
  const differences = what.differences?.map(({ changedBy: authors, ...it }) => ({
    ...it,
    callers: authors?.map((change) => change.caller),
  }));
  const identity = canonical([{ ...what, differences }, byPerson, changedBy?.map((change) => change.caller)]);
  const key = `${isoTime(at).slice(0, 13)}#${createHash("sha256").update(identity).digest("hex").slice(0, 20)}`;
  await documents(state).update({ partition: event.set, key }, (entry) => {
    if (entry === undefined) return { ...event, count: 1, lastAt: at };
    if (entry.lastAt >= at) return entry;
    const authors = changedBy && mergeChanges(entry.changedBy ?? [], changedBy);
    return { ...entry, count: entry.count + 1, lastAt: at, changedBy: authors };
  });
}

/** Oldest first. Only the span's days are read. An entry of folded repeats is given whole if it overlaps the span. */
export async function readHistory(state: State, set?: string, span: Span = {}): Promise<HistoryEntry[]> {
  const listed = await documents(state).values({ partition: set, days: daysOf(span) });
  const entries = listed.filter(({ at, lastAt }) => overlaps(span, at, lastAt));
  return entries.sort((a, b) => a.at - b.at || Number(b.kind === "drift") - Number(a.kind === "drift"));
}

/** History outlives a deleted set, so a name is unknown only if it has neither a head nor any history. */
export async function requireSetOrHistory(state: State, set: string): Promise<void> {
  if ((await state.heads.get(nameKey(set))) || (await documents(state).list({ partition: set })).length > 0) return;
  await requireSet(state, set);
}

/** Only the days up to the cut-off are listed, so recent history is never read. */
export async function expireHistory(state: State, set: string, before: number): Promise<void> {
  const history = documents(state);
  for (const row of await history.list({ partition: set, days: daysOf({ until: before }) })) {
    if (row.value.lastAt < before) await history.delete(row, row.version);
  }
}
