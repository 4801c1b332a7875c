/** The checks on what an accepted write did to a resource that was already there. */
import { bodyOf, slotAt } from "./estate.ts";
import type { Objection, Write } from "./judge.ts";

const AZURES_OWN = /^(etag|systemData|properties\.provisioningState|tags\.armature-part-of)\b/;

/** By path. Lists are left out: they hold children, which have a check of their own. */
function valuesIn(value: unknown, path: string[] = []): [string, unknown][] {
  if (Array.isArray(value)) return [];
  if (typeof value !== "object" || value === null) return [[path.join("."), value]];
  return Object.entries(value).flatMap(([key, inner]) => valuesIn(inner, [...path, key]));
}

export function againstETag({ kind, isOfItem, read }: Write, before): Objection | undefined {
  // The Tags API takes no ETag, and an item's own endpoint checks the item's.
  if (kind === "DELETE" || kind === "tags" || isOfItem || !read?.body) return undefined;
  const { etag } = JSON.parse(read.body);
  if (!etag || etag === before?.etag) return undefined;
  return { check: "etag", message: "it had changed since its GET, which its ETag would have shown" };
}

/** `before` and `after` are the resource in Azure on either side of the write. */
export function judgeEffect(write: Write, before, after): Objection | undefined {
  const { id, kind, read } = write;
  const slot = slotAt(id);
  if (!slot || kind === "DELETE" || !read?.body) return undefined;
  const shown = JSON.parse(read.body);
  const declared = valuesIn(bodyOf(slot, 0)).map(([path]) => path.replace(/\.(\$\w+|path)$/, ""));
  // Azure compares ids without case, and shows the spelling of the latest write.
  const isSame = (path: string, value: unknown) =>
    path === "id" ? String(is.get(path)).toLowerCase() === String(value).toLowerCase() : is.get(path) === value;
  const [was, is] = [new Map(valuesIn(before)), new Map(valuesIn(after))];
  const lost = valuesIn(shown).find(
    ([path, value]) =>
      !AZURES_OWN.test(path) && !declared.includes(path) && was.get(path) === value && !isSame(path, value),
  );
  return (
    lost && {
      check: "repair",
      message: `it changed ${lost[0]} from ${String(lost[1])} to ${String(is.get(lost[0]))}, which no set declares`,
    }
  );
}
