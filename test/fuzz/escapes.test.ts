/** Text stays text: in the names of stored documents, a spreadsheet, a page, a chat message and a shell. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { shellWord } from "../../src/base/shell.ts";
import { replaceSpellings } from "../../src/base/spellings.ts";
import { printable } from "../../src/base/text.ts";
import { cell } from "../../src/cli/audit/csv.ts";
import { html } from "../../src/cli/audit/html.ts";
import { clip, inert } from "../../src/notify/inert.ts";
import { endOfPrefix, escapeKey, escapePrefix, unescapeKey } from "../../src/store/azure/keys.ts";
import { kindOf, pathOf, pathOfRange } from "../../src/store/directory/layout.ts";
import { headNameOf } from "../../src/store/names.ts";
import { argumentsOf } from "../support/cli.ts";
import { anyText, seeded, textOf } from "./support.ts";

const key = fc.oneof(anyText, textOf("/a", "/a/b/c", "/", "#", "A", "~002f", "~z", "!", "é".repeat(40)));

test("a key in Azure Storage is valid there, is its own, and lies in the range of each of its prefixes", () => {
  const property = fc.property(key, key, (prefix, rest) => {
    const escaped = escapeKey(prefix + rest);
    expect(escaped).toMatch(/^[\w.!~-]{0,466}$/);
    expect(escaped === escapeKey(prefix)).toBe(rest === "");
    expect(escaped >= escapePrefix(prefix) && escaped < endOfPrefix(escapePrefix(prefix))).toBe(true);
    if (escaped.length > 400 || escaped === "") return;
    expect(unescapeKey(escaped)).toBe(prefix + rest);
    expect(headNameOf(`/blobServices/default/containers/sets/blobs/${escaped}.json`)).toBe(prefix + rest);
  });
  fc.assert(property, seeded());
});

test("a document's file has a safe name of its own, beneath the folder of each of its key's prefixes", () => {
  const namesOf = (text) => {
    const { folders, file } = pathOf({ table: "records", partition: "p", key: text });
    return [...folders.slice(2), file];
  };
  const property = fc.property(key, key, (prefix, rest) => {
    const names = namesOf(prefix + rest);
    expect(names.map(kindOf)).toEqual([...names.slice(1).map(() => "folder"), "file"]);
    expect(names.join() === namesOf(prefix).join()).toBe(rest === "");
    const { folders } = pathOfRange({ table: "records", prefix });
    expect(names.slice(0, folders.length)).toEqual(folders);
  });
  fc.assert(property, seeded());
});

const shownAs = (text, lineBreak) => text.split(lineBreak).map(printable).join("\n");

test("a CSV cell is one field that reads back as its text, and is neither a formula nor a number", () => {
  const property = fc.property(
    fc.oneof(anyText, textOf("=", "+", "-", "@", " ", "\t", "1", "e", ".", '"', ",")),
    (text) => {
      const [, quoted] = /^"((?:[^"]|"")*)"$/.exec(cell(text));
      const read = quoted.replaceAll('""', '"');
      const shown = shownAs(text, /\r\n?|\n/);
      expect([shown, `'${shown}`]).toContain(read);
      expect(read).not.toMatch(/^\s*[=+@-]/);
      if (/^[\d\s.e]*\d[\d\s.e]*$/.test(read)) expect(Number(read)).toBeNaN();
    },
  );
  fc.assert(property, seeded());
});

test("text in a page makes no markup, and reads back", () => {
  const property = fc.property(anyText, (text) => {
    const { markup } = html`${text}`;
    expect(markup).not.toMatch(/[<>"']|&(?!#\d+;)/);
    expect(markup.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))).toBe(shownAs(text, /\r?\n/));
  });
  fc.assert(property, seeded());
});

test("text in a chat message makes no mention, link or template, wherever it is cut", () => {
  const text = textOf(
    "<",
    "!",
    "@",
    "here",
    " ",
    "https",
    ":",
    "/",
    "//",
    "www",
    ".",
    "mailto",
    "]",
    "(",
    "{",
    "\n",
    "😀",
  );
  const property = fc.property(text, fc.integer({ min: 1, max: 40 }), (given, length) => {
    const shown = clip(inert(given), length);
    expect(shown).not.toMatch(/<[!@#/a-z]|(^|\s)@\w|:\/\/|\bmailto:|\bwww\.|\]\(|\{\{|[\p{Cc}\p{Cs}]/u);
    expect(shown.length).toBeLessThanOrEqual(length);
  });
  fc.assert(property, seeded(500));
});

test("a shell reads the words of a printed command as they were", () => {
  const word = anyText.filter((text) => !/[\0\p{Cs}]/u.test(text));
  const property = fc.property(fc.array(word, { minLength: 40, maxLength: 60 }), (words) => {
    // Only quoting is under test, so no word may name a program even if its quotes were to fail.
    const harmless = words.map((it) => it.replace(/[a-zA-Z>/.]/g, "_"));
    expect(argumentsOf(`armature ${harmless.map(shellWord).join(" ")}`)).toEqual(harmless);
  });
  fc.assert(property, seeded(3));
});

test("a secret is masked under any two layers of escaping", () => {
  const xml = (text) => text.replace(/[&<>"']/g, (it) => `&#${it.charCodeAt(0)};`);
  const layer = fc.constantFrom(
    (text) => text,
    (text) => JSON.stringify(text).slice(1, -1),
    encodeURIComponent,
    xml,
  );
  const secret = textOf("a", "é", "😀", ..."\"'\\&<%+ /\n".split("")).map((text) => `S${text}T`);
  const property = fc.property(secret, layer, layer, (text, inner, outer) => {
    expect(replaceSpellings(`bad (${outer(inner(text))})`, [text], "*")).toBe("bad (*)");
  });
  fc.assert(property, seeded());
});
