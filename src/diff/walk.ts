/** Walks an observed body beside its declaration, and collects every difference. */
import { field, isObject, type Json, listOf } from "../base/json.ts";
import type { Path } from "../spec/path.ts";
import { isAt, isInTags, isWithin, keyAt } from "../spec/patterns.ts";
import { cannotShow } from "./absent.ts";
import { voidedAllowLists } from "./allow-lists.ts";
import {
  addedByAzure,
  childIdOf,
  type DiffScope,
  type FieldPair,
  fieldOf,
  type Items,
  isExempt,
  isManagedChild,
  isShared,
  itemsOf,
  keysOf,
  pairAt,
  schemaAt,
  undeclaredKeys,
} from "./field-pair.ts";
import { alternateKeysOf, isBookkeeping, isOrdered, isReadOnly } from "./fields.ts";
import { compareValue } from "./leaf.ts";
import type { Similarity } from "./pairing.ts";
import type { RawDifference } from "./report.ts";
import { isEmpty, rewrite } from "./rewrite.ts";
import { isSealed, sealedValuesIn, UNREAD_SECRET } from "./sealed.ts";
import { flaggedIn, standsForSensitive } from "./sensitive.ts";
import { isUserData } from "./values.ts";
import { baselineRule, isOutsideBaseline } from "./writable.ts";

export interface WalkResult {
  differences: RawDifference[];
  unchecked: FieldPair[];
  assumed: number;
  same: number;
}

export function inspect(scope: DiffScope, node: FieldPair): WalkResult {
  const found: WalkResult = { differences: [], unchecked: [], assumed: 0, same: 0 };
  visit(scope, node, found);
  return found;
}

export function similarityIn(scope: DiffScope): Similarity {
  return (wanted, observed, path) => {
    // Drop `ignore` for an item that is wholly ignored. Otherwise the item would match every candidate.
    const ignore = isExempt(scope, path) ? [] : scope.ignore;
    const { same, differences } = inspect({ ...scope, ignore, exact: undefined }, pairAt(path, wanted, observed));
    return { same, different: differences.length };
  };
}

function visit(scope: DiffScope, node: FieldPair, found: WalkResult): void {
  const { path, desired, observed } = node;
  if (desired === null || isBookkeeping(path) || isExempt(scope, path)) return;
  if (desired === undefined) return visitUndeclared(scope, node, found);
  if (typeof desired !== "object") {
    const comparison = compareValue(scope, path, desired, observed);
    if (comparison === "same" || comparison === "assumed") found[comparison] += 1;
    else if (comparison === "unchecked") found.unchecked.push(node);
    else addDifference(found, comparison, node);
  } else if (!isEmpty(observed) && (Array.isArray(desired) ? !Array.isArray(observed) : !isObject(observed))) {
    addDifference(found, "changed", node);
  } else if (Array.isArray(desired)) visitList(scope, node, found);
  else visitObject(scope, node, found);
}

function addDifference(
  found: WalkResult,
  kind: RawDifference["kind"],
  node: FieldPair,
  more: Partial<RawDifference> = {},
): void {
  const secret = node.previous.some(isSealed);
  found.differences.push({ kind, path: node.path, desired: node.desired, actual: node.observed, secret, ...more });
}

function visitObject(scope: DiffScope, node: FieldPair, found: WalkResult): void {
  const keys = keysOf(node.desired);
  if (keys.length === 0 && !isObject(node.observed)) {
    if (isMembership(node.path) && !cannotShow(scope, node.path, {})) addDifference(found, "missing", node);
    else if (scope.exact) found.assumed += 1;
  }
  for (const key of keys) visit(scope, withAlternate(node, fieldOf(node, key)), found);
  const opened = voidedAllowLists(scope, node);
  for (const action of opened) addDifference(found, "changed", action);
  if (scope.exact === undefined && !node.previous.some((sent) => hasKeysBeyond(sent, node.desired))) return;
  for (const key of undeclaredKeys(node)) {
    const isReported = opened.some(({ path }) => keyAt(path, -1) === key);
    if (!isReported && !isAlternateInUse(node, key)) visit(scope, fieldOf(node, key), found);
  }
}

/** Only a key that was sent and is no longer declared can be left over. Usually there is none, which saves a walk. */
function hasKeysBeyond(sent: Json, desired: Json | undefined): boolean {
  return keysOf(sent).some((key) => field(desired, key) === undefined);
}

/** Whether the path is an entry of a map keyed by id, such as `userAssignedIdentities`, where only the key matters. */
export function isMembership(path: Path): boolean {
  return /^\/?subscriptions\//i.test(keyAt(path, -1));
}

/** Falls back to the alternate key, because the portal rewrites `addressPrefix: x` as `addressPrefixes: [x]`. */
function withAlternate(parent: FieldPair, node: FieldPair): FieldPair {
  const key = keyAt(node.path, -1);
  if (!isEmpty(node.observed) || isEmpty(node.desired) || !/(prefix|range)(e?s)?$/i.test(key)) return node;
  const alternate = alternateKeysOf(key)
    .map((name) => (field(parent.desired, name) === undefined ? field(parent.observed, name) : undefined))
    .find((value) => !isEmpty(value));
  if (alternate === undefined) return node;
  if (Array.isArray(node.desired)) return Array.isArray(alternate) ? node : { ...node, observed: [alternate] };
  return Array.isArray(alternate) && alternate.length === 1 ? { ...node, observed: alternate[0] } : node;
}

/** Whether Azure returns `key` in place of its declared singular or plural form. */
export function isAlternateInUse({ path, desired, observed }: FieldPair, key: string): boolean {
  if (isUserData([...path, { key }])) return false;
  return alternateKeysOf(key).some((alternate) => {
    const wanted = field(desired, alternate);
    const otherForm = Array.isArray(wanted) !== Array.isArray(field(observed, key));
    return otherForm && !isEmpty(wanted) && isEmpty(field(observed, alternate));
  });
}

function visitList(scope: DiffScope, node: FieldPair, found: WalkResult): void {
  if (!Array.isArray(node.observed)) {
    if (cannotShow(scope, node.path, [])) {
      found.unchecked.push(node);
      return;
    }
    if (isEmpty(node.desired)) found.assumed += 1;
  }
  // Some providers show a list that they withhold as empty.
  if (isEmpty(node.observed) && !isEmpty(node.desired) && schemaAt(scope, node.path)?.writeOnly) {
    found.unchecked.push(node);
    return;
  }
  const items = itemsOf(scope, node, similarityIn(scope));
  for (const item of items.declared) {
    if (item.at !== undefined) visit(scope, item, found);
    else if (isSealed(item.desired) && isEmpty(node.observed)) found.unchecked.push(item);
    else if (item.desired === UNREAD_SECRET) found.unchecked.push(item);
    else if (item.desired === "" && isEmpty(node.observed) && !isOrdered(scope.facts, node.path)) found.assumed += 1;
    else if (!isExempt(scope, item.path)) addDifference(found, "missing", item);
  }
  const amongSecrets = listOf(node.desired).some(isSealed);
  for (const item of items.undeclared) {
    const itemClass = classifyItem(scope, node, item);
    if (itemClass === "extra" || itemClass === "leftover") {
      addDifference(found, itemClass, item, { childId: childIdOf(scope, item), ...(amongSecrets && { secret: true }) });
    }
  }
  if (isOrdered(scope.facts, node.path) && !isInOrder(items)) addDifference(found, "changed", node);
}

function isInOrder({ declared }: Items): boolean {
  const positions = declared.map(({ at }) => at).filter((at) => at !== undefined);
  return positions.every((at, index) => at > (positions[index - 1] ?? -1));
}

/** Classifies an undeclared list item: permitted there, added by Azure, sent earlier by Armature, or unwanted. */
export function classifyItem(
  scope: DiffScope,
  list: FieldPair,
  item: FieldPair,
): "allowed" | "implied" | "leftover" | "extra" {
  if (isExempt(scope, item.path) || isManagedChild(scope, item) || isAt(scope.openLists, list.path)) return "allowed";
  // Some providers write an empty list as `[""]`.
  if (item.observed === null || item.observed === "") return "implied";
  const similarity = similarityIn({ ...scope, ignore: [] });
  const isLike = (model: Json): boolean => similarity(model, item.observed ?? null, item.path).different === 0;
  if (addedByAzure(scope, list.path).some(isLike)) return "implied";
  if (list.desired !== undefined && !isShared(scope, list.path)) return "extra";
  return item.previous.length > 0 ? "leftover" : "allowed";
}

function visitUndeclared(scope: DiffScope, node: FieldPair, found: WalkResult): void {
  const { path, observed, previous } = node;
  if (previous.length === 0 && node.baseline === undefined && !(scope.exact && isInTags(path))) return;
  if (isReadOnly(scope.facts, path, observed ?? null)) return;
  if (isLeftover(scope, node)) return addDifference(found, "leftover", node);
  if (isForbiddenTag(scope, path)) return addDifference(found, "extra", node);
  if (Array.isArray(observed) && previous.length > 0) {
    const { undeclared } = itemsOf(scope, node, similarityIn(scope));
    const ours = undeclared.filter((item) => classifyItem(scope, node, item) === "leftover");
    for (const item of ours) addDifference(found, "leftover", item, { childId: childIdOf(scope, item) });
    if (ours.length > 0) return;
  }
  if (hasFields(node)) {
    for (const key of undeclaredKeys(node)) visit(scope, fieldOf(node, key), found);
  } else if (hasLeftBaseline(scope, node)) {
    addDifference(found, "extra", { ...node, desired: node.baseline?.value });
  }
}

/** Whether an undeclared value is compared field by field rather than as a whole. */
export function hasFields({ path, observed, baseline }: FieldPair): boolean {
  if (isMembership(path)) return false;
  return isObject(observed) || (isEmpty(observed) && isObject(baseline?.value));
}

/** Whether an undeclared value is still as Armature sent it. An immutable value cannot be removed, so is not. */
export function isLeftover(scope: DiffScope, { path, observed, previous }: FieldPair): boolean {
  if (previous.length === 0 || observed === undefined || isWithin(scope.facts.immutable, path)) return false;
  if (isMembership(path)) return true;
  if (observed === "" && !isInTags(path)) return false;
  return previous.some((sent) => typeof sent !== "object" && compareValue(scope, path, sent, observed) === "same");
}

/** Whether `mustonlyhave` forbids this undeclared tag. Azure's `hidden-` tags, which link resources, are allowed. */
export function isForbiddenTag(scope: DiffScope, path: Path): boolean {
  const isTag = isInTags(path) && path.length === 2;
  return scope.exact !== undefined && isTag && !/^hidden-(link|related)/i.test(keyAt(path, 1));
}

/** Azure gives a named list item an id, which a baseline leaves out. */
function isItemsOwnId(path: Path, value: Json | undefined): boolean {
  const item = path.at(-2);
  if (item === undefined || !("item" in item) || keyAt(path, -1).toLowerCase() !== "id") return false;
  return typeof value === "string" && value.toLowerCase().endsWith(`/${item.item.toLowerCase()}`);
}

export function hasLeftBaseline(scope: DiffScope, { path, observed, baseline, previous }: FieldPair): boolean {
  const { facts } = scope;
  if (baseline === undefined || isOutsideBaseline(facts, path) || isShared(scope, path)) return false;
  if (baseline.value === undefined && isItemsOwnId(path, observed)) return false;
  // The baseline may date from when this field was declared, and removing a field is meant to change its value.
  if (previous.length > 0 || facts.supplements.some(({ into }) => isWithin([into], path) && isEmpty(observed))) {
    return false;
  }
  // A stored baseline may hold masks that were not recognised when it was taken.
  const before = rewrite(facts, baseline.value ?? null, path, (value, at) =>
    standsForSensitive(at, value) ? undefined : value,
  );
  const isFlagged = flaggedIn(scope.type, [scope.observed, scope.exact?.baseline]);
  const asBaseline = (value: Json | undefined, sealsAll: boolean): Json | undefined =>
    rewrite(facts, value ?? null, path, baselineRule(facts, scope.digest, scope.sealed, isFlagged, sealsAll));
  // A baseline stored by 0.1.0 holds some secrets in clear. Sealing only the observed side would show drift.
  const isInClear = sealedValuesIn(asBaseline(before, true)).length > sealedValuesIn(asBaseline(before, false)).length;
  const after = asBaseline(observed, !isInClear);
  if (isMembership(path)) return (after === undefined) !== (baseline.value === undefined);
  // A value that is present but left out of baselines, such as a mask, has not been removed.
  if (after === undefined && !isEmpty(observed)) return false;
  if (isEmpty(after) || isEmpty(before)) return isEmpty(after) !== isEmpty(before);
  const similarity = similarityIn(scope);
  const [a, b] = [before ?? null, after ?? null];
  return similarity(a, b, path).different > 0 || (listOf(b).length > 0 && similarity(b, a, path).different > 0);
}
