/** Finds the ports and addresses that a range, a wildcard or a list covers without being equal to them. Pure. */
import { field, isObject, type Json, type JsonObject, listOf } from "../base/json.ts";
import type { Path } from "../spec/path.ts";
import { isInTags, isWithin } from "../spec/patterns.ts";

type Range = [from: number, to: number];
type Covers = (shown: string, wanted: string) => boolean;

const EVERY_ADDRESS = /^(\*|any|internet|0\.0\.0\.0\/0|::\/0)$/i;
const LAST_ADDRESS = 2 ** 32 - 1;

/** Each pattern captures a key's singular form, because Azure shows one value in that field and several in its plural. */
const KINDS: { key: RegExp; plural: string; covers: Covers }[] = [
  { key: /^((?:\w*PortRange)|(?:source|destination)?Port)s?$/i, plural: "s", covers: within(portRange) },
  { key: /^(\w*AddressPrefix|\w*Address|ipAddressOrRange|ipMask)(?:es)?$/i, plural: "es", covers: coversAddress },
  { key: /^(protocol)s?$/i, plural: "s", covers: (shown) => /^(\*|any)$/i.test(shown) },
];

/**
 * The observed body, with each value that covers a wanted one replaced by the wanted one. An exact comparison with the
 * result then says whether the resource allows at least what `wanted` describes.
 */
export function narrowedTo(wanted: JsonObject, observed: JsonObject, sharedLists: string[], at: Path = []): JsonObject {
  const narrowed = { ...observed };
  for (const [key, value] of Object.entries(wanted)) {
    const path = [...at, { key }];
    const shownKey = Object.keys(observed).find((it) => it.toLowerCase() === key.toLowerCase()) ?? key;
    const shown = field(observed, key);
    if (isInTags(path)) continue;
    if (isCovered(key, value, observed, at)) narrowed[shownKey] = value;
    else if (isObject(value) && isObject(shown)) narrowed[shownKey] = narrowedTo(value, shown, sharedLists, path);
    else if (Array.isArray(value) && Array.isArray(shown) && isWithin(sharedLists, path)) {
      const narrow = (item: Json, want: Json): Json =>
        isObject(item) && isObject(want) ? narrowedTo(want, item, sharedLists, [...path, { item: "" }]) : item;
      narrowed[shownKey] = shown.map((item) => value.reduce(narrow, item));
    }
  }
  return narrowed;
}

function isCovered(key: string, value: Json, holder: JsonObject, at: Path): boolean {
  const wanted = textsIn(value);
  if (wanted.length === 0) return false;
  // A database's firewall rule spreads one range over two fields.
  if (/^(start|end)Ip(Address)?$/i.test(key)) {
    const [from, to] = ["start", "end"].map((end) => field(holder, key.replace(/^(start|end)/i, end)));
    return (
      typeof from === "string" && typeof to === "string" && wanted.every((it) => coversAddress(`${from}-${to}`, it))
    );
  }
  // A storage account's or a vault's IP rule keeps its range under `value`.
  const name = key === "value" && at.some((it) => "key" in it && /^ipRules$/i.test(it.key)) ? "address" : key;
  return KINDS.some(({ key: pattern, plural, covers }) => {
    const singular = pattern.exec(name)?.[1];
    if (singular === undefined) return false;
    const shown = [key, singular, singular + plural].flatMap((it) => textsIn(field(holder, it)));
    return wanted.every((one) => shown.some((it) => it.toLowerCase() === one.toLowerCase() || covers(it, one)));
  });
}

function textsIn(value: Json | undefined): string[] {
  const items = Array.isArray(value) ? listOf(value) : [value];
  return items
    .flatMap((it) => (typeof it === "string" || typeof it === "number" ? String(it).split(",") : []))
    .map((text) => text.trim())
    .filter((text) => text !== "");
}

function within(rangeOf: (text: string) => Range | undefined): Covers {
  return (shown, wanted) => {
    const [outer, inner] = [rangeOf(shown), rangeOf(wanted)];
    return outer !== undefined && inner !== undefined && outer[0] <= inner[0] && inner[1] <= outer[1];
  };
}

/** Every address covers a service tag and an IPv6 address too, which have no range here. */
function coversAddress(shown: string, wanted: string): boolean {
  return EVERY_ADDRESS.test(shown) || within(addressRange)(shown, wanted);
}

function portRange(text: string): Range | undefined {
  const [, from, to = from] = /^(\d+)(?:\s*-\s*(\d+))?$/.exec(text === "*" ? "0-65535" : text) ?? [];
  return from === undefined ? undefined : [Number(from), Number(to)];
}

/** Reads an IPv4 address, a CIDR block, or two addresses joined by a hyphen. */
function addressRange(text: string): Range | undefined {
  if (EVERY_ADDRESS.test(text)) return [0, LAST_ADDRESS];
  const [, first, bits = "32", last] = /^(\d+(?:\.\d+){3})(?:\/(\d\d?)|-(\d+(?:\.\d+){3}))?$/.exec(text) ?? [];
  if (first === undefined || Number(bits) > 32) return undefined;
  const size = 2 ** (32 - Number(bits));
  const from = numberOf(first) - (numberOf(first) % size);
  return [from, last === undefined ? from + size - 1 : numberOf(last)];
}

/** `NaN`, which lies in no range, if a part is over 255. */
function numberOf(address: string): number {
  return address.split(".").reduce((sum, part) => (Number(part) > 255 ? Number.NaN : sum * 256 + Number(part)), 0);
}
