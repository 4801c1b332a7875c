import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatDuration, parseDuration } from "../../src/spec/duration.ts";
import { ancestorsOf, isBeneath, parseId } from "../../src/spec/id.ts";
import { covers, formatPath, parsePath, valueAt } from "../../src/spec/path.ts";
import { DEFAULT_POLICY, effectivePolicy, formatLimit, limitOf } from "../../src/spec/policy.ts";
import { mapReferences, mentionedIds, parseSecretUrl, referencesIn } from "../../src/spec/references.ts";
import { matchesSelector } from "../../src/spec/selector.ts";
import { seeded } from "../fuzz/support.ts";
import { GROUP, vnetId } from "./sets.ts";

const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 14 });

describe("ids", () => {
  test.each([
    ["/subscriptions/s", "subscription", "Microsoft.Resources/subscriptions"],
    [`${GROUP}/`, "group", "Microsoft.Resources/resourceGroups"],
    [`${vnetId("a")}/subnets/b`, "child", "Microsoft.Network/virtualNetworks/subnets"],
    [`${vnetId("a")}/providers/Microsoft.Authorization/locks/l`, "extension", "Microsoft.Authorization/locks"],
    ["/providers/Microsoft.Management/managementGroups/m", "resource", "Microsoft.Management/managementGroups"],
  ])("%s is a %s", (id, kind, type) => expect(parseId(id)).toMatchObject({ kind, type }));

  test("whatever parses keeps its text, lies beneath its ancestors and means the same in a URL", () => {
    const tail = textOf("/a/b", "/a/b", "/providers/N/t/n", "/resourceGroups/g", "/", "/..", "x", "?", "#", "\\", "\n");
    let parsed = 0;
    const property = fc.property(tail, (rest) => {
      const text = `${vnetId("v")}${rest}`;
      const id = parseId(text);
      if (id === undefined) return;
      parsed++;
      expect(id.id).toBe(text.replace(/\/$/, ""));
      expect(new URL(id.id, "http://localhost").pathname).toBe(id.id);
      expect(ancestorsOf(id).every((ancestor) => isBeneath(id.id, ancestor.id))).toBe(true);
    });
    fc.assert(property, seeded(2000));
    expect(parsed).toBeGreaterThan(100);
  });
});

describe("paths", () => {
  const name = fc.oneof(textOf(..."ab.[]\"'\\* /:\n".split("")), fc.string({ unit: "binary" }));
  const segment = fc.oneof(
    name.map((key) => ({ key })),
    name.map((item) => ({ item })),
    fc.constantFrom({ any: "key" }, { any: "item" }),
  );

  test("any path survives being printed and read", () => {
    const property = fc.property(fc.array(segment, { minLength: 1 }), (path) => {
      expect(parsePath(formatPath(path))).toEqual(path);
    });
    fc.assert(property, seeded(2000));
  });

  test("any text is refused or has a stable meaning", () => {
    const property = fc.property(name, (text) => {
      const path = parsePath(text);
      expect(path && parsePath(formatPath(path))).toEqual(path);
    });
    fc.assert(property, seeded(2000));
  });

  test.each(['tags["a.b"]', "rules[10.0.0.0/24].x", "rules[a b:c]", "a.*[*]", "r[a\\]b]"])(
    "%s prints as typed",
    (text) => expect(formatPath(parsePath(text))).toBe(text),
  );

  test.each(["", ".a", "a.", "a..b", "a[", "a]", "a[b]c", 'a["b]'])("%j is not a path", (text) =>
    expect(parsePath(text)).toBeUndefined(),
  );

  test.each([
    ["Tags", "tags.env", true],
    ["tags.*", "tags.env", true],
    ['rules["SSH"]', "rules[ssh].access", true],
    ["rules[*].access", "rules[ssh].access", true],
    ["rules[*].access", "rules[ssh].port", false],
    ["tags.env", "tags", false],
    ["tags.env", "tags.environment", false],
    ['tags["*"]', "tags.env", false],
  ])("%s covers %s: %s", (pattern, path, expected) =>
    expect(covers(parsePath(pattern), parsePath(path))).toBe(expected),
  );

  test.each([
    ["RULES[ssh].port", 22],
    ["rules[0].port", 80],
    ["rules[1].port", 80],
    ["rules[/x].port", 1],
    ["rules[9]", undefined],
    ["constructor", undefined],
  ])("the value at %s is %s", (path, expected) => {
    const rules = [
      { name: "SSH", port: 22 },
      { name: "0", port: 80 },
      { id: "/X", port: 1 },
    ];
    expect(valueAt({ rules }, parsePath(path))).toBe(expected);
  });
});

describe("durations", () => {
  test.each([
    ["0s", 0],
    ["1h30m", 5_400_000],
    ["90M", 5_400_000],
    ["2d", 172_800_000],
  ])("%s", (text, length) => expect(parseDuration(text)).toBe(length));

  test.each(["", "15", "m", "-1s", "1.5h", "30m1h", "5ms", "99999999999d"])("%j is refused", (text) =>
    expect(parseDuration(text)).toBeUndefined(),
  );

  test("whole seconds survive being printed and read", () => {
    fc.assert(
      fc.property(fc.nat(), (seconds) => parseDuration(formatDuration(seconds * 1000)) === seconds * 1000),
      seeded(2000),
    );
  });

  test("any text is refused or is a length that a date can hold", () => {
    const property = fc.property(textOf(..."0199dhms -.e".split("")), (text) => {
      const length = parseDuration(text) ?? 0;
      expect(length >= 0 && length % 1000 === 0 && new Date(length).getTime() === length).toBe(true);
    });
    fc.assert(property, seeded(2000));
  });
});

test("policies are laid over each other key by key", () => {
  const overrides = [
    { correctDrift: { enabled: true }, prune: true },
    { correctDrift: { after: 5 }, prune: undefined },
  ];
  expect(effectivePolicy(DEFAULT_POLICY, ...overrides)).toMatchObject({
    prune: true,
    correctDrift: { enabled: true, force: false, after: 5 },
  });
  expect(DEFAULT_POLICY.correctDrift.enabled).toBe(false);
});

test("a share is rounded down", () => {
  expect([limitOf({ percent: 40 }, 6), limitOf({ percent: 29 }, 100), limitOf({ count: 3 }, 1)]).toEqual([2, 29, 3]);
  expect([formatLimit({ percent: 40 }), formatLimit({ count: 3 })]).toEqual(["40%", "3"]);
});

test("references are found, replaced and counted as mentions", () => {
  const body = { a: [{ $resource: vnetId("A") }], b: { $secret: "url" }, c: { [`${vnetId("B")}/`]: "/usr/bin" } };
  expect(referencesIn(body)).toEqual([{ $resource: vnetId("A"), path: "id" }, { $secret: "url" }]);
  expect(mapReferences(body, () => 1)).toEqual({ a: [1], b: 1, c: body.c });
  expect(mentionedIds(body)).toEqual([vnetId("a").toLowerCase(), vnetId("b").toLowerCase()]);
});

test.each([
  ["https://KV.vault.azure.net/secrets/db/", { vault: "https://kv.vault.azure.net", name: "db" }],
  ["http://127.0.0.1:81/secrets/db/1f", { vault: "http://127.0.0.1:81", name: "db", version: "1f" }],
  ["http://kv.vault.azure.net/secrets/db", undefined],
  ["http://127.0.0.1.example.com/secrets/db", undefined],
  ["https://kv.vault.azure.net/keys/db", undefined],
  ["hunter2", undefined],
])("the secret at %s", (url, expected) => expect(parseSecretUrl(url)).toEqual(expected));

test.each([
  ["PROD-web", { ENV: "prod" }, true],
  ["prod-web/providers/N.S/t/n", { env: "prod", other: "x" }, true],
  ["prod-web", { env: "Prod" }, false],
  ["prod-web", undefined, false],
  ["prod-old", { env: "prod" }, false],
  ["prod-(keep)", { env: "prod" }, false],
  ["dev", { env: "prod" }, false],
])("a selector on %s with %j: %s", (group, tags, expected) => {
  const selector = {
    tags: { env: "prod" },
    resourceGroups: { include: ["prod-*"], exclude: ["*-old", "prod-(keep)"] },
  };
  expect(matchesSelector(selector, `/subscriptions/s/resourceGroups/${group}`, tags)).toBe(expected);
});
