/** Writes YAML. The failsafe schema keeps `0204` or `1.10` as typed, and leaves this file to decide on quotes. */
import { Document, isSeq, type Node, Pair, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { isObject, type Json, type JsonObject } from "../base/json.ts";

export const AS_TEXT = { schema: "failsafe" } as const;
export const LAYOUT = { lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: true } as const;

/** Text that some YAML parser would read as a number, date, boolean, null or merge. IP addresses and GUIDs are exempt. */
const NOT_TEXT = /^(true|false|null|yes|no|on|off|y|n|~|=|<<|)$|^[-+.\d]/i;
const ADDRESS_OR_GUID = /^(\d+(\.\d+){3}(\/\d+)?|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$/i;

/** Text that needs double quotes: invisible characters need escapes, and editors trim white space in block scalars. */
const NEEDS_ESCAPES = /(?!\n)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]|^\s|[^\S\n]$|\s\n/u;

export function nodeOf(value: Json): Node {
  if (Array.isArray(value)) return Object.assign(new YAMLSeq(), { items: value.map(nodeOf) });
  if (isObject(value)) {
    const items = Object.entries(value).map(([key, inner]) => new Pair(nodeOf(key), nodeOf(inner)));
    return Object.assign(new YAMLMap(), { items });
  }
  const node = new Scalar(String(value));
  if (typeof value === "string" && needsQuotes(value)) node.type = Scalar.QUOTE_DOUBLE;
  return node;
}

function needsQuotes(text: string): boolean {
  return NEEDS_ESCAPES.test(text) || (NOT_TEXT.test(text) && !ADDRESS_OR_GUID.test(text));
}

export function yamlOf(set: JsonObject): string {
  const document = new Document(undefined, AS_TEXT);
  document.contents = nodeOf(set);
  const resources = document.get("resources");
  for (const entry of isSeq<Node>(resources) ? resources.items.slice(1) : []) entry.spaceBefore = true;
  return document.toString(LAYOUT);
}
