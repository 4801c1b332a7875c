/**
 * A signal records that something has happened to a key since its last reconcile began. A burst collapses into one row.
 * The worker deletes the row before the reconciler reads anything, so while the row exists, a fresh read is still to
 * come.
 */
import { isRecent, SECOND } from "../base/clock.ts";
import { type Key, keyName } from "../queue/queue.ts";
import type { State } from "./state.ts";
import { type Change, mergeChanges } from "./status.ts";
import { Documents, type RowKey, type Stored } from "./table.ts";

export interface Signal {
  key: Key;
  /** When a message was last sent for this signal. */
  sentAt: number;
  changes: Change[];
}

/** A signal that has waited this long has probably lost its message. */
export const SIGNAL_TIMEOUT = 30 * SECOND;

export function signalsOf(state: State): Documents<Signal> {
  return new Documents(state.store, "signals");
}

function signalKey(key: Key): RowKey {
  return { partition: "", key: keyName(key) };
}

/** True if the caller must send a message, because none is on its way. */
export async function raiseSignal(state: State, key: Key, changes: readonly Change[], now: number): Promise<boolean> {
  const first = { key, sentAt: now, changes: mergeChanges([], changes) };
  if (mayBeFirst(state, key, now) && (await signalsOf(state).put(signalKey(key), first, undefined))) return true;
  let mustSend = false;
  await signalsOf(state).update(signalKey(key), (signal) => {
    const waiting = signal !== undefined && isRecent(signal.sentAt, SIGNAL_TIMEOUT, now) ? signal : undefined;
    mustSend = waiting === undefined;
    const merged = mergeChanges(signal?.changes ?? [], changes);
    // Skip the write when the row already names these authors, or a burst of events would contend for the row.
    if (waiting && merged.length === waiting.changes.length && isRepeat(waiting.changes, changes)) return waiting;
    return { key, sentAt: waiting?.sentAt ?? now, changes: merged };
  });
  return mustSend;
}

/** The key that this process last signalled. */
const lastRaised = new WeakMap<State, { name: string; at: number }>();

/** Outside a burst a resource has no signal, so the row is written without being read first. */
function mayBeFirst(state: State, key: Key, now: number): boolean {
  const last = lastRaised.get(state);
  lastRaised.set(state, { name: keyName(key), at: now });
  return key.kind === "resource" && !(last?.name === keyName(key) && isRecent(last.at, SECOND, now));
}

function isRepeat(known: readonly Change[], added: readonly Change[]): boolean {
  return added.every((change) => known.some((other) => other.caller === change.caller && other.id === change.id));
}

export function readSignal(state: State, key: Key): Promise<Stored<Signal> | undefined> {
  return signalsOf(state).get(signalKey(key));
}

/** True if there was a signal. `keep` saves its changes before the row is deleted, so that a crash loses no author. */
export async function takeSignal(state: State, key: Key, keep: (changes: Change[]) => Promise<void>): Promise<boolean> {
  const signals = signalsOf(state);
  for (let row = await signals.get(signalKey(key)), found = false; ; row = await signals.get(signalKey(key))) {
    if (row === undefined) return found;
    found = true;
    if (row.value.changes.length > 0) await keep(row.value.changes);
    if (await signals.delete(row, row.version)) return true;
  }
}
