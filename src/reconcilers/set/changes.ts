/** Finds what a revision changes by comparing it with the one before, so that the other declarations need not be read. */
import { sameJson } from "../../base/json.ts";
import type { Digest } from "../../diff/model.ts";
import { idKey } from "../../spec/id.ts";
import type { ResourceSet } from "../../spec/model.ts";
import { isFromAdditions } from "../../state/additions.ts";
import { type Draft, isForbidden } from "../../state/declarations.ts";
import type { SetHead, SetRecord } from "../../state/documents.ts";
import { revisionKey, selectorRuleKey } from "../../state/keys.ts";
import type { State } from "../../state/state.ts";
import { unlessDamaged } from "../../store/errors.ts";
import type { Request } from "../reconciler.ts";
import { draftsFor } from "./plan.ts";
import { additionPartitionsOf, additionsBeneath, rowsAt } from "./rows.ts";
import { type SelectorRuleDraft, selectorRulesFor } from "./selector-rules.ts";
import { needsInventory, takesValues } from "./shortlist.ts";
import { summarize, templatesOf } from "./summary.ts";
import type { Revising, Work } from "./work.ts";

/** Beyond this many, listing the set's partitions takes fewer calls than reading each row. */
const MAX_ROWS = 100;

/** What a revision declares, as far as that needs no stored row. */
interface Drafted {
  named: Map<string, Draft>;
  rules: Map<string, SelectorRuleDraft>;
}

/**
 * The work on the rows that a revision changes, and on those in the record's shortlist. Undefined unless the other
 * declarations are known to be as the revision wants them, and the set's record can be computed without them.
 */
export async function workOnChanges(state: State, revising: Revising, request: Request): Promise<Work | undefined> {
  const { head, content, before } = revising;
  const { shortlist } = before;
  const earlier = await lastDeclared(state, revising, request);
  if (earlier === undefined || shortlist === undefined) return undefined;
  const digest = await state.digest();
  const is = draftRevision(head, content, digest);
  const was = earlier.content === content ? is : draftRevision(earlier.head, earlier.content, digest);

  // The matches of a rule that is gone, and the additions under a rule that has changed, must all be found and enqueued.
  const changedRules = differences(was.rules, is.rules).map((name) => is.rules.get(name));
  if (!changedRules.every((rule): rule is SelectorRuleDraft => rule !== undefined && !isFromAdditions(rule))) {
    return undefined;
  }
  const changed = differences(was.named, is.named);
  const drops = shortlist.dropped.length > 0 || changed.some((id) => !is.named.has(id));
  if (drops && (shortlist.changing === undefined || content.pools.length > 0)) return undefined;
  // Any new revision may unblock the delete of a `mustnothave`. A value taken from another resource may be a dropped id.
  const concerned = [...is.named].filter(([, draft]) => isForbidden(draft) || (drops && takesValues(draft)));
  const ids = new Set([
    ...changed,
    ...shortlist.dropped,
    ...(shortlist.changing ?? []),
    ...concerned.map(([id]) => id),
  ]);
  if (ids.size > MAX_ROWS) return undefined;

  const rows = await rowsAt(state, head.name, ids);
  const stored = rows.map(({ value }) => value);
  const unread = [...is.named].flatMap(([id, draft]) => (ids.has(id) ? [] : [draft]));
  const history = { lastDeclared: before.revision, skipped: [], keepsOthers: unread.length > 0 };
  const drafts = draftsFor(head, content, stored, digest, history, ({ id }) => ids.has(idKey(id)));
  const rules = [...is.rules.values()];
  const foundIn = await additionPartitionsOf(state, before);
  const after = summarize(head, content, {
    declared: [],
    unread: [...drafts, ...unread],
    templates: templatesOf(content),
    rules,
    records: new Map(),
    foundIn,
  });
  const mayDelete = content.pools.length > 0 || rules.some(isForbidden);
  if (needsInventory(drafts) || losesAnything(before, after, mayDelete)) return undefined;
  const additions = await additionsBeneath(state, head.name, changed, Object.keys(foundIn));
  return { rows: [...rows, ...additions], drafts, rules, foundIn, part: { unread, changedRules } };
}

/** The revision whose declarations are stored, if the reconcile may rely on their being complete. */
async function lastDeclared(
  state: State,
  { head, content, before }: Revising,
  { cause, unfinished }: Request,
): Promise<{ head: SetHead; content: ResourceSet } | undefined> {
  if (unfinished || before.shortlist === undefined || before.shortlist.edition !== head.edition) return undefined;
  if (before.refused !== undefined || head.deleted || (head.letGoRevision ?? -1) >= before.revision) return undefined;
  if (before.managementGroups || content.selectors.some(({ managementGroup }) => managementGroup)) return undefined;
  // An `accept` gives every declaration format 2 without a revision, so comparing revisions would not show that.
  if ((before.shortlist.format ?? 1) !== (head.format ?? 1)) return undefined;
  // A resource signals its set when a prune may have moved on. A `look` checks every row, and restores any that is lost.
  if (head.generation === before.generation) return cause === "look" ? undefined : { head, content };
  // A head in between may have been partly declared, or may have been written to wake resources, as `resume` does.
  if (head.generation !== before.generation + 1 || head.revision !== before.revision + 1) return undefined;
  // A head that replaces a lost one does not know what the lost one approved.
  if ((head.lineage?.since ?? 0) > before.revision) return undefined;
  const previous = await unlessDamaged(state.revisions.read(revisionKey(head.name, before.revision)));
  if (previous === undefined) return undefined;
  // Pool members and matches are not read, and these two decide whether they may be deleted.
  const termsOf = ({ pools, source }: ResourceSet): unknown => [pools, source?.gaps];
  if (!sameJson(termsOf(previous.content), termsOf(content))) return undefined;
  return { head: { ...head, revision: before.revision }, content: previous.content };
}

function draftRevision(head: SetHead, content: ResourceSet, digest: Digest): Drafted {
  const named = draftsFor(head, content, [], digest, { lastDeclared: head.revision, skipped: [] });
  const rules = selectorRulesFor(head, content, digest);
  return {
    named: new Map(named.map((draft) => [idKey(draft.id), draft])),
    rules: new Map(rules.map((rule) => [JSON.stringify(selectorRuleKey(rule)), rule])),
  };
}

/** The keys that were added, removed or changed. */
function differences<T>(was: ReadonlyMap<string, T>, is: ReadonlyMap<string, T>): string[] {
  return [...new Set([...is.keys(), ...was.keys()])].filter((key) => !sameJson(was.get(key), is.get(key)));
}

/**
 * A row that was not read may be all that keeps a partition, a type or a group in the record. If the set `mayDelete`
 * matches or pool members, one of those may be waiting for the set to stop relying on it.
 */
function losesAnything(before: SetRecord, after: SetRecord, mayDelete: boolean): boolean {
  const namesIn = ({ collections, types, groups, reliesOn }: SetRecord): string[] =>
    [...Object.keys(collections), ...types, ...groups, ...(mayDelete ? reliesOn : [])].map(idKey);
  const kept = new Set(namesIn(after));
  return namesIn(before).some((name) => !kept.has(name));
}
