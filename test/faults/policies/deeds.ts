/** Carries out the steps that concern `ops` and `rules`, and tells the ledger of each. */
import { isoTime } from "../../../src/base/clock.ts";
import { UserError } from "../../../src/base/errors.ts";
import { accept, undoAccept } from "../../../src/operations/accept.ts";
import { applySets } from "../../../src/operations/apply.ts";
import { parseSet } from "../../../src/spec/load.ts";
import type { Cast } from "../deeds.ts";
import { notifyOf } from "../receiver.ts";
import {
  bodyFor,
  DECLARED,
  declaredValue,
  FIELDS,
  FILTERS,
  type Field,
  GADGETS,
  idOf,
  isFilter,
  OPS_GROUP,
  opsDocument,
  PATHS,
  PIPELINE,
  pathOf,
  type RulesPlan,
  rulesDocument,
  setValue,
  type Terms,
  valueIn,
} from "./estate.ts";
import type { Part } from "./ledger.ts";

export type PolicyDeed =
  | { do: "terms"; name: string; terms: Terms; additions?: boolean }
  | { do: "rules"; rules: RulesPlan }
  | { do: "edit"; name: string; part: Part; by: string; value?: string; event?: "lost" | "forged" }
  | { do: "add"; name: string; values: Partial<Record<Field, string>> }
  | { do: "accept"; name: string; field?: Field; lasts?: number }
  | { do: "undo accept" | "jam"; name: string }
  | { do: "audit lag"; logDelay: number; graphDelay: number };

export const POLICY_DEEDS: Record<PolicyDeed["do"], (cast: Cast, deed) => void | Promise<void>> = {
  terms: declare,
  async rules(cast, { rules }) {
    const plan = { ...cast.stage.ledger.rules.now, ...rules };
    await apply(cast, rulesDocument(plan));
    cast.stage.ledger.rules.set(cast.stage.clock.now(), plan);
  },
  edit,
  add({ stage: { azure } }, { name, values }) {
    const body = bodyFor(name, {});
    for (const [field, value] of Object.entries(values)) setValue(name, body, field, value);
    if (azure.has(OPS_GROUP) && !azure.has(idOf(name))) azure.put(idOf(name), body);
  },
  accept: acceptShown,
  async "undo accept"(cast, { name }) {
    const done = await unlessRefused(cast, undoAccept(cast.desk, { kind: "resource", id: idOf(name) }));
    if (done.length > 0) cast.stage.ledger.end(cast.stage.clock.now(), (it) => it.name === name);
  },
  jam: ({ stage }, { name }) => void stage.ledger.jammed.add(name),
  "audit lag": ({ stage }, { logDelay, graphDelay }) => void Object.assign(stage.azure.audit, { logDelay, graphDelay }),
};

async function apply({ stage, desk, fleet }: Cast, document): Promise<void> {
  if (!stage.azure.has(OPS_GROUP)) {
    stage.azure.seed(OPS_GROUP, { location: "westeurope" });
    for (const type of [GADGETS, FILTERS]) stage.azure.immutable(type, PATHS.zone);
  }
  await applySets(desk, [parseSet({ ...document, ...notifyOf(stage) })], {});
  fleet.post("events", (engine) => engine.onSetChanged(document.name));
}

async function declare(cast: Cast, { name, terms, additions }): Promise<void> {
  const { ledger, clock } = cast.stage;
  const plan = ledger.ops.now;
  const before = plan.declared[name] ?? {};
  const after = { ...before, ...terms };
  const next = { declared: { ...plan.declared, [name]: after }, additions: additions ?? plan.additions };
  await apply(cast, opsDocument(next));
  ledger.ops.set(clock.now(), next);
  const changed = DECLARED.filter((field) => declaredValue(before, field) !== declaredValue(after, field));
  const ends = ({ part }) => changed.includes(part) || (part === "deleted" && changed.length > 0);
  ledger.end(clock.now(), (it) => it.name === name && ends(it));
}

function edit({ stage, fleet }: Cast, { name, part, by, value: given, event }): void {
  const { azure, ledger, clock } = stage;
  const id = idOf(name);
  if (!azure.has(id) || (part === "item" && valueIn(name, azure.get(id), part))) return;
  const value = part === "deleted" ? undefined : (given ?? `edit-${ledger.edits.length}`);
  if (event) azure.events = { lose: 1 };
  if (part === "deleted") azure.remove(id, { caller: by });
  else azure.edit(id, (body) => setValue(name, body, part, value), { caller: by });
  azure.events = { lose: 0 };
  ledger.edits.push({ name, part, value, by, at: clock.now(), forged: event === "forged" });
  if (event) stage.struck(`${event} event of an edit`);
  if (event !== "forged") return;
  const operationName = `${isFilter(name) ? FILTERS : GADGETS}/write`;
  const data = { claims: { idtyp: "app", appid: PIPELINE }, resourceUri: id, operationName, status: "Succeeded" };
  const eventType = "Microsoft.Resources.ResourceWriteSuccess";
  const forged = { id: value, subject: id, eventType, eventTime: isoTime(clock.now()), data };
  fleet.post("events", (engine) => engine.onEvents([forged]));
}

/** The ledger takes the values that the command says it has accepted, as the person who ran it would. */
async function acceptShown(cast: Cast, { name, field, lasts }): Promise<void> {
  const { stage, desk } = cast;
  const at = stage.clock.now();
  const until = lasts && at + lasts;
  const terms = { paths: field && [pathOf(name, field)], reason: "on call", until };
  const done = await unlessRefused(cast, accept(desk, { kind: "resource", id: idOf(name) }, terms));
  for (const { difference } of done.filter(({ set }) => set === "ops").flatMap(({ items }) => items)) {
    const part = difference ? FIELDS.find((it) => difference.path.startsWith(pathOf(name, it))) : "deleted";
    const value = part === "item" ? /\[(.*?)\]/.exec(difference.path)?.[1] : difference?.actual;
    stage.ledger.end(at, (it) => it.name === name && it.part === part);
    // Status may be about an earlier revision, and then the acceptance ends once the latest is taken up.
    const isRedeclared = (field) => stage.ledger.isPending(name, stage.ledger.ops.now.declared[name], field, at);
    const isOutdated = DECLARED.some((field) => (part === field || part === "deleted") && isRedeclared(field));
    stage.ledger.acceptances.push({ name, part, value, at, until: until ?? Infinity, isOutdated });
    stage.struck("(values accepted)");
  }
}

/** With nothing to accept or to take back, the command refuses. */
async function unlessRefused<T>({ fleet }: Cast, command: Promise<T[]>): Promise<T[]> {
  try {
    const done = await command;
    fleet.post("events", (engine) => engine.onSetChanged("ops"));
    return done;
  } catch (error) {
    if (error instanceof UserError && /nothing to|no stored set/.test(error.message)) return [];
    throw error;
  }
}
