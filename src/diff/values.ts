/** Decides whether two scalars are spellings of the same value. Values that are only similar never match. */
import { canonical, type Json } from "../base/json.ts";
import type { TypeFacts } from "../catalog/curated/model.ts";
import type { Path } from "../spec/path.ts";
import { entryAt, hasKey, isInTags, keyAt, nameOf } from "../spec/patterns.ts";

export type JsonScalar = string | number | boolean;

/** Returns the canonical spelling of one kind of value, or undefined when the text is not of that kind. */
type Spelling = (text: string, path: Path) => string | undefined;

const SPELLINGS: Spelling[] = [
  armId,
  guid,
  flag,
  region,
  address,
  url,
  urlPath,
  instant,
  duration,
  timeZone,
  certificate,
  json,
  xml,
  version,
  words,
];

export function sameValue(facts: TypeFacts, path: Path, desired: JsonScalar, observed: JsonScalar): boolean {
  if (desired === observed) return true;
  const [a, b] = [String(desired), String(observed)];
  if (a === b) return true;
  if (isInTags(path)) return false;
  if (typeof desired === "number" || typeof observed === "number") return sameNumber(a, b);
  if (withPlainLines(a) === withPlainLines(b) || sameSpelling(path, a, b)) return true;
  return isNameOf(path, a, b) || areSynonyms(facts, path, a, b);
}

/** Some providers take a bare name or `/products/name` where an id belongs, look it up, and answer with the id. */
function isNameOf(path: Path, name: string, id: string): boolean {
  if (!/(id|^scope)$/i.test(nameOf(path)) || isUserData(path) || armId(name) !== undefined) return false;
  return armId(id)?.endsWith(`/${name.toLowerCase().replace(/^\//, "")}`) ?? false;
}

/** A hash key for searching lists: equal for values that are likely to be the same. */
export function looseKey(text: string): string {
  return armId(text) ?? address(text) ?? text.toLowerCase().replaceAll(" ", "");
}

function sameSpelling(path: Path, a: string, b: string): boolean {
  return SPELLINGS.some((spell) => {
    const spelt = spell(a, path);
    return spelt !== undefined && spelt === spell(b, path);
  });
}

function sameNumber(a: string, b: string): boolean {
  if (![a, b].every((text) => /^-?\d+(\.\d+)?$/.test(text))) return false;
  // Azure returns 0.1 as 0.10000000149011612 when it stores the number as a 32-bit float.
  return Number(a) === Number(b) || (!Number.isInteger(Number(a)) && Math.fround(Number(a)) === Number(b));
}

function areSynonyms(facts: TypeFacts, path: Path, a: string, b: string): boolean {
  const groups = entryAt(facts.synonyms, path) ?? [];
  return groups.some((group) => group.includes(a.toLowerCase()) && group.includes(b.toLowerCase()));
}

/** A YAML block ends in a line break that Azure often drops. */
function withPlainLines(text: string): string {
  // Without the lookbehind, a long run of line breaks would be searched again from each of them.
  return text.replaceAll("\r\n", "\n").replace(/(?<!\n)\n+$/, "");
}

function armId(text: string): string | undefined {
  if (!/^\/?(subscriptions|providers)\/./i.test(text)) return undefined;
  const id = `/${text.toLowerCase().split("/").filter(Boolean).join("/")}`;
  // A role definition has one GUID at every scope, and Azure returns the id under the scope of the request.
  const role = id.indexOf("/providers/microsoft.authorization/roledefinitions/");
  return role < 0 ? id : id.slice(role);
}

function guid(text: string): string | undefined {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text) ? text.toLowerCase() : undefined;
}

function flag(text: string): string | undefined {
  return /^(true|false|on|off)$/i.test(text) ? text.toLowerCase() : undefined;
}

function region(text: string, path: Path): string | undefined {
  const isRegion = /(location|region)(s|names?)?$/i.test(nameOf(path)) && /^[a-z0-9 ]+$/i.test(text);
  return isRegion ? text.toLowerCase().replaceAll(" ", "") : undefined;
}

/** Normalises an IP address or range. A single-address range equals the address, and `URL` shortens IPv6. */
function address(text: string): string | undefined {
  if (/^\d+(\.\d+){3}(\/\d+)?$/.test(text)) return text.replace(/\/32$/, "");
  const [, host, length = "128"] = /^([0-9a-f]*:[0-9a-f:]+)(?:\/(\d+))?$/i.exec(text) ?? [];
  const wrapped = `http://[${host}]`;
  return host !== undefined && URL.canParse(wrapped) ? `${new URL(wrapped).hostname}/${length}` : undefined;
}

/** Identity providers match these URLs exactly, so even a trailing slash matters. */
const EXACT_URL = /issuer|audience|redirect/i;

function url(text: string, path: Path): string | undefined {
  const isUrl = /^https?:\/\/\S+$/i.test(text) && !EXACT_URL.test(nameOf(path)) && URL.canParse(text);
  return isUrl ? new URL(text).href.replace(/^([^?#]*)\/$/, "$1") : undefined;
}

/** A path that is joined to a base URL means the same with and without its first slash. */
function urlPath(text: string, path: Path): string | undefined {
  return nameOf(path) === "path" && !isUserData(path) ? text.replace(/^\//, "") : undefined;
}

const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

export function isInstant(value: Json): boolean {
  return typeof value === "string" && value.length > 10 && INSTANT.test(value);
}

function instant(text: string): string | undefined {
  const [, date, time = "00:00", zone = "Z"] = INSTANT.exec(text) ?? [];
  const at = date === undefined ? Number.NaN : Date.parse(`${date}T${time}${zone}`);
  return Number.isNaN(at) ? undefined : String(at);
}

const ISO_DURATION = /^P(?=.)(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/;
const TIME_SPAN = /^()(?:(\d+)\.)?(\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?$/;
const SECONDS_IN = [604_800, 86_400, 3600, 60, 1];

/** `PT60M`, `PT1H` and .NET's `01:00:00`. Months and years have no fixed length, so they are left as written. */
function duration(text: string): string | undefined {
  const match = ISO_DURATION.exec(text) ?? TIME_SPAN.exec(text);
  if (match === null) return undefined;
  return String(SECONDS_IN.reduce((sum, seconds, at) => sum + seconds * Number(match[at + 1] ?? 0), 0));
}

function timeZone(text: string, path: Path): string | undefined {
  return /timeZone(Id)?$/i.test(nameOf(path)) && /^(Etc\/)?UTC$/i.test(text) ? "UTC" : undefined;
}

/** With or without the lines that PEM puts around it, and however it is wrapped. */
function certificate(text: string): string | undefined {
  if (!/^\s*(-----BEGIN CERTIFICATE-----|MII)/.test(text)) return undefined;
  return text.replace(/-----(BEGIN|END) CERTIFICATE-----|\s/g, "");
}

function json(text: string): string | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return canonical(JSON.parse(text));
  } catch {
    return undefined;
  }
}

const ENTITIES: Record<string, string> = { "&quot;": '"', "&apos;": "'", "&lt;": "<", "&gt;": ">", "&amp;": "&" };

/** Normalises only layout and escaping. API Management accepts unescaped expressions, and returns them escaped. */
function xml(text: string): string | undefined {
  const trimmed = withPlainLines(text).trim();
  if (!trimmed.startsWith("<") || !trimmed.endsWith(">")) return undefined;
  return trimmed
    .replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity)
    .replace(/>\s+</g, "><")
    .replace(/(?<=\S)\s+\/>/g, "/>")
    .replace(/<([\w:.-]+)((?:\s[^<>]*)?)><\/\1>/g, "<$1$2/>");
}

/** `6` is `6.0`, and `1.0Gi` is `1Gi`; `1.1` is not `1.10`. */
function version(text: string, path: Path): string | undefined {
  const fits = /version$|^(memory|cpu)$/i.test(nameOf(path)) && /^\d+(\.\d+)*([KMG]i)?$/.test(text);
  return fits ? text.replace(/(\.0)+(?=\D*$)/, "") : undefined;
}

/** Maps whose keys and values the user chooses, and which Azure stores unchanged. */
const USER_DATA =
  /^(tags|metadata|annotations|env|environmentVariables|parameters|variables|settings|appSettings|configurationSettings|definition|.*labels)$/i;

const FREE_TEXT =
  /(description|displayName|friendlyName|comment|notes?|message|text|title|subject|body|content|script|query|expression|condition|pattern|values?|paths?|command|args|data|key|password|secret|token|username|login|image|branch|prefix|prefixMatch|suffix|With|taints|blobName|fileName|filter|regex)$/i;

export function isUserData(path: Path): boolean {
  return hasKey(path.slice(0, -1), USER_DATA);
}

/** Enums, names and host names, alone or as a set such as `SystemAssigned, UserAssigned`. */
function words(text: string, path: Path): string | undefined {
  if (!/^[a-z0-9][\w.@|/-]*(, ?[a-z][\w.-]*)*$/i.test(text)) return undefined;
  const isParameterType = keyAt(path, -1) === "type" && keyAt(path, -3) === "parameters";
  if (FREE_TEXT.test(nameOf(path)) || (isUserData(path) && !isParameterType)) return undefined;
  // A host name may end in the dot of the DNS root.
  return text
    .toLowerCase()
    .replace(/(\.[a-z]+)\.$/, "$1")
    .split(/, ?/)
    .sort()
    .join();
}
