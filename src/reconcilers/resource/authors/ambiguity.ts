/**
 * An event does not say what its write changed. When a read shows several changes, a person's event may stand for one
 * of them and a trusted write with no event for the rest. This file tells when that can be so. Pure.
 */
import { parseIsoTime } from "../../../base/iso-time.ts";
import { canonical, field, isObject, type Json, textAt } from "../../../base/json.ts";
import { factsOf } from "../../../catalog/facts.ts";
import { isVolatile } from "../../../diff/fields.ts";
import { touches } from "../../../diff/learn.ts";
import { rewriteFields } from "../../../diff/rewrite.ts";
import { sendableRule } from "../../../diff/writable.ts";
import { canCause, type Deviation } from "../../../observe/authors/causes.ts";
import { isTrustedName } from "../../../observe/authors/claims.ts";
import { type Path, valueAt } from "../../../spec/path.ts";
import { isInTags, isWithin, keyAt } from "../../../spec/patterns.ts";
import { OWNER_TAG } from "../../../spec/tags.ts";
import type { Attribution } from "../../../state/attributions.ts";
import type { Change } from "../../../state/status.ts";
import type { Facts } from "../model.ts";

/** What a read shows to have changed since the read before it. */
export interface Movement {
  fresh: readonly Deviation[];
  gone: readonly Attribution[];
  /** The fields that are not compared have changed, or have not been seen before. */
  elsewhere: boolean;
}

/** Whether `causes`, the events that can have caused a fresh deviation, may not be all that wrote the resource. */
export function isAmbiguous(
  facts: Facts,
  deviation: Deviation,
  { fresh, gone, elsewhere }: Movement,
  causes: readonly Change[],
): boolean {
  if (showsTrustedWrite(facts)) return true;
  // A resource that comes or goes is one change, however many fields it has.
  if (fresh.some(({ mark }) => mark === "absent" || mark === "present")) return false;
  const path = deviation.difference?.path ?? "";
  const others = [
    ...fresh.filter((it) => it !== deviation),
    ...gone.filter(({ difference }) => !difference || !touches([difference.path], path)),
  ];
  const { id } = facts.task.declaration;
  return elsewhere || others.some((it) => causes.length === 0 || causes.some((cause) => canCause(cause, id, it)));
}

/** Some types say in `systemData` who made them and who wrote them last. Unlike Azure's logs, that is never late. */
function showsTrustedWrite({ task, record: { readAt = 0 }, finding }: Facts): boolean {
  const systemData = finding.kind === "present" ? field(finding.subject.observed, "systemData") : undefined;
  return ["created", "lastModified"].some(
    (verb) =>
      parseIsoTime(textAt(systemData, `${verb}At`)) > readAt &&
      isTrustedName(textAt(systemData, `${verb}By`) ?? "", task.declaration.policy.trustedWriters ?? []),
  );
}

/** A keyed digest of the settings in which a change makes no difference from the declaration, such as undeclared tags. */
export function digestOfUncompared({ task, finding }: Facts, deviations: readonly Deviation[]): string | undefined {
  if (finding.kind !== "present") return undefined;
  const { type, desired, observed, exact, digest } = finding.subject;
  const { ignore, sharedLists } = task.declaration;
  const facts = factsOf(type);
  const differing = [...deviations, ...(finding.accepted ?? [])].flatMap(({ difference }) => difference?.path ?? []);
  const isCompared = (path: Path): boolean =>
    !isWithin([...ignore, ...sharedLists], path) &&
    [desired, exact?.baseline ?? {}].some((body) => isLeaf(valueAt(body, path)));
  const rule = sendableRule(facts, (value, path) => {
    // Any full PUT drops our tag, so its loss is no change of its own.
    if (isInTags(path) && keyAt(path, 1).toLowerCase() === OWNER_TAG) return undefined;
    if (isVolatile(facts, path, value) || isWithin(differing, path) || isCompared(path)) return undefined;
    return value;
  });
  return digest(canonical(leavesOf(rewriteFields(facts, observed, [], rule)).sort()));
}

function isLeaf(value: Json | undefined): boolean {
  return value !== undefined && value !== null && !isObject(value);
}

/** An empty object or list counts as none, because removing a difference can leave one behind. */
function leavesOf(value: Json, path = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, `${path}[]`));
  if (!isObject(value)) return [`${path}=${canonical(value)}`];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, `${path}.${key}`));
}
