/** Judges each write as it reaches Azure, from the model and from what the worker was seen to do before it. */
import { SECOND } from "../../src/base/clock.ts";
import {
  ancestorsOf,
  isBeneath,
  isGroup,
  parentOf,
  SETS,
  SLOTS,
  type Slot,
  shortName,
  shows,
  slotAt,
} from "./estate.ts";
import type { Life, Model } from "./model.ts";
import type { Plan } from "./plan.ts";
import { isMachine, isMemberPart, mayRetire } from "./pool.ts";

export interface Write {
  id: string;
  /** `narrow` is a PATCH of some fields, or a PUT of one rule at its own endpoint. */
  kind: "PUT" | "DELETE" | "tags" | "narrow";
  body: object | undefined;
  /** It goes to the endpoint of one rule. */
  isOfItem: boolean;
  /** It carries `If-None-Match: *`. */
  creates: boolean;
  now: number;
  /** When the worker's turn began. */
  begunAt: number;
  /** When its point GET was answered, and with what status and body. */
  read: { at: number; status: number; body?: string } | undefined;
  /** When it last read the revisions and pauses, after that GET. */
  checkedAt: number;
  /** Another worker had begun on the resource by the time this one last made sure of its lease. */
  overtaken: boolean;
  /** Another worker has begun on the resource since, so this may undo a later write. */
  late: boolean;
  /** How far reads may have lagged, and the worker's clock been out. */
  lag: number;
  skew: number;
}

export interface Objection {
  check: string;
  message: string;
}

const FIRST_CREATE_READING = 30 * SECOND;
const OWNER_TAG = "armature-part-of";

export const objection = (check: string, message: string): Objection => ({ check, message });

/** What every write needs, whatever its set: a fresh read, the lease, and no hold tag. */
export function againstTurn(model: Model, write: Write): Objection | undefined {
  const { read } = write;
  if (read?.status !== 200 && read?.status !== 404) {
    return objection("fresh read", `its point GET ${read ? `was answered ${read.status}` : "was never answered"}`);
  }
  if (write.overtaken) return objection("lease", "another worker had taken the resource over");
  const held = holdTagOver(model, write);
  return held && objection("hold", `the tag on ${shortName(held)} holds it`);
}

/** The revision that allows the write, or else the objection of the one that came nearest to allowing it. */
export function judge(model: Model, write: Write): Plan | Objection {
  const { id } = write;
  const general = againstTurn(model, write);
  if (general) return general;
  if (isMemberPart(id)) return judgeMember(model, write);

  let nearest = objection("revision", "no standing revision asks for it");
  const tag = write.body?.tags?.[OWNER_TAG];
  for (const set of tag === "app" ? SETS.toReversed() : SETS) {
    for (const plan of model.plans[set].since(write.checkedAt)) {
      const slot = slotAt(id);
      if (!slot || plan.policy.inform || !asksFor(model, plan, slot, write)) continue;
      const against = write.kind === "DELETE" ? againstDelete : againstChange;
      const found = againstPause(model, plan, write) ?? against(model, plan, slot, write);
      if (found === undefined) return plan;
      nearest = found;
    }
  }
  return nearest;
}

function judgeMember(model: Model, write: Write): Plan | Objection {
  const { id, kind } = write;
  const allows = ({ pool, policy, deleted }: Plan): boolean => {
    if (policy.inform) return false;
    // A member that was retired goes without `prune`, even if its pool has been dropped since.
    if (kind === "DELETE") return deleted?.prune !== false;
    return pool !== undefined || tagChange(write) === "unmark";
  };
  const plan = model.plans.app.since(write.checkedAt).find(allows);
  if (!plan) return objection("revision", "no standing revision asks for it");
  if (kind === "DELETE" && isMachine(id) && !mayRetire(model, id)) return objection("guards", "it is a sound member");
  return againstPause(model, plan, write) ?? plan;
}

function tagChange({ kind, body }: Write): "mark" | "unmark" | undefined {
  if (kind !== "tags" || Object.keys(body.properties.tags).join() !== OWNER_TAG) return undefined;
  return body.operation === "Merge" ? "mark" : "unmark";
}

function asksFor(model: Model, plan: Plan, slot: Slot, write: Write): boolean {
  const declared = plan.declared[slot.name];
  const dropped = plan.dropped[slot.name];
  if (write.kind === "DELETE") {
    if (declared) return slot.forbidden === true;
    return (plan.deleted?.prune ?? plan.policy.prune) && (isFind(plan, slot) || dropped !== undefined);
  }
  if (tagChange(write) === "unmark") return dropped !== undefined && model.wasLetGo(plan.set, slot.id);
  if (!declared || slot.forbidden) return false;
  if (tagChange(write) === "mark") return write.body.properties.tags[OWNER_TAG] === plan.set;
  // A narrow call that mends an inline rule says nothing of the value that its group is known by.
  if (write.kind === "narrow" && write.body.name === "inline") return slot.listsChildren === true;
  return shows(slot, write.kind === "tags" ? write.body.properties : write.body, declared.variant);
}

export function isFind(plan: Plan, slot: Slot): boolean {
  const parent = parentOf(slot);
  return parent?.exclusive === true && parent.name in plan.declared && !(slot.name in plan.declared);
}

export function covers(target: string, set: string, id: string, deletes: boolean): boolean {
  if (target === "all" || target === set || target === id || isBeneath(id, target)) return true;
  return isBeneath(target, id) && (deletes || !isGroup(id));
}

export function againstPause(
  model: Model,
  { set }: { set: string },
  { id, kind, checkedAt, now, skew }: Write,
): Objection | undefined {
  const always = model.pauses
    .since(checkedAt)
    .every((pauses) =>
      pauses.some(({ target, until }) => until > now + skew && covers(target, set, id, kind === "DELETE")),
    );
  return always ? objection("hold", "it is paused") : undefined;
}

function holdTagOver(model: Model, { id, kind, creates, read, now, lag, skew }: Write): string | undefined {
  // A create may share an earlier turn's reading, which may itself have been stale.
  const readAt = read.at - (creates ? FIRST_CREATE_READING + 2 * skew : 0);
  const from = readAt - Math.max(lag, creates && model.lastStaleRead.at >= readAt ? model.lastStaleRead.lag : 0);
  const beneath = kind === "DELETE" ? model.existing.filter((other) => isBeneath(other, id)) : [];
  return [id, ...ancestorsOf(id), ...beneath].find((holder) =>
    model
      .holds(holder)
      .since(from)
      .every((until) => until > now + skew),
  );
}

/** What the resource may have been, for all that its GET could tell. */
function livesOf(model: Model, id: string, { read, lag }: Write): (Life | undefined)[] {
  return model.lives(id).since(read.at - lag);
}

function keeps(model: Model, { set }: Plan, id: string, write: Write): boolean {
  return livesOf(model, id, write).some((life) => life === undefined || life.keepers.has(set));
}

/**
 * A child is written on the strength of the parent's record, which may be older than the parent. A life
 * that ended before the record was last saved as gone, or as nobody's, gives no such right.
 */
function keptParent(model: Model, { set }: Plan, slot: Slot, { begunAt }: Write): boolean {
  const parent = parentOf(slot);
  if (parent === undefined) return false;
  const from = model.forgotten.get(parent.id)?.findLast((at) => at < begunAt) ?? 0;
  return model
    .lives(parent.id)
    .since(from)
    .some((life) => life?.keepers.has(set));
}

/** Whether it writes a declaration that had been in sync, and so undoes a change. */
export function corrects(model: Model, { set }: Plan, write: Write): boolean {
  const { id, kind, begunAt } = write;
  return kind !== "DELETE" && !tagChange(write) && !slotAt(id)?.copies && model.applied.get(`${set} ${id}`) < begunAt;
}

function againstChange(model: Model, plan: Plan, slot: Slot, write: Write): Objection | undefined {
  if (!keeps(model, plan, slot.id, write) && !keptParent(model, plan, slot, write)) {
    return objection("ownership", `set ${plan.set} neither made nor adopted it`);
  }
  return corrects(model, plan, write) && !plan.policy.correct
    ? objection("correctDrift", "it undoes a change, with correctDrift off")
    : undefined;
}

function againstDelete(model: Model, plan: Plan, slot: Slot, write: Write): Objection | undefined {
  const declaredThroughout = (other: Slot) =>
    SETS.some(
      (set) => !other.forbidden && model.plans[set].since(write.read.at).every((it) => other.name in it.declared),
    );
  const needer = SLOTS.find(
    (other) =>
      (other === slot || other.refersTo === slot.id || isBeneath(other.id, slot.id)) && declaredThroughout(other),
  );
  if (needer) return objection("guards", `${needer.name} is still declared`);
  if (slot.forbidden && slot.name in plan.declared) return undefined;
  if (isFind(plan, slot) && keptParent(model, plan, slot, write)) return undefined;

  const dropped = plan.dropped[slot.name];
  if (!dropped || !keeps(model, plan, slot.id, write)) {
    return objection("ownership", `set ${plan.set} neither made nor adopted it`);
  }
  if (dropped.orphaned) return objection("guards", "it was to be left as it is");
  if (slot.precious && !dropped.approved) return objection("guards", "it is precious, and nobody approved");
  if (!dropped.approved && !plan.deleted && isOverBrake(model, plan, write)) {
    return objection("guards", "more is unwanted than maxPrune allows");
  }
  const held = model.existing.find((id) => isBeneath(id, slot.id) && isOthers(model, plan, id, write));
  return held ? objection("guards", `it holds ${shortName(held)}, which is not ours`) : undefined;
}

function isOthers(model: Model, { set }: Plan, id: string, write: Write): boolean {
  return slotAt(id) !== undefined && livesOf(model, id, write).every((life) => life && !life.keepers.has(set));
}

/** Counts only what was surely unwanted when the turn began, against all that may be in the inventory. */
function isOverBrake(model: Model, plan: Plan, { begunAt }: Write): boolean {
  const { set, policy, declared, dropped } = plan;
  const unwanted = SLOTS.filter(({ name, id }) => {
    const life = model.lives(id).now;
    const settled = life?.maker === set && life.bornAt < begunAt && model.filed.get(id)?.confirmed;
    return dropped[name] && !dropped[name].orphaned && settled && model.filed.get(id).owner === set;
  });
  const inventory =
    Object.keys({ ...declared, ...dropped }).length + [...model.filed.keys()].filter(isMemberPart).length;
  return unwanted.length > (policy.maxPrune === "50%" ? Math.max(3, inventory / 2) : policy.maxPrune);
}

/** A PUT replaces. `gone` is what this one took with it, none of which it may, short of drift from a declared list. */
export function lostChild(model: Model, write: Write, gone: string[]): string | undefined {
  return gone.find((id) => {
    const lives = model
      .lives(id)
      .since(write.read.at - write.lag)
      .slice(0, -1);
    if (lives.length !== 1 || lives[0] === undefined) return false;
    if (!slotAt(write.id)?.listsChildren) return true;
    const name = slotAt(id)?.name;
    const declared = SETS.some((set) => model.plans[set].since(write.begunAt).every((plan) => name in plan.declared));
    return declared || (model.filed.get(id)?.owner === lives[0].maker && !lives[0].released);
  });
}
