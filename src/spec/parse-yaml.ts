/** Parses YAML into a tree. An alias shares its anchor's tree, so an alias bomb is measured without being expanded. */
import {
  type AliasEvent,
  CORE_SCHEMA,
  EVENT_ID,
  type Event,
  getScalarValue,
  SCALAR_STYLE,
  type ScalarEvent,
} from "js-yaml";
import { MAX_BYTES, type SourceText, syntaxError } from "./decode.ts";
import { unquotedMessage } from "./expressions.ts";
import { type Problem, refusal, type SetError } from "./problems.ts";
import {
  checkCount,
  checkDepth,
  createInterner,
  list,
  mapping,
  type ParsedTree,
  repeatedKey,
  scalar,
  type Tree,
} from "./tree.ts";
import { eventsOf } from "./yaml-events.ts";

const TEXT_TAG = /^(!|!!str|!!binary|!!timestamp)$/;
const KNOWN_TAG = /^!!(int|float|bool|null|map|seq|merge)$/;

/** The parser cannot be stopped part way to count values, so the length of the text is limited first. */
const MAX_LENGTH = 16_000_000;

export function parseYaml(file: SourceText): ParsedTree {
  if (file.text.length > MAX_LENGTH) throw refusal(file.locationOf(0), "the YAML is larger than 16 MB; split it");
  const { source, events } = eventsOf(file);
  return new EventReader(source, events).readFile();
}

class EventReader {
  private readonly source: SourceText;
  private readonly events: Event[];
  private readonly anchors = new Map<string, Tree>();
  private readonly problems: Problem[] = [];
  private readonly intern = createInterner();
  private position = 0;
  /** The offset of the latest node read. An empty value has no offset of its own, and uses this. */
  private offset = 0;
  private aliasedWeight = 0;
  private values = 0;

  constructor(source: SourceText, events: Event[]) {
    this.source = source;
    this.events = events;
  }

  readFile(): ParsedTree {
    const documents: Tree[] = [];
    while (this.events[this.position++]?.type === EVENT_ID.DOCUMENT) {
      this.anchors.clear();
      documents.push(...this.readItems(0));
    }
    return { source: this.source, documents, problems: this.problems };
  }

  private hasMore(): boolean {
    if (this.events[this.position]?.type !== EVENT_ID.POP) return true;
    this.position++;
    return false;
  }

  private readItems(depth: number): Tree[] {
    const items: Tree[] = [];
    while (this.hasMore()) {
      checkCount(this.source, ++this.values);
      items.push(this.readValue(depth));
    }
    return items;
  }

  private readValue(depth: number): Tree {
    const event = this.events[this.position++];
    if (event === undefined || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) {
      throw new Error("the YAML parser's events are out of order");
    }
    this.offset = Math.max(this.offset, event.anchorStart, "start" in event ? event.start : -1);
    const tree = event.type === EVENT_ID.ALIAS ? this.readAlias(event) : this.readContent(event, depth);
    checkDepth(this.source, depth + tree.height, this.offset);
    return tree;
  }

  private readContent(event: Extract<Event, { tagStart: number }>, depth: number): Tree {
    const start = this.offset;
    const tag = event.tagStart < 0 ? undefined : this.source.text.slice(event.tagStart, event.tagEnd);
    if (tag !== undefined && !TEXT_TAG.test(tag) && !KNOWN_TAG.test(tag)) {
      throw refusal(this.source.locationOf(event.tagStart), `unknown YAML tag ${tag}; quote text that starts with "!"`);
    }
    const message = event.type === EVENT_ID.SEQUENCE && unquotedMessage(this.source.text.slice(event.start));
    if (message) throw this.refuse(message);
    let tree: Tree;
    if (event.type === EVENT_ID.SCALAR) tree = this.readScalar(event, tag);
    else if (event.type === EVENT_ID.SEQUENCE) tree = list(this.readItems(depth + 1), start);
    else tree = mapping(this.readEntries(depth + 1), start);
    if (event.anchorStart >= 0) this.anchors.set(this.source.text.slice(event.anchorStart, event.anchorEnd), tree);
    return tree;
  }

  private readScalar(event: ScalarEvent, tag: string | undefined): Tree {
    this.offset = Math.max(this.offset, event.valueStart);
    const text = this.intern(getScalarValue(this.source.text, event));
    const isText = tag === undefined ? event.style !== SCALAR_STYLE.PLAIN : TEXT_TAG.test(tag);
    const value = isText ? text : CORE_SCHEMA.resolveImplicitScalarTag(text).value;
    const isTyped = value === null || typeof value === "number" || typeof value === "boolean";
    return scalar(isTyped ? value : text, text, this.offset);
  }

  private readAlias(event: AliasEvent): Tree {
    const name = this.source.text.slice(event.anchorStart, event.anchorEnd);
    const tree = this.anchors.get(name);
    if (tree === undefined) throw this.refuse(`no anchor &${name} is complete before the alias *${name}`);
    this.aliasedWeight += tree.weight;
    if (this.aliasedWeight > MAX_BYTES) throw this.refuse("YAML aliases expand to too large a document");
    return { ...tree, offset: this.offset };
  }

  private readEntries(depth: number): Map<string, Tree> {
    const entries = new Map<string, Tree>();
    const merged: Tree[] = [];
    while (this.hasMore()) {
      checkCount(this.source, ++this.values);
      const event = this.events[this.position];
      const isQuoted = event?.type === EVENT_ID.SCALAR && event.style !== SCALAR_STYLE.PLAIN;
      const key = this.readValue(depth);
      if (key.kind !== "scalar") throw this.refuse("a key must be plain text; quote a value that starts with { or [");
      if (key.text.startsWith("\u00a0")) throw syntaxError(this.source, key.offset, "this is not valid indentation");
      const value = this.readValue(depth);
      value.offset = key.offset;
      const first = entries.get(key.text);
      if (key.text === "<<" && !isQuoted) merged.push(value);
      else if (first !== undefined) this.problems.push(repeatedKey(this.source, key.text, first, key.offset));
      else entries.set(key.text, value);
    }
    for (const other of merged.flatMap((tree) => (tree.kind === "list" ? tree.items : [tree]))) {
      if (other.kind !== "map") throw refusal(this.source.locationOf(other.offset), "<< can merge only mappings");
      for (const [key, value] of other.entries) if (!entries.has(key)) entries.set(key, value);
    }
    return entries;
  }

  private refuse(message: string): SetError {
    return refusal(this.source.locationOf(this.offset), message);
  }
}
