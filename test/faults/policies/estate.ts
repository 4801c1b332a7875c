/**
 * The sets `ops` and `rules`, on which policies are tried. Each resource has several fields, and each outside edit
 * writes a value of its own, so a value in Azure tells who put it there.
 */
import { setAt, valueAt } from "../../../src/simulator/bodies.ts";
import { rule, SUBSCRIPTION, set } from "../../support/estate.ts";
import { RESYNC_HOURS } from "../plan.ts";

export const OPS_GROUP = `${SUBSCRIPTION}/resourcegroups/rg-ops`;
export const PIPELINE = "22222222-2222-4222-8222-222222222222";
export const GADGETS = "Contoso.Things/gadgets";
export const FILTERS = "Microsoft.Network/networkSecurityGroups";

export const PATHS = {
  size: "properties.size",
  owner: "tags.owner",
  tier: "properties.tier",
  /** Azure refuses to change it in place. */
  zone: "properties.zone",
  remark: "properties.remark",
  /** Selectors match by it. */
  class: "tags.class",
};
export const DECLARED = ["size", "owner", "tier", "zone"] as const;
export type DeclaredField = (typeof DECLARED)[number];
/** `item` is the name of someone else's item in the resource's list. */
export type Field = keyof typeof PATHS | "item";
export const FIELDS = [...Object.keys(PATHS), "item"] as Field[];
/** What `correctDrift.only` names. */
export const ONLY: Field[] = ["size", "owner", "zone"];

/** One resource's declaration. */
export interface Terms extends Partial<Record<DeclaredField, number>> {
  correct?: boolean;
  grace?: boolean;
  only?: boolean;
  force?: boolean;
  trusted?: boolean;
  mustOnlyHave?: boolean;
  replace?: boolean;
  /** A declared list is exact by default. Only a security group leaves its list undeclared. */
  list?: "shared" | "undeclared";
}

export interface OpsPlan {
  /** By name. */
  declared: Record<string, Terms>;
  additions?: boolean;
}

/** `musthave` gives what is tagged `watched` its size. `mustnothave` forbids what is tagged `banned` and has a bad tier. */
export interface RulesPlan {
  musthave?: boolean;
  mustnothave?: boolean;
  prune?: boolean;
}
export const WATCHED_SIZE = "size0";
export const BAD_TIER = "bad";

/** A filter is a security group, with ETags and slow operations. A gadget has neither. */
export const isFilter = (name: string) => name.startsWith("filter");
export const idOf = (name: string) =>
  `${OPS_GROUP}/providers/${isFilter(name) ? FILTERS : GADGETS}/${name}`.toLowerCase();
export const listOf = (name: string) => (isFilter(name) ? "properties.securityRules" : "properties.items");
export const pathOf = (name: string, field: Field) => (field === "item" ? listOf(name) : PATHS[field]);
export const isDeclared = (field: Field): field is DeclaredField => DECLARED.includes(field);
export const declaredValue = (terms: Terms, field: Field) =>
  isDeclared(field) ? `${field}${terms[field] ?? 0}` : undefined;

export function valueIn(name: string, body: object | undefined, field: Field): string | undefined {
  const value = valueAt(body, pathOf(name, field));
  return (field === "item" ? value?.find((item) => item.name !== "inline")?.name : value) ?? undefined;
}

export function setValue(name: string, body: object, field: Field, value: string): void {
  const path = pathOf(name, field);
  setAt(body, path, field === "item" ? [valueAt(body, path) ?? [], rule(value, 300)].flat() : value);
}

export function bodyFor(name: string, terms: Terms): object {
  const body = { location: "westeurope" };
  for (const field of DECLARED) setValue(name, body, field, declaredValue(terms, field));
  if (terms.list !== "undeclared") setAt(body, listOf(name), [rule("inline", 100)]);
  return body;
}

const apiVersion = "2023-05-01";
const resync = `${RESYNC_HOURS}h`;

export function opsDocument({ declared, additions }: OpsPlan) {
  const resources = Object.entries(declared).map(([name, terms]) => ({
    id: idOf(name),
    apiVersion,
    body: bodyFor(name, terms),
    sharedLists: terms.list === "shared" ? [listOf(name)] : [],
    policy: {
      correctDrift: {
        enabled: terms.correct === true,
        force: terms.force === true,
        ...(terms.grace && { after: "5m" }),
        ...(terms.only && { only: ONLY.map((field) => PATHS[field]) }),
      },
      ...(terms.trusted && { trustedWriters: [PIPELINE] }),
      ...(terms.mustOnlyHave && { complianceType: "mustonlyhave" }),
      ...(terms.replace && { onImmutable: "replace" }),
    },
  }));
  return set(resources, { resync, prune: true, additions: additions ? "all" : "ignore" }, "ops");
}

export function rulesDocument({ musthave, mustnothave, prune = false }: RulesPlan) {
  const selector = (tag: string, properties: object, policy = {}) => ({
    key: tag,
    type: GADGETS,
    apiVersion,
    selector: { tags: { class: tag } },
    body: { properties },
    policy,
  });
  const resources = [
    ...(musthave ? [selector("watched", { size: WATCHED_SIZE })] : []),
    ...(mustnothave ? [selector("banned", { tier: BAD_TIER }, { complianceType: "mustnothave" })] : []),
  ];
  const policy = { resync, prune, correctDrift: { enabled: true } };
  return { ...set(resources, policy, "rules"), subscription: SUBSCRIPTION.split("/")[2] };
}

export const isWatched = (name: string, body?: object) => valueIn(name, body, "class") === "watched";
export const isBanned = (name: string, body?: object) =>
  valueIn(name, body, "class") === "banned" && valueIn(name, body, "tier") === BAD_TIER;
