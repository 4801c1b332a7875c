/** The small languages in the arguments of template functions, each held against an independent reader. */
import { BlockList, isIP } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import { expandTemplate } from "../../src/sources/template/expand.ts";
import { TemplateError } from "../../src/sources/template/model.ts";
import { anyText, deepText, seeded, spliced, textOf } from "./support.ts";

const REFUSED = Symbol("refused");

/** `$0` and so on stand for the arguments, which go in as parameters so that they need no quoting. */
function evaluate(expression, ...given) {
  const typeOf = (it) => (typeof it === "number" ? "int" : "string");
  const value = `[${expression.replace(/\$(\d)/g, "parameters('p$1')")}]`;
  const template = {
    parameters: Object.fromEntries(given.map((it, at) => [`p${at}`, { type: typeOf(it) }])),
    resources: [{ type: "A.B/c", apiVersion: "1", name: "n", properties: { value } }],
  };
  const parameters = Object.fromEntries(given.map((it, at) => [`p${at}`, it]));
  try {
    const { resources } = expandTemplate({ template, parameters, scope: { subscription: "s", resourceGroup: "g" } });
    return resources[0].body.properties.value;
  } catch (error) {
    if (error instanceof TemplateError) return REFUSED;
    throw error;
  }
}

/** ARM evaluates a parameter that looks like an expression. */
const plain = (text) => text.filter((it) => !it.startsWith("["));

test.each([
  ["format($0, 'a', 12)", "{0,-3}{{{1:D4}}} {1,8:#,##0.00}"],
  ["dateTimeAdd($0, 'P1D')", "2024-02-28T10:20:30.5+01:00"],
  ["dateTimeAdd('2024-02-28', $0)", "-P1Y2M3DT4H5M6.5S"],
  ["dateTimeAdd('2024-02-28', 'P1D', $0)", "yyyy-MM-dd'T'HH:mm:ss.FFF\\z ddd K"],
  ["cidrSubnet($0, 64, 1)", "fd00:1:2::/48"],
  ["parseCidr($0)", "10.1.2.3/20"],
  ["string(json($0))", "{a: ['b', /* c */ 1.5,], \"__proto__\": {}}"],
  ["json(concat(' ', $0))", '{"a":[1]}'],
  ["base64ToJson($0)", "eyJhIjpbMV19"],
  ["dataUriToString($0)", "data:text/plain;base64,YQ=="],
  ["uri($0, 'b')", "https://a.example/x/y?z"],
  ["split('a,b', $0)", ","],
  ["resourceId($0, 'a', 'b')", "A.B/c/d"],
  ["float($0)", "-1.5e3"],
])("%s gives a value or a template error for any text", (expression, good) => {
  expect(evaluate(expression, good)).not.toBe(REFUSED);
  const property = fc.property(fc.oneof({ weight: 9, arbitrary: spliced(good) }, deepText), (text) => {
    const value = evaluate(expression, text);
    if (value !== REFUSED && !/NaN|undefined/.test(text)) expect(JSON.stringify(value)).not.toMatch(/NaN|undefined/);
  });
  fc.assert(property, seeded(40));
});

test("format pads, groups and escapes as Intl and the string methods do", () => {
  const literal = textOf("a", "{", "}", "0", ",", "$&");
  const property = fc.property(literal, fc.integer(), fc.integer({ min: -20, max: 20 }), (text, number, width) => {
    const grouped = number.toLocaleString("en-US", { minimumFractionDigits: 2 });
    const padded = width < 0 ? grouped.padEnd(-width) : grouped.padStart(width);
    const format = `${text.replace(/[{}]/g, "$&$&")} {0,${width}:N} {1}`;
    expect(evaluate("format($0, $1, $2)", format, number, text)).toBe(`${text} ${padded} ${text}`);
  });
  fc.assert(property, seeded(100));
});

test("a date is refused unless it is in the calendar, and otherwise is the instant that Date.UTC gives", () => {
  const part = (min, max) => fc.integer({ min, max });
  const property = fc.property(part(1900, 2100), part(1, 13), part(27, 32), part(22, 25), (year, month, day, hour) => {
    const date = new Date(Date.UTC(year, month - 1, day, hour));
    const exists = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
    const text = `${year}-${String(month).padStart(2, "0")}-${day}T${hour}:00:00Z`;
    expect(evaluate("dateTimeToEpoch($0)", text)).toBe(exists ? date.getTime() / 1000 : REFUSED);
  });
  fc.assert(property, seeded());
});

test("adding a duration and formatting agree with Date", () => {
  const property = fc.property(fc.nat(4e9), fc.nat(999), fc.nat(99), (seconds, days, minutes) => {
    const sum = new Date((seconds + days * 86_400 + minutes * 60) * 1000);
    const expression = "dateTimeAdd(dateTimeFromEpoch($0), $1, 'r')";
    expect(evaluate(expression, seconds, `P${days}DT${minutes}M`)).toBe(sum.toUTCString());
  });
  fc.assert(property, seeded(100));
});

test("a range holds the addresses that Node's block list says it holds", () => {
  const range = fc.oneof(fc.tuple(fc.ipV4(), fc.nat(29)), fc.tuple(fc.ipV6(), fc.nat(120)));
  const property = fc.property(range, fc.nat(3), ([address, prefix], index) => {
    const family = `ipv${isIP(address)}`;
    const list = new BlockList();
    list.addSubnet(address, prefix, family);
    const expression = "createArray(parseCidr($0), cidrSubnet($0, add($1, 2), $2), cidrHost($0, $2))";
    const [parsed, subnet, host] = evaluate(expression, `${address}/${prefix}`, prefix, index);
    const inside = [parsed.network, parsed.firstUsable, parsed.lastUsable, subnet.split("/")[0], host];
    expect(inside.filter((it) => !list.check(it, family))).toEqual([]);
    expect([parsed.cidr, subnet.startsWith(`${parsed.network}/`)]).toEqual([prefix, index === 0]);
  });
  fc.assert(property, seeded(100));
});

test("json() reads what JSON.stringify wrote, with comments or without, and keeps every key as data", () => {
  const leaf = fc.oneof(anyText, fc.integer(), fc.boolean());
  const property = fc.property(anyText, fc.array(leaf), fc.constantFrom("", "/* , */"), (key, list, comment) => {
    const text = JSON.stringify(Object.fromEntries([[`${key}`, list]]));
    fc.pre(!key.startsWith("$"));
    expect(JSON.stringify(evaluate("json($0)", `${comment}${text}`))).toBe(text);
  });
  fc.assert(property, seeded(100));
});

test("text survives each encoding", () => {
  const property = fc.property(plain(fc.string({ unit: "grapheme" })), (text) => {
    const trips = "base64ToString(base64($0)), uriComponentToString(uriComponent($0)), dataUriToString(dataUri($0))";
    const [encoded, ...back] = evaluate(`createArray(uriComponent($0), ${trips})`, text);
    expect([decodeURIComponent(encoded), ...back]).toEqual([text, text, text, text]);
  });
  fc.assert(property, seeded(100));
});
