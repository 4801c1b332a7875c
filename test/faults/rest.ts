/** Once the faults have stopped: the cloud has converged, and status tells the truth about whatever has not. */
import type { Report, ResourceView } from "../../src/operations/report-model.ts";
import {
  APP_GROUP,
  ancestorsOf,
  isBeneath,
  LITERAL_SECRET,
  parentOf,
  SLOTS,
  type Slot,
  shows,
  slotAt,
} from "./estate.ts";
import { covers, isFind } from "./judge.ts";
import type { Plan } from "./plan.ts";
import { checkPoolAtRest, isMemberPart } from "./pool.ts";
import type { Stage } from "./stage.ts";

interface Subject {
  stage: Stage;
  plan: Plan;
  slot: Slot;
  report: Report;
}

export function checkAtRest(stage: Stage, report: Report): void {
  stage.model.survey();
  for (const { name, pending } of report.sets) if (pending) stage.fail("convergence", `set ${name} is still pending`);
  checkPoolAtRest(stage, report);
  for (const plan of stage.model.standing()) {
    for (const slot of SLOTS) {
      const views = report.resources.filter(({ id, set }) => set === plan.set && id.toLowerCase() === slot.id);
      const subject = { stage, plan, slot, report };
      if (views.length === 0 && mustBeReported(subject)) {
        stage.fail("status", `${slot.name} is not in the status of ${plan.set}`);
      }
      for (const view of views) {
        const said = `${slot.name} of ${plan.set} is ${view.state}, ${view.reason} (${view.message})`;
        if (!isTrue(subject, view)) stage.fail("status", `${said}, which is untrue`);
        else if (view.state !== "in-sync" && !isExcused(subject, view)) {
          stage.fail("convergence", `${said}, with no cause`);
        }
      }
    }
  }
}

function mustBeReported({ stage: { model }, plan, slot }: Subject): boolean {
  if (slot.name in plan.declared) return true;
  const life = model.lives(slot.id).now;
  if (!life) return false;
  if (slot.foreign) return isFind(plan, slot);
  return model.filed.get(slot.id)?.owner === plan.set;
}

function isAsDeclared(subject: Subject): boolean {
  const { stage, plan, slot } = subject;
  const { azure, model } = stage;
  const body = azure.get(slot.id);
  const declared = plan.declared[slot.name];
  if (!declared || slot.forbidden) return body === undefined;
  if (!shows(slot, body, declared.variant)) return false;
  const { peer, networkSecurityGroup, securityRules } = body.properties ?? {};
  if (slot.copies) return !azure.has(slot.refersTo) || peer === azure.get(slot.refersTo).properties.size;
  if (slot.refersTo) return networkSecurityGroup?.id.toLowerCase() === slot.refersTo;
  if (slot.listsChildren) {
    const isKnown = (name) => model.filed.has(`${slot.id}/securityrules/${name}`) && isSpokenFor(model, name, slot);
    return (
      securityRules.some(({ name }) => name === "inline") &&
      securityRules.every(({ name }) => name === "inline" || isKnown(name))
    );
  }
  // No read shows a password, so it is known to be right only on what we made, and have kept.
  const life = model.lives(slot.id).now;
  const isKept = life.maker === plan.set && !life.released && life.keepers.size === 1;
  const vouched = slot.secret && isKept && !plan.policy.inform && !model.landedLate.has(slot.id);
  return !vouched || !hasWrongPassword(subject);
}

function hasWrongPassword({ stage: { azure, secrets }, slot: { id, secret } }: Subject): boolean {
  const declared = secret === "vault" ? secrets.at(-1) : LITERAL_SECRET;
  return secret !== undefined && azure.get(id).properties.administratorLoginPassword !== declared;
}

function isSpokenFor(model, name: string, parent: Slot): boolean {
  const owned = model.filed.get(`${parent.id}/securityrules/${name}`)?.owner !== undefined;
  return owned || model.standing().some(({ declared }) => name in declared);
}

/** Its set reports additions, and it has a child that no set declares. */
function hasAddition({ stage: { azure, model }, plan, slot }: Subject): boolean {
  const isAdded = ({ id, name }: Slot) => azure.has(id) && !model.standing().some(({ declared }) => name in declared);
  return plan.policy.additions === "all" && SLOTS.some((it) => parentOf(it) === slot && isAdded(it));
}

function hasFailed({ azure }: Stage, id: string): boolean {
  return azure.get(id).properties?.provisioningState === "Failed";
}

function isTrue(subject: Subject, { state, reason }: ResourceView): boolean {
  const { stage, plan, slot } = subject;
  const exists = stage.azure.has(slot.id);
  const wanted = slot.name in plan.declared && !slot.forbidden;
  switch (state) {
    case "in-sync":
      return isAsDeclared(subject);
    case "drifted":
      return (
        wanted &&
        exists &&
        reason !== "Overridden" &&
        (!isAsDeclared(subject) || hasWrongPassword(subject) || hasFailed(stage, slot.id) || hasAddition(subject))
      );
    case "missing":
      return wanted && !exists;
    case "unwanted":
      return !wanted && exists;
    default:
      return true;
  }
}

/** No set wants it or has it in its inventory. The inline rule is part of its group's declaration. */
function isUnmanaged({ model }: Stage, id: string): boolean {
  const slot = slotAt(id);
  const isWanted = slot && !slot.forbidden && model.standing().some(({ declared }) => slot.name in declared);
  return !isWanted && !model.filed.get(id)?.owner && !id.endsWith("/securityrules/inline");
}

/** Whether it left with the whole of its set, or more may be unwanted than `maxPrune` allows. */
function mayBrake({ stage: { model }, plan: { set, policy, declared, dropped }, slot }: Subject): boolean {
  const plans = model.plans[set].since(0);
  const last = plans.findLastIndex((it) => slot.name in it.declared);
  const keepsNothing = (it: Plan) => Object.keys(plans[last].declared).every((name) => !(name in it.declared));
  if (plans.slice(last).some(keepsNothing)) return true;
  const owned = [...model.filed].filter(([, { owner }]) => owner === set).map(([id]) => id);
  const unwanted = owned.filter((id) => isMemberPart(id) || slotAt(id)?.name in dropped).length;
  const isOriginal = (name) => name in declared && plans.slice(1).every((it) => name in it.declared);
  const kept = owned.filter((id) => isOriginal(slotAt(id)?.name)).length;
  return unwanted > (policy.maxPrune === "50%" ? Math.max(3, kept) : policy.maxPrune);
}

/** Applying a set again after `delete` drops what it leaves out afresh, so an earlier approval does not cover that. */
function wasRevivedSinceApproval({ stage: { model }, plan }: Subject): boolean {
  const plans = model.plans[plan.set].since(0);
  return plans.findLastIndex(({ deleted }) => deleted) > plans.findLastIndex(({ approved }) => approved);
}

/** Whether the model, too, sees the cause that status gives for leaving it so. */
function isExcused(subject: Subject, { state, reason }: ResourceView): boolean {
  const { stage, plan, slot, report } = subject;
  const { model, azure } = stage;
  const { set, policy, dropped } = plan;
  const life = model.lives(slot.id).now;
  const others = model.standing().filter((other) => other !== plan);
  const needs = [...ancestorsOf(slot.id), ...(slot.refersTo ? [slot.refersTo] : [])];
  const isAmiss = (view: ResourceView) => view.state !== "in-sync" && view.id.toLowerCase() !== slot.id;
  const children = SLOTS.filter((it) => parentOf(it) === slot);
  const disturbed = [slot, ...children].some(({ id }) => model.disturbed.has(id));
  const holdsLetGo = slot.listsChildren === true && children.some(({ id }) => model.lives(id).now?.released);
  const users = SLOTS.filter((other) => other.refersTo === slot.id || isBeneath(other.id, slot.id));
  if (policy.inform && ["drifted", "missing", "unwanted"].includes(state)) return true;

  switch (reason) {
    case "Paused":
      return model.pauses.now.some(({ target, until }) => until === Infinity && covers(target, set, slot.id, true));
    case "FieldsDiffer":
      return (!policy.correct && (disturbed || holdsLetGo)) || (hasAddition(subject) && isAsDeclared(subject));
    case "Deleted":
      return !policy.correct && disturbed;
    case "NotRecreated":
      return slot.precious === true && disturbed;
    case "NotOwned":
      if (state === "unwanted") return isFind(plan, slot) && model.filed.get(parentOf(slot).id)?.owner !== set;
      return (
        life !== undefined &&
        (life.maker !== set || life.released === true || life.keepers.size > 1) &&
        !plan.declared[slot.name].adopt
      );
    case "ClaimedByAnotherSet":
      return others.some(({ declared }) => slot.name in declared);
    case "DependencyNotReady":
      return needs.some((id) => !azure.has(id) || hasFailed(stage, id));
    case "UnresolvedReference":
    case "Rejected":
    case "Retrying":
      return needs.some((id) => !azure.has(id));
    case "NoLongerDeclared":
      return !(plan.deleted?.prune ?? policy.prune);
    case "Unmanaged":
      return policy.additions === "all";
    case "NotDeclared":
      return !policy.prune;
    case "Precious":
      return slot.precious === true && !plan.approved;
    case "PruneBrake":
      if (!dropped[slot.name] || plan.deleted) return false;
      return (!dropped[slot.name].approved || wasRevivedSinceApproval(subject)) && mayBrake(subject);
    case "DeclaredElsewhere":
      return others.some(({ declared, dropped: left }) => slot.name in declared || slot.name in left);
    case "InUse":
      if (slot === APP_GROUP && (model.plans.app.now.pool || model.existing.some(isMemberPart))) return true;
      return users.some(({ id, name }) => azure.has(id) || model.standing().some(({ declared }) => name in declared));
    case "HoldsOthers":
      return model.existing.some((id) => isBeneath(id, slot.id) && isUnmanaged(stage, id));
    case "PruneWaiting":
      return report.resources.some((view) => isAmiss(view) && view.reason !== "PruneWaiting");
    default:
      return false;
  }
}
