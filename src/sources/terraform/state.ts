/**
 * Reads the resource instances of a Terraform state file, or of `terraform show -json`. Pure.
 * Both hold secrets in clear text, so no error here quotes its input.
 */
import { visit } from "jsonc-parser";
import {
  field,
  isObject,
  type Json,
  type JsonObject,
  listOf,
  nestsDeeperThan,
  textAt,
  tryParseJson,
} from "../../base/json.ts";
import { decode, type InputFile, type SourceText, syntaxError } from "../../spec/decode.ts";
import { refusal } from "../../spec/problems.ts";

/** One instance of a resource or data source. A block with `count` or `for_each` has several. */
export interface Instance {
  /** Such as `module.net.azurerm_subnet.this["web"]`. */
  address: string;
  type: string;
  /** `deposed`: replaced under `create_before_destroy`, and waiting to be destroyed. */
  mode: "managed" | "data" | "deposed";
  attributes: JsonObject;
  /** The values in `attributes` that Terraform marks as sensitive. */
  sensitive: Json[];
}

export interface TerraformState {
  instances: Instance[];
  sensitiveOutputs: Json[];
}

const ADVICE = "give a state file, or the output of terraform show -json";

/** Deeper input is refused, because the functions that walk it are recursive. */
const MAX_DEPTH = 200;

type Refuse = (cause: string) => never;

export function parseState(file: InputFile): TerraformState {
  const source = decode(file);
  const refuse: Refuse = (cause) => {
    throw refusal(source.locationOf(0), `${cause}; ${ADVICE}`);
  };
  if (source.text.trim() === "") refuse("this is empty");
  const root = tryParseJson(source.text) ?? refuseSyntax(source, refuse);
  if (!isObject(root)) refuse("this is not a Terraform state");
  if (nestsDeeperThan(root, MAX_DEPTH)) refuse("this is nested too deeply to be a state");
  if ("planned_values" in root) refuse("this is a plan, not a state");
  if ("encrypted_data" in root) refuse("this state is encrypted");
  if ("backend" in root) refuse("this only says where the state is kept");

  if (typeof root.format_version === "string") {
    if (!/^[01]\./.test(root.format_version)) refuse("this format_version is newer than 1");
    const instances = shownInstances(field(root.values, "root_module"), refuse);
    return { instances, sensitiveOutputs: sensitiveIn(field(root.values, "outputs")) };
  }
  if (typeof root.version !== "number") refuse("this is not a Terraform state");
  if (root.version !== 4) refuse("only version 4 of the state format can be read");
  const instances = objectsIn(root, "resources", refuse).flatMap((block) => storedInstances(block, refuse));
  return { instances, sensitiveOutputs: sensitiveIn(root.outputs) };
}

/** Finds the line of a syntax error with another parser, because `JSON.parse` reports it by quoting the text. */
function refuseSyntax(source: SourceText, refuse: Refuse): never {
  let depth = 0;
  const open = (): void => {
    if (++depth > MAX_DEPTH) refuse("this is nested too deeply to be a state");
  };
  const close = (): void => {
    depth--;
  };
  const onError = (_code: unknown, offset: number): never => {
    throw syntaxError(source, offset, `not valid JSON; ${ADVICE}`);
  };
  const visitor = { onObjectBegin: open, onArrayBegin: open, onObjectEnd: close, onArrayEnd: close, onError };
  visit(source.text, visitor, { disallowComments: true });
  return refuse("this is not a Terraform state");
}

function objectsIn(holder: Json | undefined, key: string, refuse: Refuse): JsonObject[] {
  const items = field(holder, key) ?? [];
  return Array.isArray(items) && items.every(isObject) ? items : refuse(`"${key}" is not a list of objects`);
}

function requiredText(resource: JsonObject, key: string, refuse: Refuse): string {
  return textAt(resource, key) || refuse(`a resource has no "${key}"`);
}

function modeOf(resource: JsonObject, deposedKey: Json | undefined, refuse: Refuse): Instance["mode"] {
  const mode = requiredText(resource, "mode", refuse);
  if (mode === "data") return mode;
  if (mode !== "managed") refuse('a resource\'s "mode" is neither managed nor data');
  return deposedKey ? "deposed" : "managed";
}

function sensitiveIn(outputs: Json | undefined): Json[] {
  const all = isObject(outputs) ? Object.values(outputs) : [];
  return all.filter((output) => field(output, "sensitive") === true).map((output) => field(output, "value") ?? null);
}

function shownInstances(module: Json | undefined, refuse: Refuse): Instance[] {
  const own = objectsIn(module, "resources", refuse).map((resource) => ({
    address: requiredText(resource, "address", refuse),
    type: requiredText(resource, "type", refuse),
    mode: modeOf(resource, resource.deposed_key, refuse),
    attributes: isObject(resource.values) ? resource.values : {},
    sensitive: markedIn(resource.values, resource.sensitive_values),
  }));
  return [...own, ...objectsIn(module, "child_modules", refuse).flatMap((child) => shownInstances(child, refuse))];
}

/** `sensitive_values` has the shape of the values, with `true` in place of each sensitive one. */
function markedIn(value: Json | undefined, marks: Json | undefined): Json[] {
  if (marks === true) return [value ?? null];
  if (Array.isArray(marks)) return marks.flatMap((mark, at) => markedIn(listOf(value)[at], mark));
  return isObject(marks) ? Object.entries(marks).flatMap(([key, mark]) => markedIn(field(value, key), mark)) : [];
}

function storedInstances(block: JsonObject, refuse: Refuse): Instance[] {
  const type = requiredText(block, "type", refuse);
  const name = [textAt(block, "module"), type, requiredText(block, "name", refuse)].filter(Boolean).join(".");
  return objectsIn(block, "instances", refuse).map((instance) => {
    const stored = instance.attributes ?? instance.attributes_flat;
    const entries = Object.entries(isObject(stored) ? stored : {});
    const attributes = Object.fromEntries(entries.map(([key, value]) => [key, withoutType(value)]));
    const index = instance.index_key ?? undefined;
    return {
      address: index === undefined ? name : `${name}[${JSON.stringify(index)}]`,
      type,
      mode: modeOf(block, instance.deposed, refuse),
      attributes,
      sensitive: listOf(instance.sensitive_attributes).map((path) => listOf(path).reduce(stepInto, attributes)),
    };
  });
}

/** A state file stores a dynamic value, such as azapi's `body`, as `{ value, type }`. */
function withoutType(value: Json): Json {
  return isObject(value) && Object.keys(value).sort().join() === "type,value" ? (value.value ?? null) : value;
}

/** Follows one step of a path in `sensitive_attributes`. A step into a set has no key, and gives the whole set. */
function stepInto(holder: Json, step: Json): Json {
  const key = withoutType(field(step, "value") ?? null);
  if (typeof key !== "string" && typeof key !== "number") return holder;
  return (Array.isArray(holder) ? holder[Number(key)] : field(holder, String(key))) ?? null;
}

/** Every string in a value, at any depth. */
export function stringsIn(value: Json | undefined): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}
