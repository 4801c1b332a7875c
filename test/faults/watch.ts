/** The checks that run at every store write and at every call to Azure. */
import type { HttpReply, HttpRequest } from "../../src/simulator/http.ts";
import type { Store } from "../../src/store/store.ts";
import { HOOK_SECRET, isBeneath, LITERAL_SECRET, SETS, shortName, shows, slotAt, VAULT_SECRET } from "./estate.ts";
import { corrects, judge, lostChild, type Write } from "./judge.ts";
import { OPS_GROUP } from "./policies/estate.ts";
import { judgeUnderPolicy } from "./policies/judge.ts";
import { isMachine } from "./pool.ts";
import { againstETag, judgeEffect } from "./repairs.ts";
import type { Stage } from "./stage.ts";

export function checkNoSecret(stage: Stage, where: string, value: unknown): void {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  if (!text.includes("s3cr3t")) return;
  if (text.includes(VAULT_SECRET) || (where !== "revisions" && text.includes(LITERAL_SECRET))) {
    stage.fail("secret", `a secret is in ${where}`);
  }
  const { url, chat } = stage.receiver.destinations ?? {};
  const mayHoldUrl = (url === "literal" || chat) && (where === "revisions" || where === "sets");
  if (text.includes(HOOK_SECRET) && !mayHoldUrl) stage.fail("secret", `a destination's URL is in ${where}`);
}

export function checkInventory(stage: Stage, id: string): void {
  const life = stage.model.lives(id).now;
  if (!life || !SETS.includes(life.maker) || life.released || stage.model.filed.get(id)?.owner) return;
  if (stage.azure.has(id)) stage.fail("inventory", `set ${life.maker} made ${shortName(id)}, which is in no inventory`);
}

export function watched(stage: Stage, store: Store): Store {
  return {
    ...store,
    async put(address, value, expected) {
      if (address.table !== "budgets" && address.table !== "leases") checkNoSecret(stage, address.table, value);
      const version = await store.put(address, value, expected);
      if (version !== undefined && address.table === "records") file(stage, address.key, value);
      if (version !== undefined && address.table === "records") stage.receiver.expect(value);
      return version;
    },
    async delete(address, expected) {
      const deleted = await store.delete(address, expected);
      if (deleted && address.table === "records") file(stage, address.key, { entries: {} });
      return deleted;
    },
  };
}

function file(stage: Stage, id: string, { owner, exists, write, entries }): void {
  stage.tell?.(
    `    ${shortName(id)} is filed: ${JSON.stringify({ owner, write: write?.kind })} ${statusesIn(entries)}`,
  );
  if (isBeneath(id, OPS_GROUP)) return fileSent(stage, shortName(id), entries.ops);
  const { model } = stage;
  const before = model.filed.get(id);
  const life = model.lives(id).now;
  const slot = slotAt(id);
  // A create that was never confirmed is known by its tag or its body, and an outsider has changed those.
  const unrecognised = !owner?.confirmed || owner.how === "inherited";
  if (life?.touchedAt !== undefined && before?.owner && !before.confirmed && unrecognised) life.released = true;
  if (life && before?.owner && model.wasLetGo(before.owner, id) && !owner) life.released = true;
  if (!owner || (exists === false && !write)) {
    model.forgotten.set(id, [...(model.forgotten.get(id) ?? []), stage.clock.now()]);
  }
  model.filed.set(id, {
    owner: owner?.set,
    confirmed: owner?.confirmed === true,
    knownGone: exists === false && !write,
  });
  checkInventory(stage, id);

  const entry = owner && entries[owner.set];
  const declared = owner && model.plans[owner.set].now.declared[slot?.name];
  const settled = declared && entry?.status.state === "in-sync" && !entry.attempted && !slot.secret;
  if (settled && shows(slot, entry.applied?.body, declared.variant) && !model.applied.has(`${owner.set} ${id}`)) {
    model.applied.set(`${owner.set} ${id}`, stage.clock.now());
  }
  for (const set of SETS) if (set !== owner?.set) model.applied.delete(`${set} ${id}`);
}

function fileSent({ ledger, clock }: Stage, name: string, { applied, attempted } = {}): void {
  const sent = ledger.sent(name);
  if (sent.now.at === applied?.at && !attempted && !sent.now.isUnconfirmed) return;
  const confirmedAt = sent.now.at === applied?.at ? sent.now.confirmedAt : clock.now();
  sent.set(clock.now(), {
    applied: applied?.body,
    isUnconfirmed: attempted !== undefined,
    at: applied?.at,
    confirmedAt,
  });
}

function statusesIn(entries): string {
  return Object.entries(entries)
    .map(([declarer, { status, attributions = [] }]) => {
      const verdicts = attributions.flatMap((it) => (it.verdict && !it.ended ? `, ${it.mark} ${it.verdict}` : []));
      return `${shortName(declarer)}: ${status.state}, ${status.reason}${verdicts.join("")}`;
    })
    .join("; ");
}

/** Lets a write land, and checks both that it was allowed and what it did. */
export async function land(
  stage: Stage,
  write: Write,
  request: HttpRequest,
  deliver: () => Promise<HttpReply>,
): Promise<HttpReply> {
  const { model } = stage;
  const what = `${write.kind} ${shortName(write.id)}`;
  if (!slotAt(write.id)?.secret && !isMachine(write.id)) checkNoSecret(stage, what, request.body ?? "");
  model.survey();
  if (isBeneath(write.id, OPS_GROUP)) return landUnderPolicy(stage, write, deliver);
  const ruling = judge(model, write);
  if ("check" in ruling) stage.fail(ruling.check, `${what}: ${ruling.message}`);

  const before = stage.azure.get(write.id);
  const reply = await deliver();
  if (reply.status >= 300 || "check" in ruling) return reply;
  stage.struck("(writes judged)");
  const effect = againstETag(write, before) ?? judgeEffect(write, before, stage.azure.get(write.id));
  if (effect) stage.fail(effect.check, `${what}: ${effect.message}`);
  if (corrects(model, ruling, write)) model.corrections.push({ set: ruling.set, id: write.id, at: write.now });
  model.lastWrite = { at: write.now, what };
  const gone = model.survey((id) => (id === write.id ? ruling.set : "parent"));
  if (write.late) for (const id of [write.id, ...gone]) model.disturbed.set(id, write.now);
  // Without an ETag, a write replaces a hold tag that was put on after its GET.
  const holds = model.holds(write.id);
  if (holds.now > 0 && !stage.azure.get(write.id)?.tags?.["armature-hold-until"]) holds.set(write.now, 0);
  if (write.late) model.landedLate.add(write.id);
  if (write.kind !== "PUT") return reply;
  // A type without ETags lets a create land on what a stranger made since the GET.
  if (write.creates) model.lives(write.id).now?.keepers.add(ruling.set);
  const lost = lostChild(model, write, gone);
  if (lost) stage.fail("children", `${what} deleted ${shortName(lost)}`);
  for (const id of gone) model.disturbed.set(id, write.now);
  checkInventory(stage, write.id);
  return reply;
}

async function landUnderPolicy(stage: Stage, write: Write, deliver: () => Promise<HttpReply>): Promise<HttpReply> {
  const { azure, ledger, model } = stage;
  const name = shortName(write.id);
  const what = `${write.kind} ${name}`;
  const before = azure.get(write.id);
  const reply = await deliver();
  if (reply.status >= 300) return reply;
  stage.struck("(writes judged)");
  const found = judgeUnderPolicy(stage, write, before, azure.get(write.id));
  if (found) stage.fail(found.check, `${what}: ${found.message}`);
  ledger.writtenAt.set(name, write.now);
  ledger.end(write.now, (it) => it.name === name && it.part === "deleted");
  if (!ledger.jammed.has(name)) model.lastWrite = { at: write.now, what };
  return reply;
}
