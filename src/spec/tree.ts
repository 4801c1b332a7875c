/** The tree that YAML and JSON are both parsed into. Each node keeps its offset, and each scalar its source text. */
import { isObject, type Json } from "../base/json.ts";
import { MAX_BYTES, type SourceText } from "./decode.ts";
import { type Problem, refusal, type Trail } from "./problems.ts";
import { quote } from "./suggest.ts";

export const MAX_DEPTH = 64;
export const TOO_DEEP = `nesting is deeper than ${MAX_DEPTH} levels`;

/** Loading costs time and memory for each value, however short, so values are limited as well as bytes. */
const MAX_VALUES = 2_000_000;

/**
 * A node's weight apart from its text, chosen so that expanding to `MAX_BYTES` makes at most a million values.
 * It is whole, because V8 gives each fraction in an object an allocation of its own.
 */
const NODE_WEIGHT = Math.ceil(MAX_BYTES / 2 ** 20);

interface Measures {
  /** Where the node starts in the text. For a mapping's value, where its key starts. */
  offset: number;
  /** The node's size and depth with every alias expanded, computed without expanding any. */
  weight: number;
  height: number;
}

export interface ScalarNode extends Measures {
  kind: "scalar";
  value: null | boolean | number | string;
  /** As typed: `1.10`, where the value is 1.1. */
  text: string;
}

export interface Mapping extends Measures {
  kind: "map";
  entries: Map<string, Tree>;
}

export interface List extends Measures {
  kind: "list";
  items: Tree[];
}

export type Tree = ScalarNode | Mapping | List;

/** A parsed file, with the problems that did not stop the parse. */
export interface ParsedTree {
  source: SourceText;
  documents: Tree[];
  problems: Problem[];
}

/** Returns one copy of each text. Most keys and values of a large file are repeats, and a parser makes each anew. */
export function createInterner(): (text: string) => string {
  const known = new Map<string, string>();
  return (text) => known.get(text) ?? (known.set(text, text) && text);
}

export function scalar(value: ScalarNode["value"], text: string, offset: number): ScalarNode {
  return { kind: "scalar", value, text, offset, weight: NODE_WEIGHT + text.length, height: 0 };
}

export function list(items: Tree[], offset: number): List {
  const { weight, height } = measure(items);
  return { kind: "list", items, offset, weight, height };
}

export function mapping(entries: Map<string, Tree>, offset: number): Mapping {
  const { weight, height } = measure(entries.values());
  let keysWeight = 0;
  for (const key of entries.keys()) keysWeight += key.length;
  return { kind: "map", entries, offset, weight: weight + keysWeight, height };
}

function measure(children: Iterable<Tree>): { weight: number; height: number } {
  let [weight, height] = [NODE_WEIGHT, 1];
  for (const child of children) {
    weight += child.weight;
    height = Math.max(height, child.height + 1);
  }
  return { weight, height };
}

export function repeatedKey(source: SourceText, key: string, first: Tree, offset: number): Problem {
  const message = `the key ${quote(key)} is repeated (first on line ${source.locationOf(first.offset).line}); keep one`;
  return { ...source.locationOf(offset), message };
}

export function checkDepth(source: SourceText, depth: number, offset: number): void {
  if (depth > MAX_DEPTH) throw refusal(source.locationOf(offset), TOO_DEEP);
}

export function checkCount(source: SourceText, values: number): void {
  if (values > MAX_VALUES) throw refusal(source.locationOf(0), "the file holds more than 2 million values; split it");
}

export function treeOf(value: unknown): Tree {
  if (Array.isArray(value)) return list(value.map(treeOf), 0);
  if (isObject(value)) {
    const present = Object.entries(value).filter(([, inner]) => inner !== undefined);
    return mapping(new Map(present.map(([key, inner]) => [key, treeOf(inner)])), 0);
  }
  const isScalar = typeof value === "string" || typeof value === "number" || typeof value === "boolean";
  return isScalar ? scalar(value, String(value), 0) : scalar(null, "null", 0);
}

export function jsonOf(tree: Tree): Json {
  if (tree.kind === "scalar") return tree.value;
  if (tree.kind === "list") return tree.items.map(jsonOf);
  return Object.fromEntries(Array.from(tree.entries, ([key, value]) => [key, jsonOf(value)]));
}

/** The offset of the node that a trail leads to or, if that node is absent, of its nearest ancestor. */
export function offsetAt(root: Tree, trail: Trail): number {
  let tree = root;
  for (const step of trail) {
    const next = childOf(tree, step);
    if (next === undefined) break;
    tree = next;
  }
  return tree.offset;
}

export function childOf(tree: Tree, step: string | number): Tree | undefined {
  if (tree.kind === "map") return tree.entries.get(String(step));
  return tree.kind === "list" ? tree.items[Number(step)] : undefined;
}
