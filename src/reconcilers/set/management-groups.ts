/** Finds the subscriptions that a set's selectors reach through management groups. */
import type { Failure } from "../../arm/cloud.ts";
import { allowsScope } from "../../observe/bounds.ts";
import type { Context } from "../../observe/context.ts";
import { descendantsPath, subscriptionsUnder } from "../../observe/management-groups.ts";
import { idKey } from "../../spec/id.ts";
import type { ResourceSet, SelectorSpec } from "../../spec/model.ts";
import { effectivePolicy } from "../../spec/policy.ts";
import type { SearchFailure } from "../../state/collections.ts";
import type { GroupMembers, SetHead, SetRecord } from "../../state/documents.ts";
import type { Result, WorkItem } from "../reconciler.ts";
import { failedSearch } from "../search-failure.ts";

const OUT_OF_SCOPE: Failure = {
  class: "blocked",
  code: "OutOfScope",
  message: "The subscription is in the management group, and outside ARMATURE_ALLOWED_SCOPES.",
};

/** Undefined for a set that names no management group, which then costs no call to Azure. */
export async function readManagementGroups(
  context: Context,
  head: SetHead,
  content: ResourceSet,
  before: SetRecord,
): Promise<GroupMembers[] | undefined> {
  const selectors = head.deleted ? [] : content.selectors;
  const names = [...new Set(selectors.flatMap(({ managementGroup: name }) => (name ? idKey(name) : [])))];
  if (names.length === 0) return undefined;
  const read = async (name: string): Promise<GroupMembers> => {
    const users = selectors.filter(({ managementGroup = "" }) => idKey(managementGroup) === name);
    const last = before.managementGroups?.find((it) => it.name === name);
    const failuresAt = (path: string, failure: Failure): SearchFailure[] =>
      users.map((spec) => failureOf(context, { head, content, spec, last }, path, failure));
    const found = await subscriptionsUnder(context.cloud, users[0]?.managementGroup ?? name);
    const isAllowed = (id: string): boolean => allowsScope(context.settings, `/subscriptions/${id}`);
    if (!Array.isArray(found)) {
      const failures = failuresAt(descendantsPath(name), found.failure);
      return { name, subscriptions: last?.subscriptions.filter(isAllowed) ?? [], isStale: true, failures };
    }
    const barred = found.filter((id) => !isAllowed(id));
    const failures = barred.flatMap((id) => failuresAt(`/subscriptions/${id}`, OUT_OF_SCOPE));
    return { name, subscriptions: found.filter(isAllowed), failures };
  };
  return Promise.all(names.map(read));
}

function failureOf(
  context: Context,
  { head, content, spec, last }: { head: SetHead; content: ResourceSet; spec: SelectorSpec; last?: GroupMembers },
  path: string,
  failure: Failure,
): SearchFailure {
  const before = last?.failures.find((it) => it.path === path && it.watch === spec.name);
  const { severity } = effectivePolicy(content.policy, spec.policy);
  const search = { set: head.name, type: spec.type, path, revision: head.revision, watch: spec.name, severity };
  return failedSearch(context, search, failure, before);
}

/** No event tells of a subscription that joins a group, so the set is reconciled again at its selectors' `resync`. */
export function recheckGroups(content: ResourceSet, groups: GroupMembers[], now: number, enqueue: WorkItem[]): Result {
  const users = content.selectors.filter(({ managementGroup }) => managementGroup !== undefined);
  const at = now + Math.min(...users.map(({ policy }) => effectivePolicy(content.policy, policy).resync));
  const failures = groups.flatMap(({ isStale, failures }) => (isStale ? failures : []));
  const retryAt = Math.min(...failures.map(({ setback }) => setback.retryAt));
  return retryAt < at ? { kind: "waiting", until: retryAt, enqueue } : { kind: "recheck", at, enqueue };
}
