/** Inputs that a long run found, and that the fixed seed does not draw. */
import { expect, test } from "vitest";
import { cell } from "../../src/cli/audit/csv.ts";
import { compare } from "../../src/diff/compare.ts";
import { seal } from "../../src/diff/seal.ts";
import { changeRecordsIn } from "../../src/observe/authors/change-records.ts";
import { azapiDeclaration } from "../../src/sources/terraform/azapi.ts";
import { yamlOf } from "../../src/sources/yaml.ts";
import { parseId } from "../../src/spec/id.ts";
import { parseSets } from "../../src/spec/load.ts";
import { set, widget } from "../support/estate.ts";

const { id } = widget("w");

test("a number after a line break stays text in a spreadsheet", () => {
  expect(cell("\r0")).toBe('"\'\n0"');
});

test("an import keeps a key `<<`", () => {
  const properties = { "<<": { a: 1 } };
  const { sets } = parseSets([{ name: "a.yaml", content: yamlOf(set([widget("w", properties)])) }]);
  expect(sets[0].resources[0].body.properties).toEqual(properties);
});

test("a secret in a list is paired with its own item, and not with a blank before it", () => {
  const [type, digest, observed] = ["A.B/c", String, { properties: { password: [null, "a"] } }];
  const desired = seal(type, observed, digest);
  expect(compare({ id, type, apiVersion: "1", desired, observed, digest }).differences).toEqual([]);
});

test("an id or an azapi body that is too deep to walk is not read", () => {
  expect(parseId(id + "/a/b".repeat(20_000))).toBeUndefined();
  const body = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`;
  expect(azapiDeclaration({ type: "A.B/c@2024-01-01", body })).toBeUndefined();
});

test("a change record's type is cut like its other details", () => {
  const properties = {
    targetResourceId: id,
    changeType: "x".repeat(999),
    changeAttributes: { timestamp: "2026-01-01" },
  };
  expect(changeRecordsIn([{ properties }])[0].change.operation).toHaveLength(256);
});
