/** Builds a `ResourceSet` from the data of one document. */
import { createHash } from "node:crypto";
import { canonical, isObject, type Json, type JsonObject, listOf, textAt } from "../base/json.ts";
import { type EntryContext, EntryIndex, type SetEntry } from "./entries.ts";
import { check } from "./fields.ts";
import { parseGlob } from "./glob.ts";
import { idKey, shortName } from "./id.ts";
import { MACHINE_TYPE, MEMBER } from "./members.ts";
import type { Override, Policy, PoolSpec, ResourceSet, Selector, SelectorSpec } from "./model.ts";
import { treatmentOf } from "./overrides.ts";
import { undeclaredVariable, unfinishedKey } from "./placement.ts";
import { DEFAULT_POLICY, effectivePolicy } from "./policy.ts";
import type { ReportProblem, Trail } from "./problems.ts";
import { buildResources, ruleOf } from "./resources.ts";
import { entrySchema, poolSchema, setSchema } from "./schema.ts";
import { scopeName, selectorScope } from "./selector-scope.ts";
import { type ExpandedSource, entriesOfSource, SOURCE_POLICY, withSource } from "./source.ts";
import { quote } from "./suggest.ts";
import { holdsUnknown } from "./unknown.ts";

export interface Built {
  set: ResourceSet;
  /** Where each resource, selector and pool is written, by lower-case id or name. */
  trails: Map<string, Trail>;
}

interface Build extends EntryContext {
  policy: Policy;
  trails: Map<string, Trail>;
  setWide: Pick<ResourceSet, "ignore" | "overrides">;
}

/** The result is valid only if no problem was reported. */
export function buildSet(
  data: JsonObject,
  report: ReportProblem,
  lineOf: (trail: Trail) => number,
  source?: ExpandedSource,
): Built | undefined {
  const written = check(setSchema, data, [], report);
  const defaults = { subscription: written?.subscription, resourceGroup: written?.resourceGroup };
  const policy = effectivePolicy(structuredClone(DEFAULT_POLICY), source ? SOURCE_POLICY : {}, written?.policy ?? {});
  const { ignore = [], overrides = [] } = written ?? {};
  // An unused key is left out, so that the set stays in stored format 1.
  const setWide = { ...(ignore.length > 0 && { ignore }), ...(overrides.length > 0 && { overrides }) };
  const build: Build = { defaults, report, lineOf, policy, setWide, brokenKeys: new Set(), trails: new Map() };
  for (const [index, { match }] of overrides.entries()) checkMatch(match, ["overrides", index, "match"], report);

  const entries = [
    ...(source ? entriesOfSource(source, policy.complianceType === "mustnothave") : []),
    ...readEntries(listOf(data.resources), ["resources"], policy, build),
  ];
  const pools = listOf(data.pools).flatMap((pool, index) => readPool(pool, ["pools", index], build) ?? []);
  const unfinished = unfinishedKey(defaults);
  if (unfinished !== undefined) report([unfinished.key], unfinished.message);
  // Stop at invalid defaults. Otherwise every id would report the same mistake again.
  if (written === undefined || unfinished !== undefined) return undefined;
  if (written.source && source === undefined) report(["source"], "this command cannot work on a set with a source");

  const lookup = new EntryIndex(entries, build);
  applyOverrides(lookup, policy, build);
  for (const [id, { trail }] of lookup.placed) {
    build.trails.set(id, trail);
    if (id.includes(MEMBER)) report(trail, `${MEMBER} has a meaning only in a pool's template`);
  }
  build.trails.set("notify list", ["notify"]);
  const set: ResourceSet = {
    apiVersion: written.apiVersion,
    name: written.name,
    labels: written.labels ?? {},
    policy,
    resources: buildResources(lookup, report),
    selectors: entries.flatMap((entry) => buildSelector(entry, lookup, build) ?? []),
    pools: pools.map((pool) => buildPool(pool, lookup, build)),
    ...(written.notify.length > 0 && { notify: written.notify }),
    ...setWide,
  };
  return { set: source ? withSource(set, source, written.source?.allowGaps) : set, trails: build.trails };
}

function checkMatch(match: Override["match"], trail: Trail, report: ReportProblem): void {
  if (match.type === undefined && match.name === undefined) report(trail, "match needs type, name or both");
  for (const [key, text] of Object.entries(match)) {
    const glob = parseGlob(text);
    const problem = "problem" in glob ? `${quote(text)} is not a glob: ${glob.problem}` : undeclaredVariable(text);
    if (problem !== undefined) report([...trail, key], problem);
  }
}

/** An override matches by id, so it is applied once the entries have been placed. */
function applyOverrides(lookup: EntryIndex, policy: Policy, build: Build): void {
  for (const [key, entry] of lookup.placed) lookup.placed.set(key, overridden(entry, entry.id, policy, build));
}

function overridden<T extends SetEntry>(entry: T, subject: { type: string }, policy: Policy, build: Build): T {
  const written = { ...entry.written, ...treatmentOf(build.setWide, subject, entry.written) };
  return { ...entry, written, isForbidden: (written.policy.complianceType ?? policy.complianceType) === "mustnothave" };
}

function readEntries(items: Json[], at: Trail, policy: Policy, build: Build): SetEntry[] {
  return items.flatMap((item, index) => {
    const trail = [...at, index];
    const written = check(entrySchema, item, trail, build.report);
    if (written === undefined) {
      build.brokenKeys.add(textAt(item, "key") ?? "");
      return [];
    }
    const complianceType = written.policy?.complianceType ?? policy.complianceType;
    return { written, trail, isForbidden: complianceType === "mustnothave" };
  });
}

function buildSelector(entry: SetEntry, lookup: EntryIndex, build: Build): SelectorSpec | undefined {
  const { written, trail } = entry;
  if (written.selector === undefined) return undefined;
  for (const key of ["name", "id", "scope", "resourceGroup", "exclusive", "dependsOn"] as const) {
    if (written[key]?.length) build.report([...trail, key], `${key} cannot be given together with selector`);
  }
  if (holdsUnknown(written.body)) {
    build.report([...trail, "body"], "a selector cannot hold $unknown: it could match too much");
  }
  const selector: Selector = {
    tags: written.selector.tags ?? {},
    resourceGroups: written.selector.resourceGroups ?? { include: [], exclude: [] },
  };
  const { include, exclude } = selector.resourceGroups;
  // A misspelt variable in `exclude` would match no group, and so exclude nothing.
  const variable = undeclaredVariable([written.subscription, ...include, ...exclude].join());
  if (variable !== undefined) build.report([...trail, "selector"], variable);
  for (const list of ["include", "exclude"] as const) {
    for (const [index, text] of selector.resourceGroups[list].entries()) {
      const glob = parseGlob(text);
      const at = [...trail, "selector", "resourceGroups", list, index];
      if ("problem" in glob) build.report(at, `${quote(text)} is not a glob: ${glob.problem}`);
    }
  }

  const where = selectorScope(entry, build.defaults, build.report);
  if (written.type === undefined) build.report(trail, "a selector needs type");
  if (where === undefined || written.type === undefined) return undefined;

  const name = written.key ?? selectorName(written.type, scopeName(where), selector);
  claimName(`selector ${name}`, trail, build, "give each its own key");
  const treated = overridden(entry, { type: written.type }, build.policy, build);
  return { name, ...where, selector, ...ruleOf(treated, written.type, lookup, build.report) };
}

function selectorName(type: string, subscription: string, { tags, resourceGroups }: Selector): string {
  const globs = [resourceGroups.include, resourceGroups.exclude].map((list) => list.map(idKey).sort());
  const digest = createHash("sha256").update(canonical([idKey(type), idKey(subscription), tags, globs]));
  return `${idKey(type).split("/").at(-1)}-${digest.digest("hex").slice(0, 8)}`;
}

function claimName(label: string, trail: Trail, build: Build, advice: string): void {
  const first = build.trails.get(idKey(label));
  if (first === undefined) build.trails.set(idKey(label), trail);
  else build.report(trail, `the ${label} is declared twice (first on line ${build.lineOf(first)}); ${advice}`);
}

interface PoolDraft {
  spec: Omit<PoolSpec, "template">;
  trail: Trail;
  entries: SetEntry[];
  /** Every entry of the template passed the schema. */
  isWhole: boolean;
}

function readPool(item: Json, trail: Trail, build: Build): PoolDraft | undefined {
  const written = check(poolSchema, item, trail, build.report);
  const policy = written?.policy ?? {};
  const items = listOf(isObject(item) ? item.template : undefined);
  const entries = readEntries(items, [...trail, "template"], effectivePolicy(build.policy, policy), build);
  if (written === undefined) return undefined;
  const { name, replicas, healthCheck } = written;
  claimName(`pool ${name}`, trail, build, "rename one");
  return { spec: { name, replicas, healthCheck, policy }, trail, entries, isWhole: entries.length === items.length };
}

function buildPool({ spec, trail, entries, isWhole }: PoolDraft, outer: EntryIndex, build: Build): PoolSpec {
  for (const { written, trail } of entries) {
    if (written.selector !== undefined) build.report([...trail, "selector"], "a template cannot hold a selector");
  }
  const lookup = new EntryIndex(entries, build, outer);
  applyOverrides(lookup, effectivePolicy(build.policy, spec.policy), build);
  for (const [key, { id, trail, isForbidden }] of lookup.placed) {
    if (isForbidden) build.report(trail, "a resource of a template cannot be mustnothave");
    if (!build.trails.has(key)) build.trails.set(key, trail);
    if (id.id.includes(MEMBER)) continue;
    build.report([...trail, "name"], `${shortName(id.id)} needs ${MEMBER} in its name, or members would share it`);
  }
  const template = buildResources(lookup, build.report);
  const machines = template.filter(({ type }) => idKey(type) === idKey(MACHINE_TYPE)).length;
  if (machines !== 1 && isWhole && template.length === entries.length) {
    const message = `the template of ${quote(spec.name)} needs exactly one virtual machine, and has ${machines}`;
    build.report([...trail, "template"], message);
  }
  return { ...spec, template };
}
