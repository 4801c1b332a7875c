/** Values that people type: times, ports, address ranges and references. Ids, paths and durations are in `test/spec/`. */
import { BlockList } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { parseSpan } from "../../src/cli/span.ts";
import { compare } from "../../src/diff/compare.ts";
import { seal } from "../../src/diff/seal.ts";
import { narrowedTo } from "../../src/observe/covers.ts";
import { mapReferences, mentionedIds, parseSecretUrl, referencesIn } from "../../src/spec/references.ts";
import { storage } from "../support/estate.ts";
import { damaged, junk, seeded, spliced, timestamp, unlessRefused } from "./support.ts";

const NOW = Date.UTC(2030, 0, 1);

test("--since reads the instant that a time states, and a date or a month spans itself", () => {
  const property = fc.property(timestamp, ({ text, at }) => {
    expect(parseSpan({ since: text }, NOW).since).toBe(at);
    const [date, month] = [10, 7].map((length) => new Date(at).toISOString().slice(0, length));
    expect(parseSpan({ since: date, until: date }, NOW)).toEqual({
      since: at - (at % DAY),
      until: at - (at % DAY) + DAY - 1,
    });
    const { since, until } = parseSpan({ since: month, until: month }, NOW);
    const isInMonth = (time) => new Date(time).toISOString().startsWith(month);
    expect([since - 1, since, until, until + 1].map(isInMonth)).toEqual([false, true, true, false]);
  });
  fc.assert(property, seeded());
});

test("any --until is refused, or is a time that can be printed", async () => {
  const text = fc.oneof(spliced("2026-03-31T14:00:05.5+01:00"), spliced("1d12h ago"));
  const property = fc.asyncProperty(text, async (until) => {
    const span = await unlessRefused(() => parseSpan({ until }, NOW));
    if (span) expect(new Date(span.until).getTime()).toBe(span.until);
  });
  await fc.assert(property, seeded());
});

const covers = (key, shown, wanted) => narrowedTo({ [key]: wanted }, { [key]: shown }, [])[key] === wanted;

test("ports cover a range if one of them holds every port in it", () => {
  const range = fc
    .tuple(fc.nat(12), fc.nat(4))
    .map(([from, more]) => Array.from({ length: more + 1 }, (_, at) => from + at));
  const written = (ports) => (ports.length === 1 ? `${ports[0]}` : `${ports[0]}-${ports.at(-1)}`);
  const property = fc.property(fc.array(range, { minLength: 1, maxLength: 3 }), range, (shown, wanted) => {
    const expected = shown.some((ports) => wanted.every((port) => ports.includes(port)));
    expect(covers("destinationPortRange", shown.map(written).join(", "), written(wanted))).toBe(expected);
  });
  fc.assert(property, seeded());
});

test("a block or a range covers the addresses that Node's block list says it holds, and nonsense covers none", () => {
  const octet = fc.constantFrom(0, 1, 127, 128, 255, 256, 300);
  const address = fc.tuple(fc.constantFrom(10, 138), octet, octet).map(([a, b, c]) => `${a}.0.${b}.${c}`);
  const property = fc.property(
    address,
    fc.oneof(fc.integer({ min: 1, max: 40 }), address),
    address,
    (first, end, wanted) => {
      const list = new BlockList();
      try {
        if (typeof end === "number") list.addSubnet(first, end);
        else list.addRange(first, end);
      } catch {
        // Node refuses what is no block or range, and the list stays empty.
      }
      const shown = `${first}${typeof end === "number" ? "/" : "-"}${end}`;
      expect(covers("sourceAddressPrefix", shown, wanted)).toBe(list.check(wanted));
    },
  );
  fc.assert(property, seeded(500));
});

test("a secret's URL is refused, or names the host that a request would go to, over https", () => {
  const property = fc.property(spliced("https://kv.vault.azure.net/secrets/db/1f"), (text) => {
    const secret = parseSecretUrl(text);
    if (secret === undefined) return;
    const url = [secret.vault, "secrets", secret.name, secret.version].filter(Boolean).join("/");
    expect([new URL(url).host, new URL(url).protocol]).toEqual([new URL(text).host, "https:"]);
    expect(parseSecretUrl(url)).toEqual(secret);
  });
  fc.assert(property, seeded());
});

const BODY = {
  tags: { a: "b" },
  properties: { to: { $resource: storage().id, path: "id" }, list: [{ name: "a", key: { $secret: "url" } }] },
};

test("replacing a body's references finds each of them, and changes nothing else", () => {
  const property = fc.property(damaged(BODY), (inner) => {
    const body = { inner };
    expect(referencesIn(mapReferences(body, () => null))).toEqual([]);
    if (referencesIn(body).length === 0) {
      expect(JSON.stringify(mapReferences(body, () => null))).toBe(JSON.stringify(body));
    }
    expect(referencesIn(mapReferences(body, (it) => it))).toEqual(referencesIn(body));
    for (const id of mentionedIds(body)) expect(id).toMatch(/^\/(subscriptions|providers)\//);
  });
  fc.assert(property, seeded());
});

test("whatever Azure puts in a value, which may be JSON, a time or an id in a string, it can be compared and sealed", () => {
  const digest = (text) => String(text.length);
  const key = fc.constantFrom("value", "password", "id", "settings", "startTime", "addressPrefix", "__proto__");
  const property = fc.property(key, junk, junk, (name, wanted, found) => {
    const [desired, observed] = [wanted, found].map((it) => ({ properties: Object.fromEntries([[name, it]]) }));
    const subject = {
      id: storage().id,
      type: "A.B/c",
      apiVersion: "1",
      desired: seal("A.B/c", desired, digest),
      digest,
    };
    expect(compare({ ...subject, observed: desired }).differences).toEqual([]);
    expect(() => JSON.stringify(compare({ ...subject, observed, exact: { baseline: desired } }))).not.toThrow();
  });
  fc.assert(property, seeded());
});
