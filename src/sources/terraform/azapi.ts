/** The declaration that an `azapi_resource` holds, which is already an ARM body. Pure. */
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
import { isEmpty, objectOf } from "../../diff/rewrite.ts";
import { stringsIn } from "./state.ts";

/** A body in a string escapes the limit on the depth of the state, and is walked recursively too. */
const MAX_DEPTH = 200;

/** Undefined if the attributes lack a versioned type or a readable body. */
export function azapiDeclaration(attributes: JsonObject): { apiVersion: string; body: JsonObject } | undefined {
  const apiVersion = /@(\d{4}-\d\d-\d\d(-[\w.-]+)?)$/.exec(textAt(attributes, "type") ?? "")?.[1];
  // Version 1 of the provider keeps the body as JSON in a string.
  const body = typeof attributes.body === "string" ? tryParseJson(attributes.body) : (attributes.body ?? {});
  if (apiVersion === undefined || !isObject(body) || nestsDeeperThan(body, MAX_DEPTH)) return undefined;
  const { location, tags, identity } = attributes;
  const beside = Object.entries({ location, tags, identity: identityOf(listOf(identity)[0]) });
  return { apiVersion, body: { ...objectOf(beside.filter(([, value]) => !isEmpty(value))), ...body } };
}

function identityOf(block: Json | undefined): JsonObject {
  const ids = stringsIn(field(block, "identity_ids"));
  return objectOf([
    ["type", textAt(block, "type")],
    ["userAssignedIdentities", ids.length > 0 ? Object.fromEntries(ids.map((id) => [id, {}])) : undefined],
  ]);
}
