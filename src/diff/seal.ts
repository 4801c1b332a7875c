/** Seals and unseals the secrets in a body, and detects a changed declaration that a GET cannot confirm. */
import { isObject, type Json, type JsonObject, sameJson } from "../base/json.ts";
import { factsOf } from "../catalog/facts.ts";
import { formatPath, type Path } from "../spec/path.ts";
import { holdsJsonSecret } from "./embedded-secrets.ts";
import { rootOf, scopeOf } from "./field-pair.ts";
import type { Digest, Subject } from "./model.ts";
import { shownPath } from "./report.ts";
import { rewriteFields } from "./rewrite.ts";
import { isSealed, MASK, sealedValuesIn, sealValue, UNREAD_SECRET } from "./sealed.ts";
import { isCalledSecure, isSecret } from "./secrets.ts";
import { flaggedIn, isFlagged, isSensitive } from "./sensitive.ts";
import { inspect } from "./walk.ts";

/** Seals every literal secret. References are left as they are, and a body without secrets is not copied. */
export function seal(type: string, body: JsonObject, digest: Digest): JsonObject {
  let hasSecrets = false;
  const sealed = replaceSecrets(type, body, (text) => {
    hasSecrets = true;
    return sealValue(text, digest);
  });
  return hasSecrets ? sealed : body;
}

/** The values that `seal` would seal, plus the secrets that it leaves in clear. */
export function secretsIn(type: string, body: JsonObject): { path: string; value: string }[] {
  const found: { path: string; value: string }[] = [];
  const isFlaggedSecret = flaggedIn(type, [body]);
  replaceSecrets(
    type,
    body,
    (value, path) => {
      const shown = path.map((segment) => ("item" in segment && segment.item === value ? { item: MASK } : segment));
      found.push({ path: formatPath(shown), value });
      return value;
    },
    (path, text) => isUnsealedSecret(body, path, text) || isFlaggedSecret(path, text),
  );
  return found;
}

/** Whether the text at this path of the body is a secret of a kind that is masked but not sealed. */
export function isUnsealedSecret(body: JsonObject, path: Path, text: string): boolean {
  return holdsJsonSecret(path, text) || isSensitive(path, text) || isFlagged(path, text, [body]);
}

function replaceSecrets(
  type: string,
  body: JsonObject,
  replace: (text: string, path: Path) => string,
  alsoSecret?: (path: Path, text: string) => boolean,
): JsonObject {
  const facts = factsOf(type);
  return rewriteFields(facts, body, [], (value, path) => {
    if (isReference(value)) return structuredClone(value);
    if (typeof value !== "string" || value === "" || isSealed(value)) return value;
    const secret = isSecret(facts, path, value) || isCalledSecure(body, path) || alsoSecret?.(path, value);
    return secret ? replace(value, path) : value;
  });
}

function isReference(value: Json): boolean {
  return isObject(value) && ("$secret" in value || "$resource" in value || "$unknown" in value);
}

/** Restores the sealed secrets. Returns undefined if any is unknown, because a partial body must never be sent. */
export function unseal(body: JsonObject, open: (sealed: string) => string | undefined): JsonObject | undefined {
  let complete = true;
  const opened = rewriteFields(factsOf(""), body, [], (value) => {
    if (typeof value !== "string" || !isSealed(value)) return value;
    const text = open(value);
    complete &&= text !== undefined;
    return text;
  });
  return complete ? opened : undefined;
}

/** The unchecked paths whose declared value is not the one last applied, such as a new password. */
export function changedUnchecked(subject: Subject, applied: JsonObject): string[] {
  const sent = uncheckedValues({ ...subject, desired: applied });
  return uncheckedValues(subject)
    .filter(({ value }) => !sealedValuesIn(value).includes(UNREAD_SECRET))
    .filter(({ path, value }) => !sent.some((old) => old.key === path.toLowerCase() && sameJson(old.value, value)))
    .map(({ path }) => path);
}

function uncheckedValues(subject: Subject): { path: string; key: string; value: Json | undefined }[] {
  const scope = scopeOf(subject);
  return inspect(scope, rootOf(subject)).unchecked.map((node) => {
    const path = shownPath(scope, node.path);
    return { path, key: path.toLowerCase(), value: node.desired };
  });
}
