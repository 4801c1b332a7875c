/** The codec between the stored record, whose field names are a promise to users, and the one that the loop works on. */

import type { Operation } from "../../arm/cloud.ts";
import { HOUR } from "../../base/clock.ts";
import type { LearnedDifferences } from "../../diff/learn.ts";
import { withAuthors } from "../../state/attributions.ts";
import { entryIn } from "../../state/declarations.ts";
import type { Declaration } from "../../state/documents.ts";
import { declarerOf } from "../../state/keys.ts";
import type { RecordEvent, RecordEventDetail } from "../../state/record-events.ts";
import type { Backoff, Entry, ResourceRecord, StoredWrite } from "../../state/resource-record.ts";
import type { Reason } from "../../state/status.ts";

/** A write as it is saved before it is sent. */
export type Intent = Omit<StoredWrite, "operation" | "pollAt" | "silentSince" | "timedOut" | "succeededAt">;

export type WritePhase =
  | { kind: "idle" }
  /** The outcome is unknown: there was no reply, or the operation could not be followed to its end. */
  | { kind: "sent"; intent: Intent; timedOut?: boolean }
  /** Azure is running an operation. `silentSince` is when polls began to go unanswered. */
  | { kind: "polling"; intent: Intent; operation: Operation; pollAt: number; deadline: number; silentSince?: number }
  /** Azure has reported success, and no GET has agreed yet. */
  | { kind: "verifying"; intent: Intent; acceptedAt: number };

/** A resource's record as one declaration sees it: the fields that all declarations share, and its own entry. */
export interface WorkingRecord
  extends Omit<ResourceRecord, "entries" | "write" | "events">,
    Omit<Entry, "seen" | "lessons" | "readSetback" | "writeSetback"> {
  phase: WritePhase;
  /** A write that is under way for another declaration of the resource. */
  otherWrite?: StoredWrite;
  /** The previous reconcile wanted to write, and had to wait for a dependency, the parent lock or the budget. */
  queuedToWrite: boolean;
  /** A hash of the last GET, kept only while settled. A sweep enqueues the resource when its listing hashes otherwise. */
  observedHash?: string;
  learned?: LearnedDifferences;
  readBackoff?: Backoff;
  writeBackoff?: Backoff;
  /** What has happened and is not yet in history and the log. */
  events: RecordEvent[];
}

/** Azure's slowest ordinary operations take a few hours. One that outlasts this is taken to be stuck. */
export const OPERATION_TIMEOUT = 4 * HOUR;

/** The stored format has no field for `queuedToWrite`. It shows only as one of these reasons. */
const QUEUED: readonly Reason[] = ["WaitingForDependency", "WaitingForSibling", "WaitingForBudget"];

export function decode(stored: ResourceRecord | undefined, declaration: Declaration, now: number): WorkingRecord {
  const declarer = declarerOf(declaration);
  const { entries: _entries, write, events = [], ...shared } = stored ?? { id: declaration.id, entries: {} };
  const { seen, lessons, readSetback, writeSetback, ...entry }: Entry = entryIn(stored, declarer) ?? {
    generation: 0,
    status: { state: "reconciling", reason: "Pending", message: "", since: now, differences: [], unchecked: [] },
  };
  const own = write?.declarer === declarer;
  return {
    ...shared,
    ...entry,
    phase: own ? decodePhase(write) : { kind: "idle" },
    otherWrite: own ? undefined : write,
    queuedToWrite: QUEUED.includes(entry.status.reason),
    observedHash: seen,
    learned: lessons,
    readBackoff: readSetback,
    writeBackoff: writeSetback,
    events,
  };
}

function decodePhase({
  operation,
  pollAt = 0,
  silentSince,
  timedOut,
  succeededAt,
  ...intent
}: StoredWrite): WritePhase {
  const deadline = intent.startedAt + OPERATION_TIMEOUT;
  if (operation) return { kind: "polling", intent, operation, pollAt, deadline, silentSince };
  if (succeededAt !== undefined) return { kind: "verifying", intent, acceptedAt: succeededAt };
  return { kind: "sent", intent, timedOut };
}

/** `stored` gives the other declarations' entries, and any field that a later release has added. */
export function encode(stored: ResourceRecord, declaration: Declaration, record: WorkingRecord): ResourceRecord {
  const entry: Entry = {
    ...entryIn(stored, declarerOf(declaration)),
    ...pick(record, ["generation", "status", "applied", "attempted", "superseded", "secrets", "baseline", "firstSeen"]),
    ...pick(record, ["drift", "incident", "acceptances", "settledAt", "corrections", "busySince", "sideEffects"]),
    ...pick(record, ["attributions", "readAt", "uncompared"]),
    seen: record.observedHash,
    lessons: record.learned,
    readSetback: record.readBackoff,
    writeSetback: record.writeBackoff,
  };
  const entries = { ...stored.entries, [declarerOf(declaration)]: entry };
  return {
    ...stored,
    // Release 0.1.0 would undo what is accepted.
    format: Object.values(entries).some(({ acceptances }) => acceptances) ? 2 : stored.format && 1,
    ...pick(record, ["owner", "exists", "hadHoldTag", "correlationIds"]),
    ...pick(record, ["unansweredCreateAt", "strayPut", "createEndedAt", "replacedAt"]),
    write: encodePhase(record.phase) ?? record.otherWrite,
    events: record.events.length > 0 ? record.events : undefined,
    entries,
  };
}

function pick<T, K extends keyof T>(from: T, keys: K[]): Pick<T, K> {
  return Object.fromEntries(keys.map((key) => [key, from[key]])) as Pick<T, K>;
}

function encodePhase(phase: WritePhase): StoredWrite | undefined {
  switch (phase.kind) {
    case "idle":
      return undefined;
    case "sent":
      return { ...phase.intent, timedOut: phase.timedOut };
    case "polling":
      return { ...phase.intent, operation: phase.operation, pollAt: phase.pollAt, silentSince: phase.silentSince };
    case "verifying":
      return { ...phase.intent, succeededAt: phase.acceptedAt };
  }
}

/** Removes the entries of all other declarations, along with any ownership or open write that was theirs. */
export function keepOnly(stored: ResourceRecord, declarations: readonly Declaration[]): ResourceRecord {
  const kept = new Set(declarations.map(declarerOf));
  const { owner, write, entries } = stored;
  return {
    ...stored,
    owner: owner && !kept.has(owner.set) && entryIn(stored, owner.set) ? undefined : owner,
    write: write && kept.has(write.declarer) ? write : undefined,
    entries: Object.fromEntries(Object.entries(entries).filter(([declarer]) => kept.has(declarer))),
  };
}

export function isEmpty({ owner, entries, events }: ResourceRecord): boolean {
  return owner === undefined && events === undefined && Object.keys(entries).length === 0;
}

/** Adds an event to the record. It reaches history and the log after the record is saved. */
export function emit(record: WorkingRecord, from: Declaration, at: number, detail: RecordEventDetail): WorkingRecord {
  const { set, id, revision, policy } = from;
  const event = { set, id, revision, severity: policy.severity, at, ...detail };
  if ("differences" in event) event.differences = withAuthors(record, event.differences);
  return { ...record, events: [...record.events, event] };
}
