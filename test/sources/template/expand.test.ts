import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { expandTemplate } from "../../../src/sources/template/expand.ts";
import { FUNCTIONS } from "../../../src/sources/template/functions/table.ts";
import { TemplateError } from "../../../src/sources/template/model.ts";
import { seeded } from "../../fuzz/support.ts";

const GROUP = "/subscriptions/s/resourceGroups/g";
const idOf = (name) => `${GROUP}/providers/A.B/c/${name}`;
const UNKNOWN = { $unknown: expect.any(String) };
const SECURE = { key: { type: "securestring", defaultValue: "hunter2" } };

const expand = (template, more) =>
  expandTemplate({ template, scope: { subscription: "s", resourceGroup: "g" }, ...more });
const thing = (name, more) => ({ type: "A.B/c", apiVersion: "1", name, ...more });
const module = (name, template, more) => ({
  type: "Microsoft.Resources/deployments",
  name,
  properties: { expressionEvaluationOptions: { scope: "inner" }, template },
  ...more,
});
const holding = (value, more) => ({ parameters: SECURE, resources: [thing("n", { properties: { value } })], ...more });
const valueOf = (value) => expand(holding(value)).resources[0].body.properties.value;
const loop = (count) => ({ copy: { name: "loop", count } });

test.each([
  ["[uniqueString('a', 'b')]", "i3z4v3sp6aooa"],
  ["[GUID('a', 'b')]", "2d796349-8c7e-55ec-9624-54ece82ed031"],
  ["[tryIndexFromEnd(createArray(1, 2), 3)]", null],
  ["[string(union(createObject('a', 1, 'b', 1), createObject('A', 2)))]", '{"b":1,"A":2}'],
  ["[shallowMerge(createArray(createObject('a', 1), createObject('A', 2)))]", { a: 2 }],
  ["[intersection(createObject('a', 1), createObject('A', 1))]", {}],
  ["[parseCidr('10.0.0.0/31').lastUsable]", "10.0.0.0"],
  ["[lastIndexOf('abc', '')]", 2],
  ["[indexFromEnd(createArray(1, 2), 2)]", 1],
  ["[concat(createArray(1), createArray(newGuid()))]", [1, UNKNOWN]],
  ["[length(createArray(utcNow()))]", 1],
  ["[and(equals(utcNow(), 'a'), false())]", false],
  ["[union(createObject('a', listKeys('x', '1').k), createObject('b', 2))]", { a: UNKNOWN, b: 2 }],
  ["[union(json('[{\"n\":1}]'), createArray(createObject('n', 2, 'v', utcNow())))]", [{ n: 1 }, { n: 2, v: UNKNOWN }]],
  ["[union(createArray('a'), createArray(utcNow()))]", UNKNOWN],
  ["[createObject('a', 1, 'b', base64(parameters('key')))]", { a: 1, b: UNKNOWN }],
  ["[if(empty(parameters('key')), 1, 2)]", UNKNOWN],
  ["[createObject()[parameters('key')]]", UNKNOWN],
  [{ "[parameters('key')]": 1 }, UNKNOWN],
  [{ COPY: [{ Name: "l", Count: 2, Input: "[copyIndex('L', 1)]" }] }, { l: [1, 2] }],
])("%j gives %j", (expression, value) => expect(valueOf(expression)).toEqual(value));

test("an id may use a secure parameter, and a gap never shows it", () => {
  const maybe = thing("[concat(parameters('key'), 2)]", { condition: "[empty(utcNow())]" });
  const { resources, gaps } = expand({ parameters: SECURE, resources: [thing("[parameters('key')]"), maybe] });
  expect(resources.map(({ id }) => id)).toEqual([idOf("hunter2")]);
  const why = "its condition is unknown: utcNow()";
  expect(gaps).toEqual([{ what: "A.B/c at resources[1]", why, type: "A.B/c", parentId: GROUP }]);
});

test("a lookup is pending until it is answered, and then the body says what rests on it", () => {
  const template = holding("[toUpper(reference(resourceId('A.B/c', 'x'), '2').host)]");
  const lookup = { id: idOf("x"), apiVersion: "2" };
  expect(expand(template).pending).toEqual([lookup]);
  const lookups = () => ({ kind: "present", body: { properties: { host: "h", other: 1 } } });
  expect(expand(template, { lookups }).resources[0]).toMatchObject({
    body: { properties: { value: "H" } },
    lookedUp: [{ path: ["properties", "value"], restsOn: [{ ...lookup, path: ["properties", "host"], value: "h" }] }],
  });
});

test("the write that is deployed last counts, and makes no cycle", () => {
  const again = module("m", { resources: [thing("a", { kind: "last" })] }, { dependsOn: ["b"] });
  const { resources } = expand({ resources: [again, thing("b", { dependsOn: ["a"] }), thing("a", { kind: "first" })] });
  expect(resources).toMatchObject([
    { id: idOf("a"), body: { kind: "last" }, dependsOn: [] },
    { id: idOf("b"), dependsOn: [idOf("a")] },
  ]);
});

test("a resource that a gap may write again is not declared", () => {
  const { resources, gaps } = expand({ resources: [thing("a"), thing("a", { condition: "[empty(utcNow())]" })] });
  expect([resources, gaps]).toMatchObject([[], [{ id: idOf("a") }]]);
});

test("a module that is named after the time still gives its outputs, and functions are called", () => {
  const functions = [
    {
      namespace: "my",
      members: { twice: { parameters: [{ name: "n" }], output: { value: "[mul(parameters('n'), 2)]" } } },
    },
  ];
  const inner = { functions, resources: [], outputs: { out: { type: "int", value: "[my.twice(4)]" } } };
  const template = holding("[reference(resourceId('Microsoft.Resources/deployments', utcNow())).outputs.out.value]");
  template.resources.push(module("[utcNow()]", inner));
  expect(expand(template).resources[0].body.properties.value).toBe(8);
});

test("a linked template, an extension's resource and a loop of unknown length are gaps", () => {
  const linked = module("m", undefined, { properties: { templateLink: { uri: "https://example.org" } } });
  const resources = {
    linked,
    app: { extension: "graph", type: "Microsoft.Graph/applications@v1.0" },
    many: thing("[string(copyIndex())]", loop("[length(utcNow())]")),
  };
  const whys = expand({ languageVersion: "2.0", resources }).gaps.map(({ why }) => why);
  expect(whys.join()).toMatch(/linked.*extension.*copy count/);
});

test("a nullable secure parameter is null where a module is not given it, and unknown where the user gives none", () => {
  const template = holding("[parameters('key')]", { parameters: { key: { type: "securestring", nullable: true } } });
  expect(expand(template).resources[0].body.properties.value).toEqual(UNKNOWN);
  expect(expand({ resources: [module("m", template)] }).resources[0].body.properties.value).toBeNull();
});

test("outer scope evaluates in the parent template, and writes to the module's group", () => {
  const properties = { template: holding(["[resourceGroup().name]", "[[variables('v')]"]) };
  const { resources } = expand({ resources: [module("m", undefined, { resourceGroup: "other", properties })] });
  const id = idOf("n").replace("/g/", "/other/");
  expect(resources).toMatchObject([{ id, body: { properties: { value: ["g", UNKNOWN] } } }]);
});

test("a snapshot gives its resources, with what it does not resolve as unknown", () => {
  const properties = { key: "[listKeys('x', '1').k]", list: '["a"]' };
  const predictedResources = [thing("n", { id: idOf("n"), properties }), thing("x", { id: "[reference('x').id]" })];
  const { resources, gaps } = expand({ predictedResources });
  expect(resources.map(({ body }) => body)).toEqual([{ properties: { key: UNKNOWN, list: '["a"]' } }]);
  expect(gaps).toHaveLength(1);
});

describe("bad input", () => {
  const doubling = (step) =>
    holding(`[reduce(range(0, 99), 'ab', lambda('a', 'b', ${step}(lambdaVariables('a'), lambdaVariables('a'))))]`);
  const nested = (depth, more) => ({ resources: depth === 0 ? [] : [module("m", nested(depth - 1, more), more)] });
  test.each([
    [{ parameters: { p: { type: "int" } }, resources: [] }, /^parameters\.p: .* no value/],
    [holding("[if(true(), 1, nope())]"), /^resources\[0\]\.properties\.value: unknown function nope/],
    [holding("[concat('a']"), /value: syntax error at character 12/],
    [holding(1, { variables: { a: "[variables('b')]", b: "[variables('a')]" } }), /^variables\.a: .*cycle/],
    [{ resources: [thing("a", { dependsOn: ["b"] }), thing("b", { dependsOn: ["a"] })] }, /cycle/],
    [{ resources: [thing("a/b")] }, /2 segments/],
    [{ resources: [thing("a", loop(801))] }, /limit of 800/],
    [doubling("concat"), /4 MB/],
    [doubling("createArray"), /4 MB/],
    [holding(`[${"not(".repeat(5000)}]`), /nested more than/],
    [holding("[map(range(0, 9999), lambda('a', length(range(0, 9999))))]"), /limit on the work/],
    [nested(40), /nested more than/],
    [nested(3, loop(800)), /limit/],
  ])("case %# is refused", (template, message) => expect(() => expand(template)).toThrow(message));
});

describe("any expression", () => {
  const literal = fc.oneof(
    fc.integer({ min: -2, max: 40 }).map(String),
    fc
      .constantFrom("", "a", "A.B/c", "{0}", "10.0.0.0/8", "::/0", "2024-01-01", "P1D", "[1]", "__proto__")
      .map((text) => `'${text}'`),
    fc.constantFrom(
      "parameters('key')",
      "utcNow()",
      "null()",
      "true()",
      "createObject('a', 1)",
      "range(0, 2)",
      "resourceGroup()",
    ),
  );
  const { expression } = fc.letrec((tie) => ({
    expression: fc.oneof(
      { maxDepth: 3 },
      literal,
      fc
        .tuple(fc.constantFrom(...FUNCTIONS.keys()), fc.array(tie("expression"), { maxLength: 3 }))
        .map(([name, args]) => `${name}(${args.join()})`),
      fc.tuple(tie("expression"), tie("expression")).map(([of, key]) => `${String(of)}[${String(key)}]`),
    ),
  }));
  const damaged = fc
    .tuple(expression, fc.nat(30), fc.string({ maxLength: 2 }))
    .map(([text, at, noise]) => text.slice(0, at) + noise + text.slice(at + 1));
  const outcome = (text, key) => {
    try {
      return expand(holding(`[${text}]`), { parameters: { key } });
    } catch (error) {
      if (error instanceof TemplateError && error.place.length > 0) return error.message;
      throw error;
    }
  };

  test("gives a value or an error with its place, and neither holds the secret", () => {
    const holds = (text) => !JSON.stringify(outcome(text, "hunter2")).includes("hunter2");
    fc.assert(fc.property(fc.oneof(expression, damaged), holds), seeded(2500));
  });

  test("gives a body that does not depend on the secret", () => {
    const check = (text) => {
      const [one, other] = [outcome(text, "hunter2"), outcome(text, "")].map(
        (result) => result.resources?.[0].body.properties.value,
      );
      if (one?.$unknown === undefined && other?.$unknown === undefined) expect(one).toEqual(other);
    };
    fc.assert(fc.property(expression, check), seeded(1000));
  });
});
