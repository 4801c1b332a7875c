/** Parses JSON into a tree, allowing comments and trailing commas. */
import { printParseErrorCode, visit } from "jsonc-parser";
import type { Json } from "../base/json.ts";
import { decode, type InputFile, type SourceText, syntaxError } from "./decode.ts";
import { type Problem, refusal, SetError } from "./problems.ts";
import {
  checkCount,
  checkDepth,
  createInterner,
  jsonOf,
  list,
  mapping,
  type ParsedTree,
  repeatedKey,
  scalar,
  type Tree,
} from "./tree.ts";

/** For JSON that is not a set, such as what-if output. Throws `SetError`, with file and line. */
export function parseJsonFile(file: InputFile): Json {
  const source = decode(file);
  const { documents, problems } = parseJson(source);
  if (problems.length > 0) throw new SetError(problems);
  if (documents[0] === undefined) throw refusal(source.locationOf(0), "the file is empty");
  return jsonOf(documents[0]);
}

interface OpenContainer {
  offset: number;
  children: Tree[] | Map<string, Tree>;
  key: { name: string; offset: number };
}

export function parseJson(source: SourceText): ParsedTree {
  const documents: Tree[] = [];
  const problems: Problem[] = [];
  const stack: OpenContainer[] = [];
  const intern = createInterner();
  let values = 0;

  const add = (tree: Tree): void => {
    checkCount(source, ++values);
    const parent = stack.at(-1);
    if (parent === undefined) documents.push(tree);
    else if (Array.isArray(parent.children)) parent.children.push(tree);
    else {
      const first = parent.children.get(parent.key.name);
      if (first !== undefined) problems.push(repeatedKey(source, parent.key.name, first, parent.key.offset));
      tree.offset = parent.key.offset;
      parent.children.set(parent.key.name, tree);
    }
  };
  const open = (offset: number, children: OpenContainer["children"]): void => {
    checkDepth(source, stack.push({ offset, children, key: { name: "", offset } }), offset);
  };
  const close = (): void => {
    const done = stack.pop();
    if (done === undefined) return;
    add(Array.isArray(done.children) ? list(done.children, done.offset) : mapping(done.children, done.offset));
  };

  visit(
    source.text,
    {
      onObjectBegin: (offset) => open(offset, new Map()),
      onArrayBegin: (offset) => open(offset, []),
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty(name, offset) {
        const parent = stack.at(-1);
        if (parent !== undefined) parent.key = { name: intern(name), offset };
      },
      onLiteralValue(value: string | number | boolean | null, offset, length) {
        const text = intern(typeof value === "string" ? value : source.text.slice(offset, offset + length));
        add(scalar(typeof value === "string" ? text : value, text, offset));
      },
      onError(code, offset) {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
        throw syntaxError(source, offset, `not valid JSON: ${cause.toLowerCase()}`);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return { source, documents, problems };
}
