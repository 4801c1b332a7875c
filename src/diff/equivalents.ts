/**
 * Recognises a value that Azure shows in place of the declared one: a fuller name, a build of a version, a multiple.
 * Unlike the spellings in `values.ts` these hold in one direction, and are not proof enough for a selector to delete.
 */
import { type Path, valueAt } from "../spec/path.ts";
import { entryAt, isInTags, keyAt, nameOf, patternOf } from "../spec/patterns.ts";
import type { DiffScope } from "./field-pair.ts";
import { isInstant, isUserData, type JsonScalar } from "./values.ts";

export function isEquivalent(scope: DiffScope, path: Path, desired: JsonScalar, observed: JsonScalar): boolean {
  if (isInTags(path) || isUserData(path)) return false;
  if (typeof observed === "number") {
    return Number(desired) * scaleAt(scope, path) === observed && desired !== "" && typeof desired !== "boolean";
  }
  if (typeof observed !== "string" || typeof desired !== "string") return false;
  return [isSameRegion, isSameVersion, isQualifiedName, isSameSecond].some((holds) => holds(path, desired, observed));
}

/** The factor by which a GET multiplies the number at this path. */
function scaleAt({ facts, observed }: Pick<DiffScope, "facts" | "observed">, path: Path): number {
  const scaled = entryAt(facts.scaled, path);
  return scaled !== undefined && valueAt(observed, patternOf(scaled.when)) === true ? scaled.by : 1;
}

/** The fields in which an item of a list such as `targetRegions` or `versions` holds its own value. */
const OWN_VALUE = /^(name|value|id)$/;

/** What the value is of: the field's name, or for `targetRegions[*].name` the list's. */
function subjectOf(path: Path): string {
  return OWN_VALUE.test(keyAt(path, -1)) ? nameOf(path.slice(0, -1)) : nameOf(path);
}

function isSameRegion(path: Path, desired: string, observed: string): boolean {
  if (!/location|region|^geo/i.test(subjectOf(path))) return false;
  const [a, b] = [desired, observed].map((text) => text.toLowerCase().replaceAll(" ", ""));
  return a === b && /^[a-z]+\d?[a-z]*$/.test(a ?? "");
}

/** `1.29.4` is `v1.29.4`, and `4.0` is the build `4.0.3000.1`. A patch such as `1.29.2` can be chosen, so is not `1.29`. */
function isSameVersion(path: Path, desired: string, observed: string): boolean {
  if (!/versions?$/i.test(subjectOf(path))) return false;
  const [a, b] = [desired, observed].map((text) => /^v?(\d+(?:\.\d+)*)$/i.exec(text)?.[1]);
  if (a === undefined || b === undefined) return false;
  if (a.replace(/(\.0)+$/, "") === b.replace(/(\.0)+$/, "")) return true;
  return a.split(".").length === 2 && b.split(".").length === 4 && b.startsWith(`${a}.`);
}

/** Some providers put the names of its parents before the name of a child in a list, as in `account/pool/volume`. */
function isQualifiedName(path: Path, desired: string, observed: string): boolean {
  const isItemName = keyAt(path, -1) === "name" && keyAt(path, -2) === "";
  return isItemName && /^([\w.-]+\/){2,}[\w.-]+$/.test(observed) && observed.split("/").at(-1) === desired;
}

/** Some providers store a time to the second. */
function isSameSecond(_path: Path, desired: string, observed: string): boolean {
  if (!isInstant(desired) || !isInstant(observed) || /\.\d*[1-9]/.test(observed)) return false;
  const [a, b] = [desired, observed].map((text) => text.replace(/\.\d+/, "").replace(/(Z|\+00:00)$/, ""));
  return a === b;
}
