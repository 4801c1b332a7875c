/** Validates what every resource body has in common: references, tags, and no unevaluated expressions. */
import { isObject, type Json, type JsonObject, mapFields } from "../base/json.ts";
import { holdsExpressions, looksUnevaluated, unevaluatedMessage } from "./expressions.ts";
import { parsePath } from "./path.ts";
import { undeclaredVariable } from "./placement.ts";
import type { ReportProblem, Trail } from "./problems.ts";
import { asReference, parseSecretUrl } from "./references.ts";
import { didYouMean, quote } from "./suggest.ts";
import { isUnknown } from "./unknown.ts";

/** Resolves a key or an id to a full id. Reports a problem and returns undefined when it cannot. */
export type Resolve = (target: string, trail: Trail) => string | undefined;

/** These types have a field called `tags` that holds keywords, and is not ARM's mapping of names to text. */
const TAGS_ARE_A_LIST = /^Microsoft\.(Insights\/components\/favorites|ApiManagement\/service\/properties)$/i;

/** The checked body, in which each `$resource` holds a full id. It is a copy if it has references. Trails start at the body. */
export function readBody(body: JsonObject, type: string, resolve: Resolve, report: ReportProblem): JsonObject {
  let hasReferences = false;
  const readValue = (value: Json, trail: Trail): Json => {
    if (looksUnevaluated(value) && !(holdsExpressions(type) && /^properties$/i.test(String(trail[0])))) {
      report(trail, unevaluatedMessage(value));
    }
    if (Array.isArray(value)) return value.map((item, index) => readValue(item, [...trail, index]));
    if (!isObject(value)) return value;
    if (Object.hasOwn(value, "$unknown")) {
      if (!isUnknown(value) || Object.keys(value).length > 1) {
        report(trail, "$unknown stands alone, with a reason as text");
      }
      return value;
    }
    if (!isMeantAsReference(value)) return readObject(value, trail);
    hasReferences = true;
    return readReference(value, trail, resolve, report);
  };
  const readObject = (object: JsonObject, trail: Trail): JsonObject =>
    mapFields(object, (value, key) => readValue(value, [...trail, key]));

  if (isMeantAsReference(body)) report([], "a reference can stand for a value in a body, not for the whole body");
  if (Object.hasOwn(body, "$unknown")) report([], "$unknown can stand for a value in a body, not for the whole body");
  for (const [key, value] of Object.entries(body)) {
    const isKeywords = Array.isArray(value) && TAGS_ARE_A_LIST.test(type);
    if (key.toLowerCase() === "tags" && !isKeywords) {
      checkTags(value, (trail, message) => report([key, ...trail], message));
    }
    const variable = key.toLowerCase() === "location" && typeof value === "string" && undeclaredVariable(value);
    if (variable) report([key], variable);
  }
  const resolved = readObject(body, []);
  return hasReferences ? resolved : body;
}

function isMeantAsReference(object: JsonObject): boolean {
  return Object.hasOwn(object, "$resource") || Object.hasOwn(object, "$secret");
}

function readReference(object: JsonObject, trail: Trail, resolve: Resolve, report: ReportProblem): Json {
  const allowed = Object.hasOwn(object, "$secret") ? ["$secret"] : ["$resource", "path"];
  for (const key of Object.keys(object).filter((key) => !allowed.includes(key))) {
    report([...trail, key], `unknown key ${quote(key)} in a reference${didYouMean(key, allowed)}`);
  }
  if (Object.hasOwn(object, "$secret")) {
    // The message does not quote the value, which may be the secret itself.
    if (typeof object.$secret !== "string" || parseSecretUrl(object.$secret) === undefined) {
      report([...trail, "$secret"], "$secret must be a URL such as https://VAULT.vault.azure.net/secrets/NAME");
    }
    return object;
  }
  const path = object.path ?? "id";
  if (typeof path !== "string" || !parsePath(path)?.every((segment) => !("any" in segment))) {
    report([...trail, "path"], `path must name one value, such as properties.principalId, not ${quote(path)}`);
  }
  const target = typeof object.$resource === "number" ? String(object.$resource) : object.$resource;
  if (typeof target === "string") return { $resource: resolve(target, [...trail, "$resource"]) ?? target, path };
  report([...trail, "$resource"], "$resource must be the key or the id of a resource");
  return null;
}

function checkTags(tags: Json, report: ReportProblem): void {
  if (tags === null || looksUnevaluated(tags) || isUnknown(tags) || asReference(tags) !== undefined) return;
  if (!isObject(tags)) return report([], "tags must be a mapping of names to text");
  const seen = new Set<string>();
  for (const [name, value] of Object.entries(tags)) {
    if (seen.has(name.toLowerCase())) report([name], `the tag ${quote(name)} is repeated: tag names ignore case`);
    seen.add(name.toLowerCase());
    const isText = value === null || typeof value === "string" || isUnknown(value) || asReference(value) !== undefined;
    if (!isText && !looksUnevaluated(value)) report([name], `the tag ${quote(name)} must be text; put it in quotes`);
  }
}
