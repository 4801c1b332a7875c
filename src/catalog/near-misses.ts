/**
 * Finds names in a declaration that are probably misspelt. The schemas lag Azure, so an unknown name is reported only
 * if it is very close to a known one, and no version of the type has it.
 */
import { distance } from "fastest-levenshtein";
import { isObject, type Json, type JsonObject, textAt } from "../base/json.ts";
import { formatPath, type Path } from "../spec/path.ts";
import { factsOf, knownTypes } from "./facts.ts";
import { flattenedKeys } from "./flattened.ts";
import { providerNames, providerTypes } from "./providers.ts";
import { childTypesOf, type FieldSchema, schemaOf, versionsOf } from "./schema.ts";

/** In a shorter name, two edits often give another real word. */
const MIN_LENGTH_FOR_TWO_EDITS = 10;
const MIN_LENGTH = 4;

/** The known name that this one is probably a slip for. */
function nearMiss(written: string, names: string[]): string | undefined {
  const typed = written.toLowerCase();
  if (names.some((name) => name.toLowerCase() === typed)) return undefined;
  const edits = (name: string): number => distance(typed, name.toLowerCase());
  return names.filter((name) => isSlip(typed, name.toLowerCase())).sort((a, b) => edits(a) - edits(b))[0];
}

function isSlip(typed: string, name: string): boolean {
  if (name.length < MIN_LENGTH || Math.abs(typed.length - name.length) > 2) return false;
  // Azure names a new field after an old one: `ipv6Rules` beside `ipRules`, or `subnetId` beside `subnet`.
  const stem = (text: string): string => text.replace(/v?\d+|^(is|un)|(id|ip|[kmgt]b|ms)$/g, "");
  if (stem(typed) === stem(name) && /\d/.test(typed + name)) return false;
  const edits = distance(typed, name);
  if (edits !== 2) return edits === 1;
  const isSwap = typed.split("").sort().join("") === name.split("").sort().join("");
  return isSwap || (name.length >= MIN_LENGTH_FOR_TWO_EDITS && stem(typed) !== stem(name));
}

/** The ways in which Azure names a new field after an old one: a plural, another prefix, or another unit. */
function mayBeNewer(written: string, known: string): boolean {
  const [typed, name] = [written.toLowerCase(), known.toLowerCase()];
  const withoutUnit = (text: string): string => text.replace(/[kmgt]b$/, "");
  const hasOtherPrefix = typed.length >= name.length && typed[0] !== name[0] && typed.endsWith(name.slice(1));
  return typed === `${name}s` || hasOtherPrefix || withoutUnit(typed) === withoutUnit(name);
}

function suggestion(what: string, name: string): string {
  return `${what} is not known; did you mean ${JSON.stringify(name)}?`;
}

export function misspeltType(type: string): string[] {
  if (schemaOf(type) !== undefined || knownTypes().includes(type.toLowerCase())) return [];
  const [namespace = "", ...levels] = type.split("/");
  const isKnown = providerNames().includes(namespace.toLowerCase());
  // Namespaces are short and alike, so one is corrected only if it then has exactly this type.
  const provider = isKnown ? undefined : nearMiss(namespace, providerNames());
  const meant = isKnown ? correctedType(namespace, levels) : provider && [provider, ...levels].join("/");
  const name = meant ? schemaOf(meant)?.type : undefined;
  return name === undefined ? [] : [suggestion(`the type ${type}`, name)];
}

function correctedType(namespace: string, levels: string[]): string {
  const types = Array.from(providerTypes(namespace).keys());
  return levels.reduce((parent, level) => {
    const prefix = `${parent.toLowerCase()}/`;
    const names = types.filter((it) => it.startsWith(prefix)).map((it) => it.slice(prefix.length).replace(/\/.*/, ""));
    return `${parent}/${nearMiss(level, names) ?? level}`;
  }, namespace);
}

/** A collection is a child's, such as `firewallRules`, or an extension type, which starts with its namespace. */
export function misspeltCollections(type: string, exclusive: string[]): string[] {
  return exclusive.flatMap((collection) => {
    if (/^[^/]+\.[^/]+\//.test(collection)) return misspeltType(collection).map((it) => `in exclusive, ${it}`);
    const { children, embedded } = factsOf(type);
    const names = [...children, ...Object.values(embedded), ...childTypesOf(type).map((it) => it.collection)];
    const name = nearMiss(collection, names);
    return name === undefined ? [] : suggestion(`in exclusive, the collection ${collection}`, name);
  });
}

export function misspeltFields(type: string, apiVersion: string, body: JsonObject): string[] {
  const schema = schemaOf(type, apiVersion);
  if (schema === undefined) return [];
  const flattened = flattenedKeys(type, apiVersion, body);
  const isInAnyVersion = (path: Path): boolean => versionsOf(type).some((it) => schemaOf(type, it)?.at(path).known);

  const check = (place: FieldSchema, value: Json, path: Path): string[] => {
    if (place.readOnly || place.kind === "document") return [];
    if (Array.isArray(value)) {
      return value.flatMap((it, at) => check(place.item(), it, [...path, { item: textAt(it, "name") ?? `${at}` }]));
    }
    if (!isObject(value)) return [];
    return Object.entries(value).flatMap(([key, inner]) => {
      const [next, here] = [place.field(key, value), [...path, { key }]];
      if (next.known) return check(next, inner, here);
      if (key.startsWith("$") || (path.length === 0 && flattened.includes(key))) return [];
      const name = nearMiss(key, next.siblings);
      if (name === undefined || (!schema.exact && mayBeNewer(key, name))) return [];
      return isInAnyVersion(here) ? [] : suggestion(`the field ${formatPath(here)}`, name);
    });
  };
  return check(schema.root, body, []);
}
