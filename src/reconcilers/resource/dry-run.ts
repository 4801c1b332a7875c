/** What a reconcile would conclude and do, for `diff` and `apply --dry-run`: the real loop, stopped after the gates. */

import type { Context } from "../../observe/context.ts";
import type { PointRead } from "../../observe/point-read.ts";
import type { Resolver } from "../../observe/references.ts";
import { withheldFromPut } from "../../repair/plan.ts";
import { enforces, isWanted } from "../../state/declarations.ts";
import type { Declaration } from "../../state/documents.ts";
import { declarerOf, recordKey } from "../../state/keys.ts";
import type { CallSummary, ResourceRecord } from "../../state/resource-record.ts";
import { rewindRecord } from "../../state/rewind.ts";
import { foreseeCalls } from "./calls.ts";
import { isUnderAdoption } from "./deletion.ts";
import { describeObjections } from "./guards.ts";
import { loadTask } from "./load.ts";
import type { Task, WriteAction } from "./model.ts";
import { isAdopted, owns } from "./ownership.ts";
import { reconcileDeclaration } from "./reconcile.ts";
import { decode, encode, type WorkingRecord } from "./record.ts";
import { Permits } from "./reservations.ts";

export type PlannedAction = "create" | "update" | "adopt" | "replace" | "delete" | "orphan";

export interface DryRun {
  /** The record as a reconcile would leave it before any write. It is not saved. */
  record: ResourceRecord;
  plan?: PlannedAction;
  /** What would stop a delete, as far as the store can tell. */
  obstacle?: string;
  /** The calls that would mend its differences. */
  calls?: CallSummary[];
}

/** In the mode `compare`, a declaration only reports, as under `inform`. In `plan`, it plays its real part. */
export async function dryRun(
  context: Context,
  declaration: Declaration,
  read: PointRead,
  { resolver, mode }: { resolver: Resolver; mode: "compare" | "plan" },
): Promise<DryRun | undefined> {
  const { state, clock } = context;
  const { id, set, revision, policy } = declaration;
  const [rows, stored = { id, entries: {} }] = await Promise.all([
    state.declarationsOf(id),
    state.records.read(recordKey(id)),
  ]);
  const others = rows.map(({ value }) => value).filter((other) => declarerOf(other) !== declarerOf(declaration));
  const isMoving =
    declaration.dropped && others.some((other) => isWanted(other) && enforces(other) && other.policy.adopt);
  if (isMoving && mode === "plan") return undefined;

  const real = await loadTask(context, {
    declaration,
    all: [declaration, ...others],
    owner: stored.owner,
    cause: "look",
    urgent: false,
  });
  const claims = real.role.kind === "acts" || real.role.kind === "yields";
  const task: Task = { ...real, dryRun: true, role: mode === "compare" && claims ? { kind: "reports" } : real.role };
  rewindRecord(stored, clock.now());
  const record: WorkingRecord = {
    ...decode({ ...stored, write: undefined }, declaration, clock.now()),
    writeBackoff: undefined,
  };
  const mayInherit = task.role.kind === "acts" && isWanted(declaration) && !policy.adopt && read.kind === "present";
  if (mayInherit && !record.owner && (await isUnderAdoption(context, declaration))) {
    record.owner = { set, how: "inherited", confirmed: true, tagged: false, revision };
  }

  const io = { ...context, resolver, permits: new Permits(), readPoint: async () => read };
  const { record: after, ending, finding, planned } = await reconcileDeclaration(io, task, record);
  if (ending.kind === "forget") return undefined;
  const adopts = finding && isAdopted(declaration, after.owner) && !owns(declaration, stored.owner);
  const obstacles = planned?.blocked?.objections?.filter(({ isAboutOrder }) => !isAboutOrder) ?? [];
  const calls = finding && planned && foreseeCalls({ task, record: after, finding, now: clock.now() }, planned.action);
  const mayWrite = task.role.kind === "acts" && isWanted(declaration) && after.status.reason !== "SecretWithheld";
  const withheld = mayWrite && finding?.kind === "present" ? withheldFromPut(finding.subject) : [];
  return {
    record: encode(stored, declaration, withWithheldWarning(after, withheld)),
    calls: calls?.length ? calls : undefined,
    plan: adopts ? "adopt" : planned && planOf(planned.action),
    obstacle: obstacles.length > 0 ? describeObjections(obstacles) : undefined,
  };
}

function withWithheldWarning(record: WorkingRecord, paths: string[]): WorkingRecord {
  if (paths.length === 0) return record;
  const warning = `Azure does not show ${paths.join(", ")}; unless that is declared, a repair that needs a PUT stalls as SecretWithheld`;
  return { ...record, status: { ...record.status, warnings: [...(record.status.warnings ?? []), warning] } };
}

function planOf({ write, purpose }: WriteAction): PlannedAction {
  if (purpose === "replace" || purpose === "orphan") return purpose;
  return write === "create" || write === "delete" ? write : "update";
}
