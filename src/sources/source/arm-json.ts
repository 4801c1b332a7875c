/** Reads templates and parameters files, which ARM accepts in a looser form than JSON. */
import { parse } from "jsonc-parser";
import { field, isObject, type Json, textAt } from "../../base/json.ts";
import { decode, type InputFile, type SourceText, sourceOf } from "../../spec/decode.ts";
import { parseJson } from "../../spec/parse-json.ts";
import { refusal, type SourceLocation, type Trail } from "../../spec/problems.ts";
import { jsonOf, offsetAt } from "../../spec/tree.ts";

export interface LocatedJson {
  json: Json;
  locationOf: (trail: Trail) => SourceLocation;
}

/** A missing end matches too, so that the search stays linear. */
const STRING_OR_COMMENT = /"[^"\\]*(?:\\.[^"\\]*)*"?|\/\/[^\n]*|\/\*.*?(?:\*\/|$)/gs;

/** Escapes the line breaks and tabs in strings. Each break is repeated after its string, so line numbers hold. */
function withStrictStrings(file: InputFile): SourceText {
  const text = decode(file).text.replace(STRING_OR_COMMENT, (token) =>
    token.startsWith('"') && /[\n\t]/.test(token)
      ? token.replaceAll("\n", "\\n").replaceAll("\t", "\\t") + token.replace(/[^\n]/g, "")
      : token,
  );
  return sourceOf(file.name, text);
}

/** As in ARM, the last of a repeated key counts. Throws `SetError`. */
export function readArmJson(file: InputFile): LocatedJson {
  const source = withStrictStrings(file);
  const [tree] = parseJson(source).documents;
  if (tree === undefined) throw refusal(source.locationOf(0), "the file is empty");
  return { json: jsonOf(tree), locationOf: (trail) => source.locationOf(offsetAt(tree, trail)) };
}

/** Tolerates syntax errors, so that a broken template is reported as a template and not as a set. */
export function isTemplateFile(file: InputFile): boolean {
  if (/\.bicep(param)?$/i.test(file.name)) return true;
  if (/\.ya?ml$/i.test(file.name) || !/deploymentTemplate|contentVersion|predictedResources/i.test(decode(file).text)) {
    return false;
  }
  const { text } = withStrictStrings(file);
  try {
    return isTemplate(parse(text) as Json | undefined);
  } catch {
    // The tolerant parser throws only when it runs out of stack. Reading the file then says that it is too deep.
    return true;
  }
}

export function isTemplate(json: Json | undefined): boolean {
  if (!isObject(json) || field(json, "kind") !== undefined) return false;
  const has = (key: string): boolean => field(json, key) !== undefined;
  return (
    /deploymentTemplate/i.test(textAt(json, "$schema") ?? "") ||
    isSnapshot(json) ||
    (has("contentVersion") && has("resources"))
  );
}

export function isSnapshot(json: Json): boolean {
  return field(json, "predictedResources") !== undefined;
}
