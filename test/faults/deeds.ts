/** Carries out a script's steps, and tells the model of each. A step that makes no sense by now does nothing. */
import { isDeepStrictEqual } from "node:util";
import { isoTime } from "../../src/base/clock.ts";
import { applySets } from "../../src/operations/apply.ts";
import type { CommandContext } from "../../src/operations/command.ts";
import { deleteSet } from "../../src/operations/delete.ts";
import { pause, resume } from "../../src/operations/pause.ts";
import { rollback } from "../../src/operations/rollback.ts";
import { setAt } from "../../src/simulator/bodies.ts";
import { parseSet } from "../../src/spec/load.ts";
import { nameKey } from "../../src/state/keys.ts";
import {
  ancestorsOf,
  bodyOf,
  isBeneath,
  isGroup,
  SETS,
  type SetName,
  type Slot,
  slotNamed,
  THEIRS,
  VAULT_SECRET,
} from "./estate.ts";
import type { Fleet } from "./fleet.ts";
import { documentOf, type Plan, revised } from "./plan.ts";
import { POLICY_DEEDS } from "./policies/deeds.ts";
import { machinesIn } from "./pool.ts";
import { notifyOf } from "./receiver.ts";
import type { Deed } from "./script.ts";
import type { Stage } from "./stage.ts";
import { MOST_LAG } from "./worker.ts";

export interface Cast {
  stage: Stage;
  fleet: Fleet;
  desk: CommandContext;
}

export async function perform(cast: Cast, deed: Deed): Promise<void> {
  const { stage, fleet } = cast;
  stage.model.survey();
  if (deed.do in POLICY_DEEDS) return POLICY_DEEDS[deed.do](cast, deed);
  switch (deed.do) {
    case "notify":
      return void (stage.receiver.destinations = deed);
    case "clock jump":
      stage.struck(deed.by > 0 ? "clock jumps forward" : "clock jumps back");
      return void stage.model.jumps.push({ ...deed, from: stage.clock.now(), until: stage.clock.now() + deed.lasts });
    case "declare":
    case "drop":
    case "move":
    case "policy":
    case "pool":
    case "approve":
      return apply(cast, plansAfter(stage, deed));
    case "harm machine":
      return harm(stage, deed);
    case "delete set":
      return removeSet(cast, deed.set, deed.prune);
    case "rollback":
      return rollBack(cast, deed.set);
    case "pause":
      return placePause(cast, deed.target, deed.lasts);
    case "resume":
      return liftPauses(cast);
    case "rotate secret":
      return void stage.secrets.push(`${VAULT_SECRET}-${stage.secrets.length}`);
    case "resync":
      return fleet.run((engine) => engine.resyncNow());
    case "trap":
      return void stage.traps.push({ ...deed });
    case "weather":
      return changeWeather(stage, deed);
    case "stranger":
      return intrude(stage, slotNamed(deed.slot), deed.looks);
    default:
      return meddle(stage, slotNamed(deed.slot), deed);
  }
}

function plansAfter({ model }: Stage, deed): Plan[] {
  const without = (plan: Plan, goes: (name: string) => boolean) =>
    Object.fromEntries(Object.entries(plan.declared).filter(([name]) => !goes(name)));
  if (deed.do === "move") {
    const [from, to] = model
      .standing()
      .sort((a, b) => Number(deed.slot in b.declared) - Number(deed.slot in a.declared));
    const moved = from.declared[deed.slot];
    if (!moved) return [];
    return [
      revised(from, { declared: without(from, (name) => name === deed.slot) }),
      revised(to, { declared: { ...to.declared, [deed.slot]: { ...moved, adopt: true } } }),
    ];
  }
  const plan = model.plans[deed.set].now;
  const policy = { ...plan.policy, ...deed.policy };
  if (deed.do === "declare") {
    const added = Object.entries(deed.slots).map(([name, variant]) => [name, { variant, adopt: deed.adopt ?? false }]);
    return [revised(plan, { policy, declared: { ...plan.declared, ...Object.fromEntries(added) } })];
  }
  if (plan.deleted) return [];
  if (deed.do === "pool") return [revised(plan, { pool: deed.pool })];
  const goes = (name: string) =>
    deed.slots?.some((it) => it === name || (deed.beneath && isBeneath(slotNamed(name).id, slotNamed(it).id)));
  return [
    revised(plan, { policy, declared: without(plan, goes), approved: deed.do === "approve" || deed.approve === true }),
  ];
}

async function apply(cast: Cast, plans: Plan[]): Promise<void> {
  const sets = plans.map((plan) => parseSet({ ...documentOf(plan), ...notifyOf(cast.stage) }));
  await applySets(cast.desk, sets, { allowPrune: plans.some(({ approved }) => approved) });
  for (const plan of plans) enact(cast, plan);
}

/** Goes back one revision, where the last two plans differ and so are sure to be two revisions. */
async function rollBack(cast: Cast, set: SetName): Promise<void> {
  const [earlier, plan] = cast.stage.model.plans[set].since(0).slice(1).slice(-2);
  if (!plan || plan.deleted || earlier.deleted || isDeepStrictEqual(documentOf(earlier), documentOf(plan))) return;
  const { revision } = await cast.desk.state.heads.read(nameKey(set));
  await rollback(cast.desk, set, revision - 1);
  enact(cast, revised(plan, { policy: earlier.policy, declared: earlier.declared, pool: earlier.pool }));
}

async function removeSet(cast: Cast, set: SetName, prune: boolean): Promise<void> {
  const plan = cast.stage.model.plans[set].now;
  if (plan.deleted || Object.keys(plan.declared).length === 0) return;
  await deleteSet(cast.desk, set, { prune });
  enact(cast, revised(plan, { declared: {}, pool: undefined, deleted: { prune } }));
}

function enact({ stage: { model, clock }, fleet }: Cast, plan: Plan): void {
  const { set, declared } = plan;
  const before = model.plans[set].now;
  model.plans[set].set(clock.now(), plan);
  for (const name of Object.keys({ ...before.declared, ...declared })) {
    const { id } = slotNamed(name);
    if (before.declared[name]?.variant !== declared[name]?.variant) model.applied.delete(`${set} ${id}`);
    model.entitle(id, [plan]);
  }
  fleet.post("events", (engine) => engine.onSetChanged(set));
}

function targetOf(target: string) {
  if (target === "all") return { kind: "all" };
  return SETS.includes(target) ? { kind: "set", set: target } : { kind: "resource", id: target };
}

async function placePause({ stage: { model, clock }, desk }: Cast, name: string, lasts?: number): Promise<void> {
  if (SETS.includes(name) && Object.keys(model.plans[name].now.declared).length === 0) return;
  const target = slotNamed(name)?.id ?? name;
  await pause(desk, targetOf(target), lasts);
  const others = model.pauses.now.filter((other) => other.target !== target);
  model.pauses.set(clock.now(), [...others, { target, until: clock.now() + (lasts ?? Infinity) }]);
}

export async function liftPauses({ stage: { model, ledger, clock }, desk, fleet }: Cast): Promise<void> {
  if (model.pauses.now.length === 0) return;
  for (const { target } of model.pauses.now) await resume(desk, targetOf(target));
  model.pauses.set(clock.now(), []);
  const others = ["ops", "rules"].filter((set) => ledger[set].changedAt > 0);
  for (const set of [...SETS, ...others]) fleet.post("events", (engine) => engine.onSetChanged(set));
}

function changeWeather(stage: Stage, { weather, lasts, strength }): void {
  const { clock, azure } = stage;
  if (stage.weather.get(weather)?.until >= clock.now()) return;
  stage.weather.set(weather, { until: clock.now() + lasts, strength });
  if (weather === "stale reads") clock.after(lasts, azure.staleReads(strength * MOST_LAG));
  if (weather === "stale listings") clock.after(lasts, azure.staleListings(strength * MOST_LAG));
  if (weather.startsWith("stale") || weather === "clock skew") stage.struck(weather);
}

/** A look-alike has the declared body. Only what no set ever declares gets a copy of our tag, as a disk does. */
function intrude({ model, azure, clock }: Stage, slot: Slot, looks: string): void {
  const { id, name, home, foreign, tagless } = slot;
  if (azure.has(id) || ancestorsOf(id).some((ancestor) => !isGroup(ancestor) && !azure.has(ancestor))) return;
  const variant = model.plans[home].now.declared[name]?.variant ?? 0;
  const body = bodyOf(slot, looks === "alike" && !tagless ? variant : THEIRS);
  if (slot.secret) body.properties.administratorLoginPassword = "their own";
  if (slot.copies) body.properties.peer = 0;
  else if (slot.refersTo) delete body.properties.networkSecurityGroup;
  if (looks === "tagged" && foreign && !tagless) body.tags = { "armature-part-of": home };
  azure.put(id, body);
  model.survey(() => "stranger");
  model.disturbed.set(id, clock.now());
}

function harm({ model, azure, clock }: Stage, { which, how }): void {
  const machines = machinesIn(model);
  const id = machines[which % machines.length];
  if (id === undefined) return;
  if (how === "remove") azure.remove(id);
  else azure.machines[how](id);
  model.survey();
  model.disturbed.set(id, clock.now());
}

function meddle({ model, azure, clock }: Stage, slot: Slot, deed): void {
  const { id, tagless } = slot;
  const now = clock.now();
  const life = model.lives(id).now;
  if (!life || (tagless && (deed.do === "hold tag" || deed.do === "strip tags"))) return;
  if (deed.do === "hold tag") {
    const tags = azure.get(id).tags as Record<string, string> | undefined;
    azure.setTags(id, { ...tags, "armature-hold-until": isoTime(now + deed.lasts) });
    return model.holds(id).set(now, now + deed.lasts);
  }
  // No set declares these, so they are not drift and excuse nothing.
  if (deed.do === "annotate") {
    return azure.edit(id, (body) => {
      if (!isGroup(id)) setAt(body, "properties.remark", `at ${now}`);
      if (!tagless) setAt(body, "tags.remark", `at ${now}`);
    });
  }
  if (deed.do === "remove") azure.remove(id);
  if (deed.do === "spoil") azure.edit(id, (body) => setAt(body, slot.path, slot.value(THEIRS)));
  if (deed.do === "strip tags") {
    azure.setTags(id, {});
    model.holds(id).set(now, 0);
  }
  life.touchedAt = now;
  for (const each of [id, ...model.survey()]) model.disturbed.set(each, now);
}
