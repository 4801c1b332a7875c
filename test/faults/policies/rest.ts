/** At rest, for `ops` and `rules`: what the policy undoes is undone, and what stands is reported, with an incident. */
import type { Report, ResourceView } from "../../../src/operations/report-model.ts";
import type { Incident } from "../../../src/state/incidents.ts";
import { isBeneath, shortName } from "../estate.ts";
import type { Stage } from "../stage.ts";
import {
  DECLARED,
  declaredValue,
  FIELDS,
  idOf,
  isBanned,
  isDeclared,
  isFilter,
  isWatched,
  ONLY,
  OPS_GROUP,
  PIPELINE,
  pathOf,
  type Terms,
  valueIn,
  WATCHED_SIZE,
} from "./estate.ts";
import type { Part } from "./ledger.ts";

interface Resting {
  stage: Stage;
  name: string;
  body?: object;
  /** A pause that has no end covers it. */
  isPaused: boolean;
  viewIn: (set: string) => ResourceView | undefined;
  openIn: (set: string) => Incident | undefined;
}

/** A part that is not as declared. It is `sure` if nothing lets status leave it out. */
interface Deviation {
  part: Part;
  value?: string;
  sure: boolean;
}

export function checkPoliciesAtRest(stage: Stage, report: Report, incidents: Incident[]): void {
  const { ledger, model, azure } = stage;
  const { declared } = ledger.ops.now;
  const existing = model.existing.filter((id) => isBeneath(id, OPS_GROUP) && id === idOf(shortName(id)));
  for (const name of new Set([...Object.keys(declared), ...existing.map(shortName)])) {
    const about = (set: string) => (it) => it.set === set && it.id.toLowerCase() === idOf(name);
    const it: Resting = {
      stage,
      name,
      body: azure.get(idOf(name)),
      isPaused: model.pauses.now.some(({ target, until }) => until === Infinity && target === "all"),
      viewIn: (set) => report.resources.find(about(set)),
      openIn: (set) => incidents.filter(({ closedAt }) => closedAt === undefined).find(about(set)),
    };
    if (name in declared) checkDeclared(it, declared[name]);
    else checkUndeclared(it);
  }
}

function checkUndeclared({ stage, name, body, isPaused, viewIn, openIn }: Resting): void {
  const { musthave, mustnothave, prune } = stage.ledger.rules.now;
  const isDrifted = musthave && isWatched(name, body) && valueIn(name, body, "size") !== WATCHED_SIZE;
  const isUnwanted = mustnothave && isBanned(name, body);
  if (!isPaused && (isDrifted || (isUnwanted && prune))) {
    stage.fail("selector", `${name} matches, and was left as it is`);
  }
  const expected = { rules: isDrifted || isUnwanted, ops: stage.ledger.ops.now.additions };
  for (const [set, isAmiss] of Object.entries(expected)) {
    // What a selector has matched may count as declared, and then it is no addition.
    if (set === "ops" && viewIn("rules")) continue;
    const { state = "in-sync" } = viewIn(set) ?? {};
    if (Boolean(isAmiss) === (state === "in-sync")) {
      stage.fail("status", `${name} of ${set} is ${state}, which is untrue`);
    }
    if (isAmiss && !openIn(set)) stage.fail("incident", `${name} of ${set} is ${state}, with none open`);
  }
}

function deviationsOf({ stage: { ledger, model, clock }, name, body }: Resting, terms: Terms): Deviation[] {
  const deviation = (part: Part, value: string | undefined, isDrift = true): Deviation[] => {
    const accepted = ledger.acceptancesOf(name, part, value).filter((it) => !it.endedAt && it.until > clock.now());
    if (accepted.some(({ until, isOutdated }) => until > model.latestClock && !isOutdated) && part !== "deleted") {
      return [];
    }
    const edit = ledger.editOf(name, part, value);
    // Only Resource Graph can tell who made what a stale read hid.
    const passesForTrusted = edit?.hidden && ledger.wroteTrusted(name) && !ledger.isRecorded(edit);
    const isTrusted = terms.trusted && (edit?.by === PIPELINE || passesForTrusted);
    return [{ part, value, sure: isDrift && !isTrusted && accepted.length === 0 }];
  };
  if (!body) return deviation("deleted", undefined);
  return FIELDS.flatMap((field) => {
    const value = valueIn(name, body, field);
    if (value === declaredValue(terms, field)) return [];
    if (isDeclared(field)) return deviation(field, value);
    if (field === "item") {
      if (terms.list === undefined) return deviation(field, value);
      return terms.list === "shared" ? [] : deviation(field, value, ledger.ops.now.additions === true);
    }
    if (!terms.mustOnlyHave) return [];
    // An undeclared field is drift if it has moved since the read that confirmed our last write.
    const { at } = ledger.editOf(name, field, value);
    return deviation(field, value, field === "class" || at > ledger.sent(name).changedAt);
  });
}

function checkDeclared(it: Resting, terms: Terms): void {
  const { stage, name, body, isPaused } = it;
  const { ledger, clock } = stage;
  const view = it.viewIn("ops");
  const said = `${name} is ${view?.state}, ${view?.reason} (${view?.message})`;
  const deviations = deviationsOf(it, terms);
  const sure = deviations.filter((each) => each.sure);
  const hasFailed = body?.properties.provisioningState === "Failed";
  const isPending = (field) => ledger.isPending(name, terms, field, clock.now());
  const isApplying = DECLARED.some(isPending);

  const isShown = ({ part }: Deviation) =>
    view.state !== "in-sync" &&
    (part === "deleted" || view.differences.some(({ path }) => path.startsWith(pathOf(name, part))));
  const hidden = view && sure.find((each) => !isShown(each));
  if (hidden) {
    const check = view.reason === "Accepted" && terms.trusted ? "trust" : "status";
    return stage.fail(check, `${said}, though ${hidden.part} is ${hidden.value}, which nobody has accepted`);
  }
  const mayBeAmiss = deviations.length > 0 || hasFailed || (isApplying && (isPaused || ledger.jammed.has(name)));
  if (!view || (view.state !== "in-sync" && !mayBeAmiss)) return stage.fail("status", `${said}, which is untrue`);

  const isUndone = ({ part }: Deviation) =>
    terms.correct &&
    !(part === "item" && terms.list) &&
    (!terms.only || ONLY.includes(part)) &&
    !(terms.trusted && (ledger.wroteTrusted(name) || ledger.raced.has(name)));
  const due = sure.filter((each) => isUndone(each) || (isDeclared(each.part) && isPending(each.part)));
  if (!body && !ledger.sent(name).now.applied) due.push(...sure);
  const hasWrongZone = body && valueIn(name, body, "zone") !== declaredValue(terms, "zone");
  const keepsAValue =
    deviations.length > due.length ||
    ledger.acceptances.some((each) => each.name === name) ||
    (isFilter(name) && valueIn(name, body, "item") !== undefined) ||
    (isApplying && (terms.only || terms.trusted) && deviations.some(({ part }) => part !== "zone"));
  const isUnproven = hasWrongZone && ledger.mayBeAzures(name, "zone", valueIn(name, body, "zone"));
  const isStuck = ledger.jammed.has(name) || (hasWrongZone && (!terms.replace || keepsAValue || isUnproven));
  if (due.length > 0 && !isPaused && !isStuck) {
    stage.fail("convergence", `${said}, and its ${due[0].part} is not undone`);
  }
  // Our own update opens no incident, nor does the second write that tells whether Azure chose a value.
  const isSecondWrite =
    isUnproven || (sure.length > 0 && sure.every(({ part, value }) => ledger.mayBeAzures(name, part, value)));
  if (isApplying || (isSecondWrite && ledger.sent(name).now.isUnconfirmed && !it.openIn("ops"))) return;

  // A repair that left the resource `Failed` has mended nothing, though no value may differ.
  const repairedAt = ledger.corrections.findLast(({ id }) => id === idOf(name))?.at;
  const isLeftFailed = hasFailed && view.state !== "in-sync" && repairedAt === ledger.writtenAt.get(name);
  const open = it.openIn("ops");
  if ((sure.length > 0 || isLeftFailed) && !open) return stage.fail("incident", `${said}, with none open`);
  if ((due.length > 0 || isLeftFailed) && isStuck && !isPaused && !stage.receiver.wasToldOfStall(open)) {
    stage.fail("incident", `${said}, and nobody was told that its repair has stalled`);
  }
}
