/** What the property tests share. `FUZZ_SEED` chooses another seed, and `FUZZ_SCALE` multiplies the number of cases. */
import fc from "fast-check";
import { expect } from "vitest";
import { UserError } from "../../src/base/errors.ts";
import { isObject, type Json } from "../../src/base/json.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 2024);
const SCALE = Number(process.env.FUZZ_SCALE ?? 1);

export function seeded(runs = 200): { seed: number; numRuns: number; includeErrorInReport: true } {
  return { seed: SEED, numRuns: runs * SCALE, includeErrorInReport: true };
}

/** The result, or undefined if it was refused with a message for the user. Any other error fails the test. */
export async function unlessRefused<T>(work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return undefined;
  } finally {
    expect(Object.keys(Object.prototype)).toEqual([]);
  }
}

export function textOf(...units: string[]): fc.Arbitrary<string> {
  return fc.string({ unit: fc.constantFrom(...units), maxLength: 12 });
}

const DEEP = 20_000;
const INHERITED = ["__proto__", "constructor", "toString", "length", "hasOwnProperty"];

/** Any text, with control characters and halves of surrogate pairs. */
export const anyText = fc.oneof(
  fc.string({ unit: "binary" }),
  textOf("a", "0", " ", "\n", "\r", "\0", "\ud800", "\u202e", "é", "İ", ..."\"'`\\/#%~!$&<>[]{}(),.:;=@*-".split("")),
  fc.constantFrom(...INHERITED),
);

/** Text that a recursive reader cannot get to the bottom of. */
export const deepText = fc.constantFrom(
  "[".repeat(DEEP) + "]".repeat(DEEP),
  `${'{"a":'.repeat(DEEP)}1${"}".repeat(DEEP)}`,
  "[".repeat(DEEP),
  `/subscriptions/s/resourceGroups/g/providers/A.B/c/d${"/e/f".repeat(DEEP)}`,
);

const scalar = fc.oneof(
  anyText,
  fc.constantFrom(null, true, false, 0, -1, 1.5, 1e308, "", "1", "+275760-09-13T00:00:00Z", "-271821-04-20T00:00:00Z"),
);

/** A value of any shape. */
export const junk: fc.Arbitrary<Json> = fc.oneof(
  { weight: 4, arbitrary: scalar },
  { weight: 2, arbitrary: fc.array(scalar, { maxLength: 2 }) },
  { weight: 2, arbitrary: fc.tuple(anyText, scalar).map((entry) => Object.fromEntries([entry])) },
  { weight: 1, arbitrary: fc.constant('{"__proto__":{"polluted":true}}').map((text) => JSON.parse(text)) },
  { weight: 1, arbitrary: deepText },
);

function placesIn(value: Json): string[][] {
  const inner = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return [[], ...inner.flatMap(([key, it]) => placesIn(it).map((place) => [key, ...place]))];
}

type Damage = { value: Json } | { key: string } | "removed";

function withDamage(value: Json, [key, ...rest]: string[], damage: Damage): Json {
  if (key === undefined) return damage !== "removed" && "value" in damage ? damage.value : value;
  if (!isObject(value) && !Array.isArray(value)) return value;
  const entries = Object.entries(value).flatMap(([name, inner]): [string, Json][] => {
    if (name !== key) return [[name, inner]];
    if (rest.length === 0 && damage === "removed") return [];
    if (rest.length === 0 && damage !== "removed" && "key" in damage) return [[damage.key, inner]];
    return [[name, withDamage(inner, rest, damage)]];
  });
  return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries);
}

/** A good document in which up to three values are replaced, renamed or removed. Random JSON seldom gets past a reader's first check. */
export function damaged(good: Json): fc.Arbitrary<Json> {
  const damage = fc.oneof(
    { weight: 4, arbitrary: fc.record({ value: junk }) },
    fc.record({ key: fc.constantFrom(...INHERITED, "") }),
    fc.constant("removed" as const),
  );
  return fc
    .array(fc.tuple(fc.constantFrom(...placesIn(good)), damage), { minLength: 1, maxLength: 3 })
    .map((all) => all.reduce((value, [place, it]) => withDamage(value, place, it), good));
}

/** Good text in which a stretch is replaced. */
export function spliced(
  good: string,
  noise = fc.oneof({ weight: 9, arbitrary: anyText }, deepText),
): fc.Arbitrary<string> {
  const offsets = Array.from({ length: good.length + 1 }, (_, at) => at);
  return fc
    .tuple(fc.noBias(fc.constantFrom(...offsets)), fc.nat(4), noise)
    .map(([at, length, text]) => good.slice(0, at) + text + good.slice(at + length));
}

/** The file of a good document, damaged as JSON or as text. One of its values may be nested very deeply. */
export function damagedFile(good: Json): fc.Arbitrary<string> {
  const nested = fc
    .tuple(fc.constantFrom(...placesIn(good)), deepText)
    .map(([place, deep]) => JSON.stringify(withDamage(good, place, { value: "DEEP" })).replace('"DEEP"', deep));
  return fc.oneof(
    { weight: 6, arbitrary: damaged(good).map((value) => JSON.stringify(value)) },
    { weight: 3, arbitrary: spliced(JSON.stringify(good, undefined, 1)) },
    nested,
  );
}

/** A time as Azure may write it, and the instant that it means. One without an offset is in UTC. */
export const timestamp = fc
  .tuple(
    fc.integer({ min: Date.UTC(2001, 0), max: Date.UTC(2029, 0) }),
    fc.constantFrom<[string, number]>(["Z", 0], ["", 0], ["+00:00", 0], ["+05:30", 330], ["-08:00", -480]),
    fc.constantFrom("", "0000"),
  )
  .map(([at, [zone, minutes], digits]) => ({
    at,
    text: new Date(at + minutes * 60_000).toISOString().replace("Z", digits + zone),
  }));

/** Text that is no time, though `Date.parse` reads much of it as one. */
export const nonTime = fc.oneof(
  textOf("1", "2", "9", " ", "x", ",", "/").filter((text) => text !== ""),
  fc.constantFrom("2026-02-30T00:00:00Z", "2025-04-31T10:00:00Z", "-271821-04-20T00:00:00Z"),
);
