/** Judges a write to a resource of `ops` or `rules` by what it did: each field that it changed needs a cause. */
import { MINUTE, SECOND } from "../../../src/base/clock.ts";
import { shortName } from "../estate.ts";
import { againstPause, againstTurn, type Objection, objection, type Write } from "../judge.ts";
import { againstETag } from "../repairs.ts";
import type { Stage } from "../stage.ts";
import {
  DECLARED,
  declaredValue,
  FIELDS,
  type Field,
  isBanned,
  isDeclared,
  isWatched,
  ONLY,
  PIPELINE,
  type Terms,
  valueIn,
  WATCHED_SIZE,
} from "./estate.ts";
import type { Edit, Part } from "./ledger.ts";

/** A write that Azure has accepted. `shown` is what its GET showed, and `before` and `after` are the truth. */
interface Case {
  stage: Stage;
  write: Write;
  name: string;
  shown?: object;
  before?: object;
  after?: object;
}

/** The Activity Log is taken to have every write after this long. */
const LOG_WAIT = 30 * MINUTE;
/** The engine shares a lookup's answer for ten seconds, and waits 15 for a slow one. */
const LOOKUP_TIME = 25 * SECOND;

export function judgeUnderPolicy(stage: Stage, write: Write, before, after): Objection | undefined {
  const { ledger, model } = stage;
  const name = shortName(write.id);
  const it: Case = { stage, write, name, before, after, shown: write.read?.body && JSON.parse(write.read.body) };
  const revisions = ledger.ops.since(write.checkedAt).flatMap(({ declared }) => declared[name] ?? []);
  const set = revisions.length > 0 ? "ops" : "rules";
  const general = againstTurn(model, write) ?? againstPause(model, { set }, write) ?? againstETag(write, before);
  if (general) return general;
  if (write.late || FIELDS.some((field) => isChanged(it, field) && !wasShown(it, field))) ledger.raced.add(name);
  if (set === "rules") return againstMatch(it);
  if (write.late) return undefined;

  const against = write.kind === "DELETE" ? againstReplace : it.shown ? againstUpdate : againstCreate;
  const objections = revisions.map((terms) => against(it, terms));
  if (!objections.includes(undefined)) return objections.at(-1);
  if (revisions.every((terms) => !isApplying(it, terms)) && undoesDeclared(it)) {
    ledger.corrections.push({ set, id: write.id, at: write.now });
  }
  return undefined;
}

const isChanged = ({ name, before, after }: Case, field: Field) =>
  valueIn(name, before, field) !== valueIn(name, after, field);
const wasShown = ({ name, shown, before }: Case, field: Field) =>
  valueIn(name, shown, field) === valueIn(name, before, field);
const changedKnowingly = (it: Case) => FIELDS.filter((field) => isChanged(it, field) && wasShown(it, field));
const mayBeAzures = ({ stage, name, before }: Case, field: Field) =>
  stage.ledger.mayBeAzures(name, field, valueIn(name, before, field));
const undoesDeclared = (it: Case) =>
  !it.shown || changedKnowingly(it).some((field) => isDeclared(field) && !mayBeAzures(it, field));
const isPending = ({ stage, name, write }: Case, terms: Terms, field: Field) =>
  stage.ledger.isPending(name, terms, field, write.begunAt);
const isApplying = (it: Case, terms: Terms) => DECLARED.some((field) => isPending(it, terms, field));

/** What no set declares is written only by a selector that matches it. */
function againstMatch(it: Case): Objection | undefined {
  const { stage, write, name, shown, after } = it;
  const rules = stage.ledger.rules.since(write.checkedAt);
  if (write.kind === "DELETE") {
    const isForbidden = isBanned(name, shown) && rules.some(({ mustnothave, prune }) => mustnothave && prune);
    stage.struck("(matches deleted)");
    return isForbidden ? undefined : objection("addition", "no set declares it, and no selector with prune forbids it");
  }
  if (!isWatched(name, shown) || !rules.some(({ musthave }) => musthave)) {
    return objection("selector", "no set declares it, and no selector matches it");
  }
  stage.struck("(matches corrected)");
  const other = changedKnowingly(it).find((field) => field !== "size" || valueIn(name, after, field) !== WATCHED_SIZE);
  return other && objection("selector", `it changed ${other}, which the selector does not ask for`);
}

function againstCreate(it: Case, terms: Terms): Objection | undefined {
  const sent = it.stage.ledger.sent(it.name).since(it.write.begunAt);
  if (sent.some(({ applied }) => applied === undefined)) return undefined;
  if (terms.only) return objection("only", "it made a deleted resource again");
  if (!terms.correct && !isApplying(it, terms)) return objection("correctDrift", "it made a deleted resource again");
  return againstUndoing(it, terms, "deleted", undefined);
}

function againstReplace(it: Case, terms: Terms): Objection | undefined {
  const { name, shown } = it;
  if (!terms.replace || valueIn(name, shown, "zone") === declaredValue(terms, "zone")) {
    return objection("replace", "it is declared, and nothing calls for its replacement");
  }
  it.stage.struck("(replacements)");
  const lost = DECLARED.filter((field) => valueIn(name, shown, field) !== declaredValue(terms, field));
  return lost.map((field) => againstRepair(it, terms, field, valueIn(name, shown, field))).find(Boolean);
}

function againstUpdate(it: Case, terms: Terms): Objection | undefined {
  const { name, before, after } = it;
  const against = (field: Field) =>
    isDeclared(field) && valueIn(name, after, field) !== declaredValue(terms, field)
      ? objection("revision", `no standing revision asks for that ${field}`)
      : againstRepair(it, terms, field, valueIn(name, before, field));
  return changedKnowingly(it).map(against).find(Boolean);
}

/** Whether the write may do away with this value. */
function againstRepair(it: Case, terms: Terms, field: Field, value: string | undefined): Objection | undefined {
  const what = `it changed ${field} from ${value}`;
  if (isDeclared(field) && isPending(it, terms, field)) return undefined;
  if (field === "item" && terms.list === "shared") return objection("sharedLists", `${what}, in a shared list`);
  if (field === "item" && terms.list === "undeclared") return objection("addition", `${what}, which is an addition`);
  const isDrift = isDeclared(field) || field === "item" || terms.mustOnlyHave;
  if (!isDrift && !terms.force) return objection("repair", `${what}, which no set declares`);
  if (terms.only && !ONLY.includes(field)) return objection("only", `${what}, which is outside correctDrift.only`);
  const isSecondWrite = it.stage.ledger.mayBeAzures(it.name, field, value) && !terms.only && !terms.trusted;
  if (!terms.correct && !isSecondWrite && (!isApplying(it, terms) || (isDrift && (terms.only || terms.trusted)))) {
    return objection("correctDrift", `${what}, with correctDrift off`);
  }
  return againstUndoing(it, terms, field, value);
}

function againstUndoing(it: Case, terms: Terms, part: Part, value: string | undefined): Objection | undefined {
  const { stage, write, name } = it;
  const stands = ({ at, endedAt = Infinity, until, isOutdated }) =>
    !isOutdated &&
    at < write.now &&
    endedAt > write.now &&
    until > Math.max(write.now + write.skew, stage.model.latestClock);
  if (stage.ledger.acceptancesOf(name, part, value).some(stands)) {
    return objection("accept", `it undid ${part} ${value ?? ""}, which a person had accepted`);
  }
  const edit = stage.ledger.editOf(name, part, value);
  if (!terms.trusted || edit?.by !== PIPELINE) return undefined;
  if (!isUnknowable(it, edit)) return objection("trust", `it undid ${part} ${value ?? ""}, the pipeline's change`);
  stage.struck("(trusted changes undone unknowably)");
  return undefined;
}

/** The cases in which nothing that the engine had could tell a trusted write from a person's. `docs/testing.md` says why. */
function isUnknowable({ stage: { ledger, azure, model }, write, name, shown }: Case, edit: Edit): boolean {
  const cutsWaitShort = ({ from, until, by, everywhere }) =>
    from < edit.at + LOG_WAIT && (by > 0 && everywhere ? from : until) > edit.at;
  if (model.jumps.some(cutsWaitShort)) return true;
  if (write.read.at > edit.at + azure.audit.graphDelay + LOOKUP_TIME && ledger.isRecorded(edit)) return false;
  if (edit.hidden) return true;
  if (edit.heardAt < write.begunAt) return false;
  const lastRepair = (ledger.corrections.findLast(({ id }) => id === write.id)?.at ?? 0) - SECOND;
  const hidesIt = ({ part, value }: Edit) =>
    part === edit.part || !shown || part === "deleted" || valueIn(name, shown, part) !== value;
  return ledger.edits.some(
    (it) => it.name === name && it.by !== PIPELINE && it.heardAt <= write.now && it.at > lastRepair && hidesIt(it),
  );
}
