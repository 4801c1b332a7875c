/**
 * What happens to a resource, as typed events. They are saved in its record along with the change that they tell of,
 * and history and the log, and through the log the metrics, are all read from them. Pure.
 */

import type { FailureClass } from "../arm/cloud.ts";
import { isoTime } from "../base/clock.ts";
import type { Log } from "../base/log.ts";
import type { Difference } from "../diff/model.ts";
import type { SideEffect } from "../repair/side-effects.ts";
import type { Severity } from "../spec/model.ts";
import type { HistoryEvent, HistoryKind } from "./history.ts";
import type { IncidentChange } from "./incidents.ts";
import type { CallSummary, Purpose, WriteKind } from "./resource-record.ts";
import type { Change, Reason } from "./status.ts";

interface AboutWrite {
  write: WriteKind;
  purpose: Purpose;
  differences: Difference[];
  changedBy?: Change[];
  call?: CallSummary;
}

export type RecordEventDetail =
  /** `attributed` is for standing drift whose author has only now been reported. */
  | {
      kind: "drift-found" | "drift-attributed";
      state: "drifted" | "missing" | "unwanted";
      differences: Difference[];
      changedBy: Change[];
    }
  | { kind: "adopted" | "orphaned" }
  /** A GET has agreed with our write. `driftedAt` is when the drift that it mended was made, or else first seen. */
  | ({ kind: "written"; driftedAt?: number; sideEffects?: SideEffect[] } & AboutWrite)
  /** A write mended nothing, and moved something else. */
  | { kind: "side-effects"; call?: CallSummary; sideEffects: SideEffect[] }
  /** `inHistory` is false for a correction, unless the policy has `keepFailHistory`. */
  | ({ kind: "write-failed"; class: FailureClass; code: string; cause: string; inHistory: boolean } & AboutWrite)
  /** Without differences, it is the whole resource's being missing or unwanted that is accepted. */
  | { kind: "accepted"; differences: Difference[]; by: string; reason: string; until?: number }
  | { kind: "acceptance-ended"; differences: Difference[]; by?: string; why: string }
  | { kind: "incident"; change: IncidentChange }
  | { kind: "stalled"; reason: Reason; message: string }
  | { kind: "hold-ending" | "hold-unreadable"; warning: string };

export type RecordEvent = RecordEventDetail & {
  set: string;
  id: string;
  revision: number;
  severity: Severity;
  at: number;
};

/** Adopting and orphaning have events of their own, because they need no write where there is no tag to change. */
export function writtenAs({ write, purpose }: Pick<AboutWrite, "write" | "purpose">): HistoryKind | undefined {
  if (purpose === "apply") return write === "create" ? "created" : "updated";
  return ({ correct: "corrected", prune: "pruned", replace: "replaced", adopt: undefined, orphan: undefined } as const)[
    purpose
  ];
}

export function historyOf(event: RecordEvent): HistoryEvent | undefined {
  const { set, id, revision, at } = event;
  const details = {
    ...("differences" in event && { differences: event.differences }),
    ...("changedBy" in event && { changedBy: event.changedBy }),
    ...("call" in event && event.call && { call: event.call }),
    ...("sideEffects" in event && event.sideEffects && { sideEffects: event.sideEffects }),
    ...("by" in event && { by: event.by }),
  };
  const entry = (kind: HistoryKind, message: string): HistoryEvent => ({
    set,
    id,
    revision,
    at,
    kind,
    message,
    ...details,
  });
  switch (event.kind) {
    case "drift-found":
    case "drift-attributed":
      return entry("drift", event.state);
    case "accepted":
      return entry(
        "accepted",
        event.until === undefined ? event.reason : `${event.reason} (until ${isoTime(event.until)})`,
      );
    case "acceptance-ended":
      return entry("acceptance-ended", event.why);
    case "adopted":
      return entry("adopted", "adopted");
    case "orphaned":
      return entry("orphaned", "let go, and left as it is");
    case "written": {
      const kind = writtenAs(event);
      return kind && entry(kind, kind === "corrected" && event.write === "create" ? "recreated" : kind);
    }
    case "side-effects":
      return entry("side-effect", "a write moved what it was not asked to");
    case "write-failed":
      return event.inHistory ? entry("failed", `${event.write} failed: ${event.cause}`) : undefined;
    default:
      return undefined;
  }
}

export function logOf(event: RecordEvent): Parameters<Log> | undefined {
  const about = { id: event.id, set: event.set, severity: event.severity };
  switch (event.kind) {
    case "drift-found":
    case "drift-attributed": {
      const author = event.changedBy.at(-1);
      const fields = {
        ...about,
        state: event.state,
        paths: event.differences.map(({ path }) => path).join(" "),
        caller: author?.caller ?? "unknown",
        operation: author?.operation,
        changedAt: author && isoTime(author.at),
        correlationId: author?.correlationId,
      };
      return ["warn", event.kind === "drift-found" ? "drift.found" : "drift.attributed", fields];
    }
    case "written": {
      const kind = writtenAs(event);
      const timeToRepair = event.driftedAt === undefined ? undefined : event.at - event.driftedAt;
      const name = kind === "corrected" ? "drift.corrected" : `resource.${kind}`;
      return kind && ["info", name, { ...about, write: event.write, timeToRepair }];
    }
    case "write-failed":
      return ["warn", "write.failed", { ...about, purpose: event.purpose, code: event.code }];
    case "stalled":
      return ["warn", "resource.stalled", { ...about, reason: event.reason, message: event.message }];
    case "hold-ending":
    case "hold-unreadable":
      return [
        "warn",
        event.kind === "hold-ending" ? "hold.ending" : "hold.unreadable",
        { ...about, warning: event.warning },
      ];
    default:
      return undefined;
  }
}
