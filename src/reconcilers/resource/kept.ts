/** Sets aside the differences that no write may undo: accepted ones, and those that the policy keeps. Pure. */

import { governsAccess } from "../../catalog/access.ts";
import { compare } from "../../diff/compare.ts";
import { isTagPath } from "../../diff/merge.ts";
import type { Difference } from "../../diff/model.ts";
import { MASK } from "../../diff/sealed.ts";
import { formatPath, type Path, parsePath } from "../../spec/path.ts";
import { isWithin } from "../../spec/patterns.ts";
import { type Acceptance, acceptedMark } from "../../state/acceptances.ts";
import { sentBodies } from "../../state/declarations.ts";
import type { Declaration } from "../../state/documents.ts";
import { markOf } from "../../state/incidents.ts";
import { mayUndo, trustedWritersOf } from "./authors/trust.ts";
import type { Facts, Present, Task } from "./model.ts";
import type { WorkingRecord } from "./record.ts";
import { isBeyondSelector } from "./selector-writes.ts";

/** Whether the policy lets drift at this path be undone. */
export function isCorrectable({ type, policy }: Declaration, path: Path): boolean {
  const { only } = policy.correctDrift;
  if (only === undefined) return true;
  return only.some((entry) => (entry === "access" ? governsAccess(type, path) : isWithin([entry], path)));
}

export function keepsSomeDrift(declaration: Declaration): boolean {
  return declaration.policy.correctDrift.only !== undefined || trustedWritersOf(declaration) !== undefined;
}

export function pathOf({ path }: Difference): Path {
  return parsePath(path) ?? [];
}

/**
 * Moves such differences out of all that a write would send, be judged by, or learn from. A merge leaves an ignored
 * path as Azure has it, even under `force`, so their paths are added to `ignore`.
 */
export function setAside(task: Task, record: WorkingRecord, present: Present, applying: boolean): Present {
  const limited = task.role.kind === "acts" && keepsSomeDrift(task.declaration);
  const isBeyond = (it: Difference): boolean => task.role.kind === "acts" && isBeyondSelector(task.declaration, it);
  if (!limited && record.acceptances === undefined && !present.findings.drift.some(isBeyond)) return present;

  const { subject, findings, outstanding, conceded } = present;
  const shown = new Set([...outstanding, ...findings.overridden, ...conceded.map((it) => it.difference)].map(markOf));
  const accepted = record.acceptances?.filter((it) => shown.has(acceptedMark(it))) ?? [];
  const isOpen = (difference: Difference): boolean => !accepted.some((it) => acceptedMark(it) === markOf(difference));
  const mayWrite = limited ? writableUnderLimits(task, record, present, applying) : () => true;
  const untouchable = [
    ...accepted.flatMap(({ difference }) => difference ?? []),
    ...findings.drift.filter((it) => !mayWrite(it) || isBeyond(it)),
  ].map(patternFor);

  const isWritten = (difference: Difference): boolean => !isWithin(untouchable, pathOf(difference));
  return {
    ...present,
    subject: { ...subject, ignore: [...(subject.ignore ?? []), ...untouchable] },
    findings: { ...findings, drift: findings.drift.filter(isWritten), overridden: findings.overridden.filter(isOpen) },
    outstanding: outstanding.filter(isWritten),
    conceded: conceded.filter(({ difference }) => isOpen(difference)),
    kept: findings.drift.filter((it) => isOpen(it) && !isWritten(it)),
    accepted,
  };
}

/** The acceptances that the finding bears out. One of a whole resource has ended by now if it does not. */
export function acceptedIn({ record, finding }: Pick<Facts, "record" | "finding">): Acceptance[] {
  const whole = record.acceptances?.filter(({ difference }) => difference === undefined) ?? [];
  return [...whole, ...((finding.kind === "present" && finding.accepted) || [])];
}

/**
 * A changed declaration writes only the paths that changed. Drift, even within `only`, waits for a correction of its
 * own, which `enabled` and `after` govern. With no earlier body, as on a first enforcement, every difference is drift.
 */
function writableUnderLimits(
  task: Task,
  record: WorkingRecord,
  { subject, outstanding }: Present,
  applying: boolean,
): (difference: Difference) => boolean {
  const earlier = applying && outstanding.length > 0 ? sentBodies(record) : [];
  const driftUnder = earlier.map((desired) => new Set(compare({ ...subject, desired }).differences.map(markOf)));
  const isSuspect = ({ path }: Difference): boolean => record.learned?.suspects.includes(path) === true;
  // A suspect's write is sent whatever `enabled` and `after` say, so it must not carry drift that they hold back.
  const { enabled, after } = task.declaration.policy.correctDrift;
  const holdsDriftBack = (!enabled || after > 0) && outstanding.some(isSuspect);
  return (difference) =>
    // The second write that tells Azure's own value from an outside change belongs to the write before it.
    isSuspect(difference) ||
    (applying
      ? driftUnder.some((marks) => !marks.has(markOf(difference)))
      : !holdsDriftBack &&
        isCorrectable(task.declaration, pathOf(difference)) &&
        mayUndo(task, record, markOf(difference)));
}

/** An item whose name is a masked secret cannot be singled out, so its whole list is left as it is. */
export function patternFor(difference: Difference): string {
  const path = pathOf(difference);
  const masked = path.findIndex((segment) => "item" in segment && segment.item === MASK);
  return masked < 0 ? difference.path : formatPath(path.slice(0, masked));
}

/**
 * A write that succeeds ends the resource's drift and renews its `mustonlyhave` baseline. What was set aside has not
 * been written, so its drift goes on, and a new baseline would hide it for good.
 */
export function withKeptAfterWrite({ record: before, finding }: Facts, after: WorkingRecord): WorkingRecord {
  if (finding.kind !== "present") return after;
  const { kept = [], accepted = [], added = [] } = finding;
  const aside = [
    ...kept.filter((it) => !added.includes(it)),
    ...accepted.flatMap(({ difference }) => difference ?? []),
  ];
  return {
    ...after,
    ...(kept.length > 0 && { drift: before.drift, settledAt: before.settledAt }),
    ...(aside.some(({ kind, path }) => kind === "extra" && !isTagPath(path)) && { baseline: before.baseline }),
  };
}
