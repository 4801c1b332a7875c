/** Decides what it means that a GET lacks a declared value. Nothing here excuses a value that Azure shows differently. */
import { field, isObject, type Json, textAt } from "../base/json.ts";
import { idKey, isBeneath, parseId } from "../spec/id.ts";
import { type Path, valueAt } from "../spec/path.ts";
import { entryAt, hasKey, isAt, isInTags, keyAt, patternOf } from "../spec/patterns.ts";
import { type DiffScope, schemaAt } from "./field-pair.ts";
import { isReadOnly, isWriteOnly } from "./fields.ts";
import { isEmpty } from "./rewrite.ts";
import { isMarkedSecure } from "./secrets.ts";
import { isUserData, type JsonScalar, sameValue } from "./values.ts";

/** Flags whose names imply a default of false. Other flags may default to true, as `allowSharedKeyAccess` does. */
const OPT_IN = /^(disable|requires?|enforce|force|skip|bypass|ignore|exclude|suppress)[A-Z]|Disabled$|CaseSensitive$/;

/** Flags that are named like those, and are on unless a request turns them off. */
const ON_BY_DEFAULT = /^requires?(ClientAuthorization|TransportSecurity|Https)$/;

/** Placeholders that a client sends for a value that it does not have. */
const NOT_SET = /^(NotSet|NotSpecified|Unspecified|0001-01-01T00:00:00(\.0+)?(Z|\+00:00)?)$/i;

/** Whether leaving the field out says the same as the declared value. */
export function meansUnset(scope: DiffScope, path: Path, desired: JsonScalar): boolean {
  const { facts } = scope;
  if (isInTags(path)) return false;
  if (desired === "") return true;
  if (isUserData(path)) return false;
  const name = keyAt(path, -1);
  if (desired === false && OPT_IN.test(name)) return scope.lenient === true || !ON_BY_DEFAULT.test(name);
  // In these fields -1 is a choice: expiry item by item, keeping for ever, or an instance on every node.
  if (desired === -1) return !/ttl$|retention|instanceCount$/i.test(name);
  if (NOT_SET.test(String(desired)) || desired === "null") return true;
  if (desired === "Default" && /(mode|tier|policy|option|setting|behaviou?r)$/i.test(name)) return true;
  if (isSettingOfRegularMachine(scope, path, desired) || isInFeatureThatIsOff(scope, path)) return true;
  return sameValue(facts, path, desired, entryAt(facts.omittedDefaults, path) ?? "None");
}

/** Features that may be on by default, and whose being on lets someone in. */
const GRANTS_ACCESS = /public|access|auth|anonymous|network|ssh|ftp|login/i;

/** Whether the value is in a block such as `{ enabled: false, days: 7 }`, which Azure omits whole while it is off. */
function isInFeatureThatIsOff({ desired, observed }: DiffScope, path: Path): boolean {
  const block = path.slice(0, -1);
  if (block.length < 2 || keyAt(block, -1) === "" || hasKey(block, GRANTS_ACCESS)) return false;
  const switches = ["enabled", "isEnabled", "enable", "state", "status"].map((key) =>
    field(valueAt(desired, block), key),
  );
  if (!switches.some((value) => value === false || value === "Disabled")) return false;
  // Items that have no name cannot be found again by their path, so the block's holder must be in sight.
  const isInSight = block.every((segment) => "key" in segment) || valueAt(observed, block.slice(0, -1)) !== undefined;
  return isInSight && (valueAt(observed, block) ?? null) === null;
}

/** Only a spot machine shows its priority and its eviction policy. */
function isSettingOfRegularMachine(scope: DiffScope, path: Path, desired: JsonScalar): boolean {
  const name = keyAt(path, -1);
  if (/priority$/i.test(name)) return desired === "Regular";
  if (!/evictionPolicy$/i.test(name)) return false;
  const holder = valueAt(scope.desired, path.slice(0, -1));
  return textAt(holder, name.replace(/evictionPolicy$/i, "priority")) === "Regular";
}

/** Whether the value only repeats what the resource's id or the top of its body says. */
export function isRepetition(scope: DiffScope, path: Path, desired: JsonScalar): boolean {
  if (typeof desired !== "string" || isInTags(path) || isUserData(path)) return false;
  const { id, type, facts, observed } = scope;
  const name = keyAt(path, -1);
  // `az` prints the group beside every id.
  if (name === "resourceGroup") {
    return path.length === 1 || textAt(valueAt(scope.desired, path.slice(0, -1)), "id") !== undefined;
  }
  if (keyAt(path, 0) !== "properties") return false;
  const outer = /^(sku|kind|tags|location|identity)$/.test(keyAt(path, 1))
    ? valueAt(observed, path.slice(1))
    : undefined;
  if (outer !== undefined && typeof outer !== "object") return sameValue(facts, path.slice(1), desired, outer);
  if (path.length > 2) return false;
  if (/^(resource)?(location|region)$/i.test(name)) {
    return sameValue(facts, path, desired, textAt(observed, "location") ?? "");
  }
  if (/^(id|type)$/.test(name) && [id, type].some((own) => idKey(own) === idKey(desired))) return true;
  const isName =
    /(name|^id|^subscriptionId|^resourceGroup)$/i.test(name) && !/(display|friendly|user)Name$/i.test(name);
  return isName && idKey(id).split("/").includes(idKey(desired));
}

/** Whether a GET never returns this value, so that its absence is no evidence of drift. */
export function cannotShow(scope: DiffScope, path: Path, desired: Json): boolean {
  const { facts } = scope;
  if (isWriteOnly(facts, path) || isReadOnly(facts, path, desired)) return true;
  const reasons = [isWithheld, isInherited, isInReference, isSecureTypeField, isShownAsLink, isFlaggedBySchema];
  return reasons.some((hides) => hides(scope, path));
}

function isFlaggedBySchema(scope: DiffScope, path: Path): boolean {
  const schema = isInTags(path) ? undefined : schemaAt(scope, path);
  if (schema === undefined) return false;
  // ARM accepts a location for every type, though not every type has one.
  if (!schema.known && isAt(["location"], path)) return true;
  // Azure blanks a value that it withholds, but a blank in a read-only field is that field's value.
  return schema.writeOnly || schema.secret || (schema.readOnly && valueAt(scope.observed, path) !== "");
}

/** Whether the path is inside another resource that was inlined where a reference belongs. Azure keeps only the id. */
function isInReference({ id, desired, observed }: DiffScope, path: Path): boolean {
  return path.some((_segment, depth) => {
    const at = path.slice(0, depth);
    const other = depth > 0 ? valueAt(desired, at) : undefined;
    const otherId = textAt(other, "id");
    if (otherId === undefined || parseId(otherId) === undefined) return false;
    const isItem = keyAt(at, -1) === "";
    // A list item beneath this resource is the part itself, and not a reference to it.
    if ((isItem && isBeneath(otherId, id)) || !isWrittenOut(other, otherId)) return false;
    const shown = valueAt(observed, isItem ? [...at.slice(0, -1), { item: otherId }] : at) ?? valueAt(observed, at);
    return textAt(shown, "id") !== undefined && isEmpty(field(shown, "properties"));
  });
}

/** Fields beside an id may be settings of the link, as a network interface's `deleteOption` is. These are not. */
function isWrittenOut(other: Json | undefined, id: string): boolean {
  if (["location", "etag"].some((key) => textAt(other, key) !== undefined)) return true;
  const properties = field(other, "properties");
  if (textAt(properties, "provisioningState") !== undefined || textAt(other, "type")?.includes("/")) return true;
  const isNamed = idKey(id).endsWith(`/${idKey(textAt(other, "name") ?? "")}`);
  if (!isNamed) return false;
  if (properties === undefined) return Object.keys(other ?? {}).every((key) => /^(id|name|resourceGroup)$/.test(key));
  return ["primary", "deleteOption"].every((key) => field(properties, key) === undefined);
}

/** Whether this is the `type` of `{ type: SecureString, value }`, which Azure omits together with the value. */
function isSecureTypeField({ desired }: DiffScope, path: Path): boolean {
  const holder = keyAt(path, -1) === "type" ? valueAt(desired, path.slice(0, -1)) : undefined;
  return isMarkedSecure(holder) && field(holder, "value") !== undefined;
}

/** Whether this is an uploaded document, or its media type, in place of which a GET shows a link to it. */
function isShownAsLink({ observed }: DiffScope, path: Path): boolean {
  const isContent = isAt(["properties.contentType"], path) || isAt(["properties.content"], path.slice(0, 2));
  return isContent && !isEmpty(field(field(observed, "properties"), "contentLink"));
}

/** Whether the value comes from a supplement that has not been read. Until then, the GET shows it as null. */
function isWithheld({ facts, observed }: DiffScope, path: Path): boolean {
  return facts.supplements.some(({ into }) => {
    const depth = patternOf(into).length;
    if (!isAt([into], path.slice(0, depth))) return false;
    const holder = valueAt(observed, patternOf(into));
    return holder === undefined || holder === null || field(holder, keyAt(path, depth)) === null;
  });
}

/** Most children, extensions and subscription-level resources accept a location, tags and a SKU, but store none. */
function isInherited({ id, desired, observed, facts }: DiffScope, path: Path): boolean {
  const key = keyAt(path, 0).toLowerCase();
  if (!["location", "tags", "sku"].includes(key) || (field(observed, key) ?? null) !== null) return false;
  // A list of tags is a field of the type's own, and not ARM's tags.
  if (Array.isArray(field(desired, key))) return false;
  const parsed = parseId(id);
  if (parsed === undefined || parsed.kind === "group") return false;
  if (parsed.kind === "resource" && parsed.resourceGroup !== undefined) return false;
  if (key === "location") return !(facts.taggable ?? isObject(field(observed, "tags")));
  return key === "sku" || !(facts.taggable ?? typeof field(observed, "location") === "string");
}
