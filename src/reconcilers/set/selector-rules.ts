/** Turns a revision's selectors and exclusive collections into selector rules. Pure. */

import { field, textAt } from "../../base/json.ts";
import type { Digest } from "../../diff/model.ts";
import { seal } from "../../diff/seal.ts";
import { collectionUnder, GROUP_TYPE, idKey } from "../../spec/id.ts";
import type { ResourceSet, ResourceSpec, SelectorSpec } from "../../spec/model.ts";
import { effectivePolicy } from "../../spec/policy.ts";
import { namedSubscriptions } from "../../spec/selector.ts";
import { isFromAdditions } from "../../state/additions.ts";
import { hasUnknownChildren } from "../../state/declarations.ts";
import type { GroupMembers, SelectorRule, SetHead } from "../../state/documents.ts";
import { additionsRulesFor } from "./additions-rules.ts";

export type SelectorRuleDraft = Omit<SelectorRule, "revision" | "generation" | "spentApproval">;

export function selectorRulesFor(
  head: SetHead,
  content: ResourceSet,
  digest: Digest,
  groups: GroupMembers[] = [],
): SelectorRuleDraft[] {
  if (head.deleted) return [];
  const approvedAt = head.approval?.revision === head.revision ? head.approval.at : undefined;
  return [
    ...content.selectors.flatMap((spec) => rulesOfSelector(head, content, spec, digest, groups)),
    ...content.resources.flatMap((spec) =>
      // Any member may be the one whose name is unknown, so none can be called undeclared.
      spec.exclusive
        .filter((collection) => !hasUnknownChildren(spec, collectionUnder(spec, collection).type))
        .map((collection) => ruleOfExclusive(content, spec, collection)),
    ),
    ...additionsRulesFor(content),
  ].map((rule) => ({
    ...rule,
    // An addition is never deleted, and a rule that changed with each approval would be searched again each time.
    approvedAt: isFromAdditions(rule) ? undefined : approvedAt,
    format: head.format ?? 1,
  }));
}

/** One rule for each subscription, so that each is swept, and fails, by itself. */
function rulesOfSelector(
  { edition }: SetHead,
  set: ResourceSet,
  spec: SelectorSpec,
  digest: Digest,
  groups: GroupMembers[],
): SelectorRuleDraft[] {
  const { type, apiVersion, ignore, sharedLists, selector } = spec;
  const collection = idKey(type) === idKey(GROUP_TYPE) ? "resourceGroups" : `providers/${type}`;
  const group = groups.find(({ name }) => name === spec.managementGroup?.toLowerCase());
  // A subscription may have left a group that cannot be listed, so nothing in it is written meanwhile.
  const policy = effectivePolicy(set.policy, spec.policy, group?.isStale ? { remediationAction: "inform" } : {});
  return (group?.subscriptions ?? namedSubscriptions(spec)).map((subscription) => ({
    set: set.name,
    origin: { kind: "selector", watch: spec.name, selector, edition },
    path: `/subscriptions/${subscription}/${collection}`,
    type,
    apiVersion,
    body: seal(type, spec.body, digest),
    policy,
    ignore,
    sharedLists,
  }));
}

function ruleOfExclusive(set: ResourceSet, parent: ResourceSpec, collection: string): SelectorRuleDraft {
  const { path, type, isExtension } = collectionUnder(parent, collection);
  const listed = field(field(parent.body, "properties"), collection);
  return {
    set: set.name,
    origin: { kind: "exclusive", watch: idKey(path), parent: parent.id },
    path,
    type,
    apiVersion: isExtension ? undefined : parent.apiVersion,
    body: {},
    policy: effectivePolicy(set.policy, parent.policy, { complianceType: "mustnothave" }),
    ignore: [],
    sharedLists: [],
    inline: Array.isArray(listed) ? listed.flatMap((item) => textAt(item, "name")?.toLowerCase() ?? []) : undefined,
  };
}
