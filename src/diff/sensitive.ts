/**
 * Recognises a secret by where it sits. Such a value is masked wherever it is shown, sealed in a baseline and left out
 * of an import. It is not sealed in a declaration: stored declarations hold it in clear, so sealing it would make them
 * look changed, and a changed declaration is written. New ways to recognise a secret belong here for that reason.
 */
import { field, isObject, type Json, textAt } from "../base/json.ts";
import { schemaOf, type TypeSchema } from "../catalog/schema.ts";
import type { Path } from "../spec/path.ts";
import { hasKey, isInTags, keyAt, nameOf } from "../spec/patterns.ts";
import { isHarmless, isMasked } from "./secrets.ts";

export function isSensitive(path: Path, text: string): boolean {
  if (text === "" || isInTags(path) || isHarmless(text)) return false;
  return isAmongSecrets(path) || (hasKeyName(path) && KEY_MATERIAL.test(text));
}

const SECRETS = /^(secrets|secretInfo|secureProperties|secretProperties)$/i;

/** The fields that name a secret or say where it is kept. */
const ABOUT_A_SECRET = /^(name|id|identity|version|type|secretType|certificateStore|keyVaultUrl|secretRef|path|mode)$/i;

function isAmongSecrets(path: Path): boolean {
  // A Key Vault access policy lists its rights under `permissions.secrets`.
  if (!hasKey(path, SECRETS) || hasKey(path, /^permissions$/i)) return false;
  const isEntryOfMap = /^secrets$/i.test(keyAt(path, -2));
  return isEntryOfMap || !ABOUT_A_SECRET.test(keyAt(path, -1));
}

/** A long run of hex or base64 that has digits, which a word or a name seldom is. */
const KEY_MATERIAL = /^(?=.*\d)[A-Za-z0-9+/_]{24,}={0,2}$/;

/** Keys that locate or label data, and the public halves of key pairs. */
const PLAIN_KEY = new RegExp(
  "(public|ssh|partition|row|sort|shard|range|hash|cache|routing|lookup|index|unique|foreign|cluster|group(ing)?" +
    "|tag|label|topology|header|query|item|object|property|attribute|metadata|config|setting|registry" +
    "|idempotency|correlation|dedup\\w*|managed|instrumentation)Key$",
  "i",
);

/** Whether the field is named like `bitLockerKey`. It is a secret if a GET withholds it, or if it looks like one. */
export function hasKeyName(path: Path): boolean {
  const name = keyAt(path, -1);
  return /[a-z0-9]Key(Code|Value|Data|Material|\d)?$/.test(name) && !PLAIN_KEY.test(name) && !/publicKey/i.test(name);
}

const SECRET_FLAGS = ["isSecret", "secret", "isSecure", "secure", "isSensitive", "sensitive", "isEncrypted"];

/** The `value` of an object such as `{ value, isSecret: true }`. */
export function flaggedValueOf(holder: Json | undefined): string | undefined {
  const value = textAt(holder, "value");
  return value &&
    SECRET_FLAGS.some((flag) => field(holder, flag) === true || textAt(holder, flag)?.toLowerCase() === "true")
    ? value
    : undefined;
}

function flaggedValuesIn(json: Json | undefined): string[] {
  if (typeof json !== "object" || json === null) return [];
  const own = isObject(json) ? flaggedValueOf(json) : undefined;
  return [...(own === undefined ? [] : [own]), ...Object.values(json).flatMap(flaggedValuesIn)];
}

export function isFlagged(path: Path, text: string, bodies: readonly (Json | undefined)[]): boolean {
  return nameOf(path).toLowerCase() === "value" && bodies.some((body) => flaggedValuesIn(body).includes(text));
}

/** Returns a test for the secrets that only the rest of their body, or the type's newest schema, gives away. */
export function flaggedIn(type: string, bodies: readonly (Json | undefined)[]): (path: Path, text: string) => boolean {
  let schema: TypeSchema | undefined;
  return (path, text) => {
    if (isFlagged(path, text, bodies)) return true;
    if (text === "" || isInTags(path) || isHarmless(text)) return false;
    schema ??= schemaOf(type);
    return schema?.at(path, bodies[0]).secret === true;
  };
}

/** Whether the text stands in for a secret. `Hidden` and `*` are ordinary values in a field that holds no secret. */
export function isMaskOfSecret(text: string): boolean {
  return isMasked(text) || /^(\*+|hidden|masked|x{5,})$/i.test(text);
}

/** Whether the value is a mask that only its place gives away, or a flagged object that holds one. */
export function standsForSensitive(path: Path, value: Json): boolean {
  if (typeof value === "string") return isMaskOfSecret(value) && isSensitive(path, value);
  return isObject(value) && isMaskOfSecret(flaggedValueOf(value) ?? "");
}
