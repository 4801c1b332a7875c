/** What one reconcile of a set has to store, and how that is found by reading all of the set's rows. */
import type { Context } from "../../observe/context.ts";
import type { ResourceSet } from "../../spec/model.ts";
import type { Draft } from "../../state/declarations.ts";
import type { Declaration, GroupMembers, SetHead, SetRecord } from "../../state/documents.ts";
import type { Stored } from "../../state/table.ts";
import { readManagementGroups } from "./management-groups.ts";
import { draftsFor } from "./plan.ts";
import { additionPartitionsOf, rowsOf } from "./rows.ts";
import { type SelectorRuleDraft, selectorRulesFor } from "./selector-rules.ts";
import { skippedRevisions } from "./skipped-revisions.ts";

export interface Revising {
  head: SetHead;
  content: ResourceSet;
  before: SetRecord;
}

export interface Work {
  /** The stored declarations that were read. */
  rows: Stored<Declaration>[];
  /** What those, and any new ones, should be. */
  drafts: Draft[];
  /** All of the set's selector rules. */
  rules: SelectorRuleDraft[];
  /** The partitions in which the set has ever had an addition, each with its `resync`. */
  foundIn: SetRecord["collections"];
  managementGroups?: GroupMembers[];
  /** Present if only part of the set was read: the named resources that were not, and the rules to store. */
  part?: { unread: Draft[]; changedRules: SelectorRuleDraft[] };
}

export async function workOnWholeSet(context: Context, { head, content, before }: Revising): Promise<Work> {
  const { state } = context;
  const digest = await state.digest();
  const foundIn = await additionPartitionsOf(state, before);
  const rows = await rowsOf(state.declarations, { ...before, collections: { ...foundIn, ...before.collections } });
  const skipped = rows.length > 0 ? await skippedRevisions(state, head, before.revision) : [];
  const stored = rows.map(({ value }) => value);
  const drafts = draftsFor(head, content, stored, digest, { lastDeclared: before.revision, skipped });
  const managementGroups = await readManagementGroups(context, head, content, before);
  return { rows, drafts, rules: selectorRulesFor(head, content, digest, managementGroups), foundIn, managementGroups };
}
