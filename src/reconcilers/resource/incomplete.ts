/** When a declaration that holds unknown values may not be written. Pure. */

import { field, isObject, type Json, listOf } from "../../base/json.ts";
import type { TypeFacts } from "../../catalog/curated/model.ts";
import { factsOf } from "../../catalog/facts.ts";
import { labelsOf } from "../../catalog/identity.ts";
import { scopeOf } from "../../diff/field-pair.ts";
import { isWriteOnly } from "../../diff/fields.ts";
import { overlaps } from "../../diff/places.ts";
import { shownPath } from "../../diff/report.ts";
import { rewrite } from "../../diff/rewrite.ts";
import { hasSecretName } from "../../diff/secrets.ts";
import { knownPart, type UnknownValue } from "../../diff/unknowns.ts";
import { isSecretPlaceholder } from "../../diff/writable.ts";
import { formatPath, type Path, parsePath } from "../../spec/path.ts";
import { isInTags, isWithin } from "../../spec/patterns.ts";
import type { Purpose, WriteKind } from "../../state/resource-record.ts";
import { type PlannedCall, planCall } from "./calls.ts";
import type { Facts } from "./model.ts";

/** Why the write must not be made, or undefined if the unknowns are no obstacle. A replacement counts as a create. */
export function whyIncomplete(facts: Facts, write: WriteKind, purpose: Purpose): string | undefined {
  const { task, finding } = facts;
  const { unknowns } = knownPart(task.declaration.type, task.declaration.body);
  const [first] = unknowns;
  if (first === undefined || (write !== "create" && write !== "update")) return undefined;
  if (write === "create" || finding.kind !== "present") {
    const verb = finding.kind === "present" ? "replaced" : write === "create" ? "created" : "written";
    return `it is not ${verb}, because ${formatPath(first.path)} is unknown (${first.why}); deploy it from its source`;
  }

  const call = planCall(facts, { write, purpose });
  const typeFacts = factsOf(task.declaration.type);
  const wouldBeLost = (unknown: UnknownValue): boolean =>
    call.method === "none"
      ? call.withheld.some((path) => overlaps(parsePath(path) ?? [], unknown.path))
      : "body" in call && isOverwritten(typeFacts, call, unknown);
  const lost = unknowns.find((it) => isWithheld(typeFacts, finding.subject.observed, it) && wouldBeLost(it));
  if (lost === undefined) return undefined;
  const path = shownPath(scopeOf(finding.subject), lost.path);
  return `a write would lose ${path}, which is unknown (${lost.why}) and which Azure does not show; deploy it from its source`;
}

/** A value that is absent may be unset or withheld, and only for a tag is it certain which. */
function isWithheld(facts: TypeFacts, observed: Json, { path, list }: UnknownValue): boolean {
  if (isInTags(path)) return false;
  if (list === undefined) return !isShown(facts, at(facts, observed, path), path);
  // Any live item may be the unknown one, so all of them are sent back, and all must be whole.
  const items = at(facts, observed, list);
  if (!Array.isArray(items) || !isShown(facts, items, list)) return true;
  const inner = path.slice(list.length + 1);
  if (items.length === 0) return isWriteOnly(facts, path);
  const lacking = items.filter((item) => (at(facts, item, inner) ?? null) === null);
  const valueOf: Path = [...path, { key: "value" }];
  const mayHoldSecrets = inner.length === 0 && (hasSecretName(valueOf) || isWriteOnly(facts, valueOf));
  return (
    lacking.length === items.length ||
    (lacking.length > 0 && hasSecretName(path)) ||
    (mayHoldSecrets && items.some((item) => isObject(item) && (field(item, "value") ?? null) === null))
  );
}

/** Whether the value is there, with no mask or blank standing for a secret anywhere in it. */
function isShown(facts: TypeFacts, value: Json | undefined, path: Path): boolean {
  if (value === undefined || value === null) return false;
  // An object that is unknown as a whole may have had write-only fields, which leave no trace in a GET.
  const prefix = `${formatPath(path).toLowerCase()}.`;
  let isWhole =
    !isObject(value) || ![...facts.writeOnly, ...facts.secret].some((it) => it.toLowerCase().startsWith(prefix));
  rewrite(facts, value, path, (inner, innerPath) => {
    if (isSecretPlaceholder(facts, innerPath, inner) || (inner === null && hasSecretName(innerPath))) isWhole = false;
    return inner;
  });
  return isWhole;
}

/** A call that keeps what it omits still replaces each list that it sends. */
function isOverwritten(facts: TypeFacts, call: PlannedCall & { body: Json }, { path }: UnknownValue): boolean {
  if (call.replaces) return call.replaces.some((written) => overlaps(written, path));
  if (call.method === "PUT" && !facts.keepsOmitted && !isWithin(facts.notResent, path)) return true;
  const firstItem = path.findIndex((segment) => "item" in segment);
  return at(facts, call.body, firstItem < 0 ? path : path.slice(0, firstItem)) !== undefined;
}

/** The value at a path whose list items are named by their identities. */
function at(facts: TypeFacts, root: Json, path: Path): Json | undefined {
  return path.reduce<Json | undefined>((value, segment, depth) => {
    if (!("item" in segment)) return "key" in segment ? field(value, segment.key) : undefined;
    const labels = labelsOf(facts, path.slice(0, depth), listOf(value));
    return listOf(value)[labels.findIndex((label) => label.toLowerCase() === segment.item.toLowerCase())];
  }, root);
}
