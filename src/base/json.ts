/** JSON types, and helpers to read and compare JSON values. */
export type Json = null | boolean | number | string | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns undefined for text that is not JSON. The parser's error is dropped, because it quotes the text. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

/** For input that recursive functions will walk, since `JSON.parse` accepts any depth. */
export function nestsDeeperThan(value: Json, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((inner) => nestsDeeperThan(inner, depth - 1));
}

/** The value if it is a list, or else an empty list. */
export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** Reads a key in any letter case, because Azure does not keep the case that it was sent. */
export function field(value: Json | undefined, key: string): Json | undefined {
  if (!isObject(value)) return undefined;
  if (Object.hasOwn(value, key)) return value[key];
  const wanted = key.toLowerCase();
  const found = Object.keys(value).find((candidate) => candidate.toLowerCase() === wanted);
  return found === undefined ? undefined : value[found];
}

/** The string at the end of a chain of keys, if there is one. */
export function textAt(value: Json | undefined, ...keys: string[]): string | undefined {
  const found = keys.reduce(field, value);
  return typeof found === "string" ? found : undefined;
}

/** A copy with each value replaced, or dropped if `replace` gives undefined. */
export function mapFields(object: JsonObject, replace: (value: Json, key: string) => Json | undefined): JsonObject {
  // A spread is many times quicker than `Object.fromEntries`, and it too makes `__proto__` an ordinary key.
  const copy = { ...object };
  for (const key of Object.keys(copy)) {
    const value = replace(copy[key] as Json, key);
    if (value === undefined) delete copy[key];
    else copy[key] = value;
  }
  return copy;
}

/** JSON with sorted keys and without `undefined`, so that equal values give equal text. */
export function canonical(value: unknown): string {
  // This is on every hot path, and `JSON.stringify` with a replacer is several times slower.
  if (Array.isArray(value)) return `[${value.map((item) => canonical(item ?? null)).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  let text = "";
  for (const key of Object.keys(value).sort()) {
    if (value[key] !== undefined) text += `,${JSON.stringify(key)}:${canonical(value[key])}`;
  }
  return `{${text.slice(1)}}`;
}

/** Whether the two have the same `canonical` text. It builds none, since a value may be a whole set. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, at) => sameJson(item ?? null, b[at] ?? null));
  }
  if (!isObject(a) || !isObject(b)) return canonical(a) === canonical(b);
  const keysOf = (value: JsonObject): string[] => Object.keys(value).filter((key) => value[key] !== undefined);
  const keys = keysOf(a);
  return keys.length === keysOf(b).length && keys.every((key) => Object.hasOwn(b, key) && sameJson(a[key], b[key]));
}
