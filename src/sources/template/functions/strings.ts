/** String functions. Those that also take arrays are in `collections.ts`. */
import type { Call, FunctionTable } from "../call.ts";
import { isInteger, Unknown, type Value } from "../values.ts";

/** A string, an integer or a boolean as .NET prints it. */
export function scalarText(call: Call, value: Value): string {
  const data = call.open(value);
  if (typeof data === "boolean") return data ? "True" : "False";
  return isInteger(data) ? String(data) : call.asText(data);
}

/** Compact JSON, with keys in the order in which they were made. */
export function jsonText(call: Call, value: Value): string {
  const data = call.open(value);
  call.counter.spend(1);
  if (Array.isArray(data)) return `[${data.map((item) => jsonText(call, item)).join()}]`;
  if (data instanceof Map) {
    return `{${[...data].map(([key, item]) => `${quote(call, key)}:${jsonText(call, item)}`).join()}}`;
  }
  return typeof data === "string" ? quote(call, data) : String(data);
}

/** .NET also escapes the three line breaks outside ASCII. */
function quote(call: Call, text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(call.asText(text)).replace(/[\u0085\u2028\u2029]/g, escape);
}

/** .NET changes case one character at a time, so `ß` stays as it is and the length never changes. */
export function upperCase(text: string): string {
  return text.replace(/[a-z]+|\P{ASCII}/gu, (part) => sameLength(part, part.toUpperCase()));
}

function lowerCase(text: string): string {
  return text.replace(/[A-Z]+|\P{ASCII}/gu, (part) => sameLength(part, part.toLowerCase()));
}

function sameLength(original: string, changed: string): string {
  return changed.length === original.length ? changed : original;
}

export function joinTexts(call: Call, parts: string[], separator = ""): string {
  call.counter.spendOnText(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return parts.join(separator);
}

function string(call: Call): string {
  const data = call.data(0);
  return Array.isArray(data) || data instanceof Map ? jsonText(call, data) : scalarText(call, data);
}

function padLeft(call: Call): string {
  const data = call.data(0);
  const [length, padding] = [call.integer(1), call.count > 2 ? call.text(2) : " "];
  if (length < 0 || padding.length !== 1) call.fail("expected a length of 0 or more, and one character to pad with");
  call.counter.spendOnText(length);
  return (isInteger(data) ? String(data) : call.text(0)).padStart(length, padding);
}

function replace(call: Call): string {
  if (call.text(1) === "") call.fail("the string to replace is empty");
  const parts = call.text(0).split(call.text(1));
  call.counter.spend(parts.length / 4);
  return joinTexts(call, parts, call.text(2));
}

/** JavaScript cannot compile a regular expression of a few times this length. */
const MAX_SEPARATORS_LENGTH = 10_000;

/** With no separators .NET splits at white space, and it ignores an empty separator. */
function split(call: Call): Value {
  const given = Array.isArray(call.data(1)) ? call.list(1).map((item) => call.asText(item)) : [call.text(1)];
  const patterns = given.filter(Boolean).map((separator) => separator.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const text = call.text(0);
  if (given.length > 0 && patterns.length === 0) return [text];
  const { length } = patterns.join("");
  if (length > MAX_SEPARATORS_LENGTH) throw new Unknown("split() with longer separators than Armature evaluates");
  call.counter.spend((text.length * length) / 256);
  const parts = text.split(given.length === 0 ? /\s/ : new RegExp(patterns.join("|")));
  call.counter.spend(parts.length / 4);
  return parts;
}

function join(call: Call): string {
  const parts = call.list(0).map((item) => scalarText(call, item));
  return joinTexts(call, parts, call.text(1));
}

function substring(call: Call): string {
  const [text, start] = [call.text(0), call.count > 1 ? call.integer(1) : 0];
  const end = call.count > 2 ? start + call.integer(2) : text.length;
  if (start < 0 || end < start || end > text.length) call.fail("the index and the length must lie within the string");
  return text.slice(start, end);
}

/** `*` stands for any run of characters. */
function like(call: Call): boolean {
  const text = upperCase(call.text(0));
  const [first = "", ...rest] = upperCase(call.text(1)).split("*");
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.startsWith(first) && text.slice(at).endsWith(last);
}

export const STRINGS: FunctionTable = {
  string: { arity: [1, 1], run: string },
  toLower: { arity: [1, 1], run: (call) => lowerCase(call.text(0)) },
  toUpper: { arity: [1, 1], run: (call) => upperCase(call.text(0)) },
  trim: { arity: [1, 1], run: (call) => call.text(0).trim() },
  startsWith: { arity: [2, 2], run: (call) => upperCase(call.text(0)).startsWith(upperCase(call.text(1))) },
  endsWith: { arity: [2, 2], run: (call) => upperCase(call.text(0)).endsWith(upperCase(call.text(1))) },
  like: { arity: [2, 2], run: like },
  padLeft: { arity: [2, 3], run: padLeft },
  replace: { arity: [3, 3], run: replace },
  split: { arity: [2, 2], run: split },
  join: { arity: [2, 2], run: join },
  substring: { arity: [1, 3], run: substring },
};
