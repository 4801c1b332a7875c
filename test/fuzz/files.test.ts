/** Users' files: sets, templates, parameters, Terraform states and what-if output. */
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { setOf } from "../../src/sources/entries.ts";
import { Notes } from "../../src/sources/model.ts";
import { ImportReader } from "../../src/sources/reader.ts";
import { isTemplateFile, readArmJson } from "../../src/sources/source/arm-json.ts";
import { readParameters } from "../../src/sources/source/parameters.ts";
import { expandTemplate } from "../../src/sources/template/expand.ts";
import { TemplateError } from "../../src/sources/template/model.ts";
import { parseState } from "../../src/sources/terraform/state.ts";
import { fromTerraform } from "../../src/sources/terraform/terraform.ts";
import { fromWhatIf, parseWhatIf } from "../../src/sources/what-if/what-if.ts";
import { yamlOf } from "../../src/sources/yaml.ts";
import { parseSets } from "../../src/spec/load.ts";
import { terraformAddressIn } from "../../src/spec/terraform-address.ts";
import { rule, SUBSCRIPTION, securityGroup, set, widget } from "../support/estate.ts";
import { anyText, damagedFile, seeded, spliced, unlessRefused } from "./support.ts";

const SECRET = "made-up-Pa55";
const nsg = securityGroup("nsg", [rule("https", 100)]);

/** Keys and text that mean nothing special in a set, which has `$(variables)`, `$references` and `[expressions]`, and reads names and tags as text. */
const inert = anyText.filter((text) => !/\$|^\s*\[|\p{Cs}|^(name|tags|labels)$/iu.test(text));
const data = fc
  .tuple(inert, fc.oneof(inert, fc.integer(), fc.boolean(), fc.constantFrom("1.10", "0204", "no", "null", "1e3", "<<")))
  .map(([key, value]) => ({ inner: Object.fromEntries([[key, [value, Object.fromEntries([[key, value]])]]]) }));

describe("a set", () => {
  const { id: _id, ...entry } = widget("w", { to: { $resource: "nsg", path: "id" }, size: "$(size)" });
  const GOOD = {
    ...set([], {
      maxPrune: "40%",
      resync: "15m",
      correctDrift: { enabled: true, only: ["tags"] },
      trustedWriters: ["a@b.c"],
    }),
    subscription: SUBSCRIPTION.split("/")[2],
    resourceGroup: "rg",
    vars: { size: 1 },
    labels: { team: "a" },
    overrides: [{ match: { name: "w*" }, ignore: ["tags.at"] }],
    notify: [{ url: { $secret: "https://kv.vault.azure.net/secrets/hook" }, format: "slack" }],
    resources: [
      { ...nsg, key: "nsg", exclusive: ["securityRules"], sharedLists: ["properties.securityRules"] },
      { ...entry, type: "Contoso.Things/widgets", name: "w", dependsOn: ["nsg"] },
      {
        ...entry,
        type: "Contoso.Things/gadgets",
        selector: { tags: { a: "b" }, resourceGroups: { include: ["rg-*"] } },
        body: {},
      },
    ],
  };
  const load = (name, content) => parseSets([{ name, content }]).sets[0];
  const pool = readFileSync(new URL("../../examples/pool.yaml", import.meta.url), "utf8");

  test.each([
    ["set.json", damagedFile(GOOD)],
    ["set.yaml", damagedFile(GOOD)],
    ["pool.yaml", spliced(pool)],
  ])("in a damaged %s is refused, or loads as plain JSON", async (name, file) => {
    expect(load(name, JSON.stringify(GOOD)).resources).toHaveLength(2);
    const property = fc.asyncProperty(file, async (content) => {
      const loaded = await unlessRefused(() => load(name, content));
      if (loaded) expect(JSON.parse(JSON.stringify(loaded))).toEqual(loaded);
    });
    await fc.assert(property, seeded(80));
  });

  test("keeps a body as it is, whether JSON, the yaml library or an import wrote the file", () => {
    const property = fc.property(data, (properties) => {
      const content = set([widget("w", properties)]);
      const files = { "a.json": JSON.stringify(content), "b.yaml": stringify(content), "c.yaml": yamlOf(content) };
      // The library leaves control characters unescaped, which YAML forbids, and does not quote a key `<<`.
      if (/[^\n\x20-\x7e]|<</.test(files["b.yaml"])) delete files["b.yaml"];
      for (const [name, text] of Object.entries(files)) {
        expect(JSON.stringify(load(name, text).resources[0].body.properties), name).toBe(JSON.stringify(properties));
      }
    });
    fc.assert(property, seeded(100));
  });
});

test("a damaged template is refused, or expands", async () => {
  const good = JSON.parse(readFileSync(new URL("../formats/source/main.json", import.meta.url), "utf8"));
  const inner = { resources: [good.resources[1]], outputs: { a: { type: "int", value: 1 } } };
  const module = { type: "Microsoft.Resources/deployments", name: "m", dependsOn: ["watched"], condition: true };
  good.resources = [
    good.resources[0],
    { ...module, copy: { name: "c", count: 1 }, properties: { template: inner, parameters: {} } },
  ];
  good.variables = { copy: [{ name: "list", count: 2, input: "[copyIndex('list')]" }] };
  const property = fc.asyncProperty(damagedFile(good), async (content) => {
    const file = { name: "main.json", content };
    await unlessRefused(() => isTemplateFile(file));
    const read = await unlessRefused(() => readArmJson(file));
    try {
      if (read) {
        JSON.stringify(expandTemplate({ template: read.json, scope: { subscription: "s", resourceGroup: "g" } }));
      }
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
    }
  });
  await fc.assert(property, seeded(100));
});

describe("parameters", () => {
  test("are the same with ARM's envelope, without it, and as a plain mapping in JSON or YAML", () => {
    const property = fc.property(inert, data, (name, value) => {
      const [plain, wrapped] = [value, { value }].map((it) => Object.fromEntries([[name, it]]));
      const files = [plain, wrapped, { contentVersion: "1", parameters: wrapped }].map((it) => [
        "p.json",
        JSON.stringify(it),
      ]);
      for (const [file, content] of [...files, ["p.yaml", yamlOf(plain)]]) {
        expect(JSON.stringify(readParameters({ name: file, content }))).toBe(JSON.stringify(plain));
      }
    });
    fc.assert(property, seeded(100));
  });

  test("in a damaged file are read, or refused without quoting a value", () => {
    const good = {
      contentVersion: "1",
      parameters: { a: { value: SECRET }, b: { reference: { keyVault: { id: "v" } } } },
    };
    const property = fc.property(fc.constantFrom("p.json", "p.yaml"), damagedFile(good), (name, content) => {
      try {
        JSON.stringify(readParameters({ name, content }));
      } catch (error) {
        expect([error.name, error.message.includes(SECRET)]).toEqual(["SetError", false]);
      }
    });
    fc.assert(property, seeded(100));
  });
});

/** Azure has whatever is asked for. */
function reader() {
  const cloud = {
    get: async ({ id }) => ({ kind: "present", body: { id, ...nsg.body } }),
    providerTypes: async () => ({ kind: "types", types: [] }),
  };
  return new ImportReader(cloud, new Notes());
}

async function imported(read) {
  const from = reader();
  const found = await read(from);
  return found.length === 0 ? "" : yamlOf(setOf(found, "imported", from.notes));
}

describe("a Terraform state", () => {
  const azapi = {
    id: widget("w").id,
    type: "Contoso.Things/widgets@2024-05-01",
    body: '{"properties":{"size":1}}',
    identity: [{ type: "UserAssigned", identity_ids: ["/subscriptions/s"] }],
  };
  const group = { id: nsg.id, note: SECRET, security_rule: [{ name: "https" }], tags: { a: "b" } };
  const block = (type, instance) => ({ module: "module.m", mode: "managed", type, name: "n", instances: [instance] });
  const STORED = {
    version: 4,
    outputs: { a: { sensitive: true, value: SECRET } },
    resources: [
      block("azapi_resource", { index_key: 0, attributes: azapi }),
      block("azurerm_network_security_group", { attributes: group, sensitive_attributes: [[{ value: "note" }]] }),
    ],
  };
  const shown = (type, values) => ({
    address: `${type}.n`,
    mode: "managed",
    type,
    values,
    sensitive_values: { note: true },
  });
  const child_modules = [{ resources: [shown("azurerm_network_security_group", group)] }];
  const SHOWN = {
    format_version: "1.0",
    values: { root_module: { resources: [shown("azapi_resource", azapi)], child_modules } },
  };
  const importOf = (content) => imported((from) => fromTerraform(from, parseState({ name: "state", content })));

  test.each([STORED, SHOWN])("that is damaged is refused, or imports without its secret: %#", async (good) => {
    expect(await importOf(JSON.stringify(good))).toMatch(/size.*https|https.*size/s);
    const property = fc.asyncProperty(damagedFile(good), async (content) => {
      expect((await unlessRefused(() => importOf(content))) ?? "").not.toContain(SECRET);
    });
    await fc.assert(property, seeded(100));
  });

  test("gives each instance an address that reports recognise, and that holds its key", () => {
    const property = fc.property(fc.oneof(anyText, fc.nat()), (key) => {
      const content = JSON.stringify({ version: 4, resources: [block("azurerm_subnet", { index_key: key })] });
      const [{ address }] = parseState({ name: "state", content }).instances;
      expect(terraformAddressIn(address)).toBe(address);
      expect(JSON.parse(address.slice("module.m.azurerm_subnet.n".length))).toEqual([key]);
    });
    fc.assert(property, seeded(100));
  });
});

test("damaged what-if output is refused, or imports as YAML that can be read", async () => {
  const properties = { ...nsg.body.properties, label: "[reference('a').b]", list: [{ name: "a", key: "*******" }] };
  const after = { ...nsg.body, id: nsg.id, apiVersion: nsg.apiVersion, tags: { a: "b" }, properties };
  const good = {
    status: "Succeeded",
    diagnostics: [{ code: "NestedDeploymentShortCircuited", target: "m", message: "skipped" }],
    potentialChanges: [{ resourceId: widget("w").id }],
    changes: [{ resourceId: nsg.id, changeType: "Create", after }],
  };
  const importOf = (content) => imported((from) => fromWhatIf(from, parseWhatIf({ name: "what-if.json", content })));
  expect(await importOf(JSON.stringify(good))).toContain("https");
  await fc.assert(
    fc.asyncProperty(damagedFile(good), async (content) => {
      const text = await unlessRefused(() => importOf(content));
      if (text) expect(parse(text).resources).toEqual(expect.any(Array));
    }),
    seeded(100),
  );
});
