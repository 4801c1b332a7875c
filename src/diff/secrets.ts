/** Recognises a secret by its name or format, and recognises the masks that Azure returns in place of secrets. */
import { type Json, type JsonObject, textAt } from "../base/json.ts";
import type { TypeFacts } from "../catalog/curated/model.ts";
import { type Path, valueAt } from "../spec/path.ts";
import { hasKey, isInTags, isWithin, keyAt, nameOf } from "../spec/patterns.ts";

/** Only the end of a name counts: `secretName` and `passwordPolicy` are about a secret, and hold none. */
const SECRET_NAME = new RegExp(
  "(password|passwd|pwd|passphrase|secret|token|connectionstring|securevalue|secretvalue|customdata|sasur[il]|pfx(blob)?" +
    "|passcode|base64value|kubeconfig" +
    "|(access|account|primary|secondary|shared|api|app|private|secret|master|admin|auth|authorization|license" +
    "|subscription|storage|client|sas|workspace|signing|function|host|server" +
    "|accesspolicy|principal|registration|activation|security|product|connection)key)(base64|\\d)?$",
  "i",
);

/** A setting such as `STRIPE_KEY`. The separator is required, since ARM names like `partitionKey` are not secrets. */
const SECRET_SETTING = /(?<!public|partition|row|sort|cache)[_:.-](key|pass|sas)$/i;

const SECRET_HOLDER = /protected(settings|parameters)$|^secure(parameters|settings)$/i;

const CREDENTIAL_INSIDE = [
  /(^|[;,])\s*(accountkey|sharedaccesskey|sharedaccesssignature|accesskey|password|pwd|secret)\s*=\s*[^;\s]/i,
  /(^|[?&])(sig|code)=[^&\s]{8}/i,
  /^[a-z][a-z0-9+]*:\/\/[^\s/:@]*:[^\s/@]+@/i,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----/,
];

/** Values that are not secret even under a secret's name: a switch, an ARM id or a Key Vault reference. */
const HARMLESS =
  /^(true|false|enabled|disabled|none)$|^\/subscriptions\/|^@Microsoft\.KeyVault\(|^https:\/\/[^/]+\.vault\.[^/]+\/(secrets|keys)\/[^?]+$/i;

export function isHarmless(text: string): boolean {
  return HARMLESS.test(text);
}

/** Whether the value is sealed in a declaration. Stored declarations depend on the answer: see `sensitive.ts`. */
export function isSecret(facts: TypeFacts, path: Path, text: string): boolean {
  if (text === "" || isInTags(path)) return false;
  if (isWithin(facts.secret, path) || isInSecretHolder(path)) return true;
  if (HARMLESS.test(text)) return false;
  return hasSecretName(path) || holdsCredential(text);
}

/** Whether this is `{ type: SecureString, value }`, the form of a secret in Data Factory, Synapse and Logic Apps. */
export function isMarkedSecure(holder: Json | undefined): boolean {
  return /^secure(string|object)$/i.test(textAt(holder, "type") ?? "");
}

/** Whether the body marks this value as secure, in a sibling `type` or in a workflow's parameter definition. */
export function isCalledSecure(body: JsonObject, path: Path): boolean {
  return path.some((_segment, at) => {
    if (keyAt(path, at) !== "value") return false;
    const holder = path.slice(0, at);
    const definition = [...holder.slice(0, 1), { key: "definition" }, ...holder.slice(1)];
    return isMarkedSecure(valueAt(body, holder)) || isMarkedSecure(valueAt(body, definition));
  });
}

export function holdsCredential(text: string): boolean {
  return CREDENTIAL_INSIDE.some((pattern) => pattern.test(text));
}

const CREDENTIAL = [
  /(?:accountkey|accesskey|sharedaccesssignature|password|pwd|secret)\s*=\s*(?:"([^"]+)|'([^']+)|([^;]+))/gi,
  /(?:^|[?&])(?:sig|code)=([^&\s]{8,})/gi,
  /^[a-z][a-z0-9+]*:\/\/[^\s/:@]*:([^\s/@]+)@/gi,
];

export function credentialsIn(text: string): string[] {
  return CREDENTIAL.flatMap((pattern) => Array.from(text.matchAll(pattern), (match) => match.slice(1).join("")));
}

export function isInSecretHolder(path: Path): boolean {
  return hasKey(path, SECRET_HOLDER);
}

export function hasSecretName(path: Path): boolean {
  const name = nameOf(path);
  if (name.toLowerCase() !== "value") return isSecretName(name);
  // In `appSettings[DB_PASSWORD].value` and `secrets[db].value`, the item or the list has the secret's name.
  const holder = path.at(-2);
  if (holder === undefined || !("item" in holder)) return isSecretName(keyAt(path, -2));
  return isSecretName(holder.item) || /(secrets|passwords|connectionstrings)$/i.test(keyAt(path, -3));
}

/** A cache, because the same few names are asked about for every resource. */
const secretNames = new Map<string, boolean>();
const MAX_CACHED_NAMES = 1000;

function isSecretName(name: string): boolean {
  const known = secretNames.get(name);
  if (known !== undefined) return known;
  if (secretNames.size >= MAX_CACHED_NAMES) secretNames.clear();
  const answer = SECRET_NAME.test(name.replace(/[^a-z0-9]/gi, "")) || SECRET_SETTING.test(name);
  secretNames.set(name, answer);
  return answer;
}

/** A mask has at least three stars, because one or two are a wildcard. */
const MASKED_PART = /\*{3,}|•{3,}|<(?:\w+ )?(?:redacted|hidden|masked)>|\[(?:\w+ )?(?:redacted|hidden|masked)\]/i;
const WHOLE_MASK = /^(#{4,}|redacted|sanitized)$/i;

/** Whether Azure has masked all or part of this text. Stars in multi-line text are a script's banner, not a mask. */
export function isMasked(text: string): boolean {
  if (WHOLE_MASK.test(text)) return true;
  if (!MASKED_PART.test(text) || text.includes("\n")) return false;
  return !text.replace(MASKED_PART, "").includes(" ") || holdsCredential(text);
}

export function fitsMask(text: string, masked: string): boolean {
  if (WHOLE_MASK.test(masked)) return true;
  const parts = masked.split(MASKED_PART);
  const agrees = text.startsWith(parts[0] ?? "") && text.endsWith(parts.at(-1) ?? "");
  return agrees && parts.every((part) => text.includes(part));
}
