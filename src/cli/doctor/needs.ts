/** Works out which Azure actions a set needs on which scopes, and whether given permissions allow them. */
import * as z from "zod";
import { ancestorsOf, GROUP_TYPE, idKey, mustParseId, type ResourceId } from "../../spec/id.ts";
import type { Policy, PolicyOverrides, ResourceSet } from "../../spec/model.ts";
import { effectivePolicy } from "../../spec/policy.ts";
import { namedSubscriptions } from "../../spec/selector.ts";

export interface RequiredAction {
  set: string;
  scope: ResourceId;
  /** Such as `Microsoft.Network/virtualNetworks/write`. */
  action: string;
}

const actionList = z.array(z.string());

export const permissionsSchema = z.array(
  z.object({
    actions: actionList.default([]),
    notActions: actionList.default([]),
    dataActions: actionList.nullish(),
    notDataActions: actionList.nullish(),
  }),
);

export type Permissions = z.infer<typeof permissionsSchema>;

/** The group or subscription on which a role is needed. Polling a long-running write needs more than the resource. */
function scopeOf(id: ResourceId): ResourceId {
  const lineage = [id, ...ancestorsOf(id)];
  return lineage.find(({ kind }) => kind === "group" || kind === "subscription") ?? lineage.at(-1) ?? id;
}

function verbsOf(policy: Policy, { writes, deletes }: { writes: boolean; deletes: boolean }): string[] {
  if (policy.remediationAction === "inform") return ["read"];
  return [
    "read",
    ...(writes && policy.complianceType !== "mustnothave" ? ["write"] : []),
    ...(deletes ? ["delete"] : []),
  ];
}

export function needsOf(set: ResourceSet): RequiredAction[] {
  const needs = (id: string, type: string, verbs: string[]): RequiredAction[] => {
    const noun = idKey(type) === idKey(GROUP_TYPE) ? "Microsoft.Resources/subscriptions/resourceGroups" : type;
    return verbs.map((verb) => ({ set: set.name, scope: scopeOf(mustParseId(id)), action: `${noun}/${verb}` }));
  };
  const named = set.resources.flatMap(({ id, type, exclusive, policy: overrides }) => {
    const policy = effectivePolicy(set.policy, overrides);
    const deletes = policy.prune || policy.complianceType === "mustnothave" || policy.onImmutable === "replace";
    const collections = exclusive.map((name) => (name.includes(".") ? name : `${type}/${name}`));
    return [
      ...needs(id, type, verbsOf(policy, { writes: true, deletes })),
      ...collections.flatMap((member) => needs(id, member, verbsOf(policy, { writes: false, deletes: policy.prune }))),
    ];
  });
  const selected = set.selectors.flatMap((spec) => {
    const { type, managementGroup, policy: overrides } = spec;
    const policy = effectivePolicy(set.policy, overrides);
    const deletes = policy.prune && policy.complianceType === "mustnothave";
    const scopes = managementGroup
      ? [`/providers/Microsoft.Management/managementGroups/${managementGroup}`]
      : namedSubscriptions(spec).map((subscription) => `/subscriptions/${subscription}`);
    return scopes.flatMap((scope) =>
      needs(scope, type, verbsOf(policy, { writes: policy.correctDrift.enabled, deletes })),
    );
  });
  const pooled = set.pools.flatMap((pool) =>
    pool.template.flatMap(({ id, type, policy }) =>
      needs(id, type, verbsOf(effectivePolicy(set.policy, pool.policy, policy), { writes: true, deletes: true })),
    ),
  );
  return [...named, ...selected, ...pooled, ...needsOfTrust(set)];
}

/** `trustedWriters` reads the Activity Log of the whole subscription. Other lookups of authors can do without it. */
function needsOfTrust(set: ResourceSet): RequiredAction[] {
  const trusts = (...overrides: PolicyOverrides[]): boolean =>
    Boolean(effectivePolicy(set.policy, ...overrides).trustedWriters?.length);
  const subscriptions = new Set([
    ...set.resources.filter(({ policy }) => trusts(policy)).map(({ id }) => mustParseId(id).subscription),
    ...set.selectors.filter(({ policy }) => trusts(policy)).map(({ subscription }) => subscription),
    ...set.pools.flatMap((pool) =>
      pool.template.filter(({ policy }) => trusts(pool.policy, policy)).map(({ id }) => mustParseId(id).subscription),
    ),
  ]);
  const action = "Microsoft.Insights/eventtypes/values/read";
  return [...subscriptions].flatMap((id) =>
    id === undefined ? [] : { set: set.name, scope: mustParseId(`/subscriptions/${id}`), action },
  );
}

function matches(pattern: string, action: string): boolean {
  const literals = pattern.split("*").map((text) => text.replace(/\W/g, "\\$&"));
  return new RegExp(`^${literals.join(".*")}$`, "i").test(action);
}

/** `notActions` restricts only its own role, so another role may still allow the action. */
export function allows(permissions: Permissions, action: string): boolean {
  const covers = (patterns: string[]): boolean => patterns.some((pattern) => matches(pattern, action));
  return permissions.some(({ actions, notActions }) => covers(actions) && !covers(notActions));
}

/** For an action on a resource's data, such as reading a secret, which even Owner's `*` does not give. */
export function allowsData(permissions: Permissions, action: string): boolean {
  const onData = permissions.map((it) => ({ actions: it.dataActions ?? [], notActions: it.notDataActions ?? [] }));
  return allows(onData, action);
}
