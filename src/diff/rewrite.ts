/** Copies a JSON value while a rule replaces or drops its parts. */
import { isObject, type Json, type JsonObject, mapFields } from "../base/json.ts";
import type { TypeFacts } from "../catalog/curated/model.ts";
import { labelsOf } from "../catalog/identity.ts";
import type { Path } from "../spec/path.ts";

/** Returns the same value to descend into it, another value to replace it, or undefined to drop it. */
export type RewriteRule = (value: Json, path: Path) => Json | undefined;

/** A copy of a value that sits at `path`, with the rule applied from the outside in. */
export function rewrite(facts: TypeFacts, value: Json, path: Path, rule: RewriteRule): Json | undefined {
  const result = rule(value, path);
  if (result !== value) return result;
  if (isObject(value)) return rewriteFields(facts, value, path, rule);
  if (!Array.isArray(value)) return value;
  const labels = labelsOf(facts, path, value);
  return value
    .map((item, at) => rewrite(facts, item, [...path, { item: labels[at] ?? "" }], rule))
    .filter((item) => item !== undefined);
}

export function rewriteFields(facts: TypeFacts, object: JsonObject, path: Path, rule: RewriteRule): JsonObject {
  return mapFields(object, (value, key) => rewrite(facts, value, [...path, { key }], rule));
}

export function objectOf(entries: [string, Json | undefined][]): JsonObject {
  return Object.fromEntries(entries.filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

/** Whether the value is absent, null or empty. Azure treats these alike. */
export function isEmpty(value: Json | undefined): boolean {
  if (value === undefined || value === null || value === "") return true;
  return typeof value === "object" && Object.keys(value).length === 0;
}
