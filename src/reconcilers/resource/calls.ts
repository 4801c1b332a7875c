/** Plans the ARM call that carries out a write. An update is planned by `repair/plan.ts`. Pure. */
import type { JsonObject } from "../../base/json.ts";
import type { UnseenList } from "../../catalog/repairs/model.ts";
import { createBody, isTagPath, patchBody, tagChanges } from "../../diff/merge.ts";
import type { Difference } from "../../diff/model.ts";
import type { Path } from "../../spec/path.ts";
import { OWNER_TAG, tagOf, tagsOf } from "../../spec/tags.ts";
import { isMatch } from "../../state/declarations.ts";
import type { CallSummary, WriteKind } from "../../state/resource-record.ts";
import { differencesOf, type Facts, type Present, type WriteAction } from "./model.ts";
import { takesOwnerTag } from "./ownership.ts";
import { repairOf } from "./repair.ts";
import { isPlannedSelector } from "./selector-writes.ts";

export type PlannedCall = (
  | { method: "PUT" | "PATCH"; body: JsonObject; child?: string; ifMatch?: string; ifAbsent?: boolean }
  | { method: "DELETE" }
  /** The Tags API. For a type that lacks it, `fallback` is a PATCH of the resource. */
  | { method: "tags"; operation: "Merge" | "Delete"; names: Record<string, string>; fallback?: PlannedCall }
) & {
  setsOwnerTag: boolean;
  /** It does only part of what is wanted, and another write must follow. */
  partial?: true;
  /** The differences that it is meant to mend, if not all. */
  mends?: Difference[];
  /** For an update that is narrower than a PUT of the resource: the parts that it writes. */
  replaces?: Path[];
  /** Undeclared fields that are left out because Azure has refused them. */
  omitted?: string[];
  /** Lists that must be read, and the call planned again, before it is sent. */
  reads?: UnseenList[];
  /** What a PUT would lose, where that is why this call was chosen. */
  withheld?: string[];
};

/** No call can be made without losing what Azure holds at these paths and does not show. */
export interface NoSafeCall {
  method: "none";
  withheld: string[];
}

type Wanted = Pick<WriteAction, "write" | "purpose">;

export function carriesBody(write: WriteKind): boolean {
  return write === "create" || write === "update" || write === "retag";
}

/** The call may hold secrets: in clear if it takes them from `desired`, or else sealed. */
export function planCall(
  facts: Facts,
  { write, purpose }: Wanted,
  desired: JsonObject = facts.finding.desired.body,
): PlannedCall | NoSafeCall {
  const { task, record, finding } = facts;
  const { declaration } = task;
  const present = finding.kind === "present" ? finding : undefined;
  const observed = present?.subject.observed;
  const owner = write === "create" ? undefined : record.owner;
  const setsOwnerTag = finding.kind !== "unreadable" && takesOwnerTag(declaration, owner, observed ?? desired);
  const ownerTag = { [OWNER_TAG]: declaration.set };
  const ifMatch = present?.etag;
  const tagged = (body: JsonObject): JsonObject =>
    !setsOwnerTag || tagOf(body, OWNER_TAG) === declaration.set
      ? body
      : { ...without(body, "tags"), tags: { ...without(tagsOf(body), OWNER_TAG), ...ownerTag } };

  if (write === "delete") return { method: "DELETE", setsOwnerTag: false };
  if (write === "mark" || write === "unmark") {
    const marks = write === "mark";
    // The fallback is never a PUT, which could reset what a GET does not show. No tag is worth that.
    const body = { tags: { ...without(tagsOf(observed ?? {}), OWNER_TAG), ...(marks && ownerTag) } };
    const fallback = { method: "PATCH", body, ifMatch, setsOwnerTag } as const;
    const operation = marks ? "Merge" : "Delete";
    return { method: "tags", operation, names: ownerTag, fallback, setsOwnerTag: marks && setsOwnerTag };
  }
  if (present === undefined) {
    const body = tagged(createBody(declaration.type, desired));
    return { method: "PUT", body, ifAbsent: write === "create", setsOwnerTag };
  }
  if (write === "retag") return tagsCall(present, desired, setsOwnerTag ? ownerTag : undefined);

  const { repair, omitted } = repairOf({ ...facts, finding: present }, purpose);
  const { outstanding } = present;
  if (
    isMatch(declaration) &&
    !isPlannedSelector(declaration) &&
    !(repair.kind === "call" && repair.call.method === "PATCH")
  ) {
    // Release 0.1.0 sent only this PATCH for a selector, and an upgrade alone must not turn it into a PUT.
    return { method: "PATCH", body: patchBody({ ...present.subject, desired }), ifMatch, setsOwnerTag };
  }
  if (repair.kind === "withheld") return { method: "none", withheld: repair.withheld };
  if (repair.kind === "tags") {
    const mends = outstanding.filter(({ path }) => isTagPath(path));
    const call = tagsCall(present, desired, undefined);
    const isDone = ({ kind }: Difference): boolean => !call.partial || kind === "changed" || kind === "missing";
    return { ...call, partial: true, mends: mends.filter(isDone), replaces: [[{ key: "tags" }]] };
  }
  const { childEtag, ...call } = repair.call;
  const planned = { ...call, withheld: repair.withheld, partial: call.mends.length < outstanding.length || undefined };
  if (call.replaces) return { ...planned, ifMatch: call.child ? childEtag : ifMatch, setsOwnerTag: false };
  return { ...planned, body: tagged(call.body), ifMatch, omitted, setsOwnerTag };
}

/** One call can add tags or remove them, not both. Replacing them all could undo somebody's tag of a moment ago. */
function tagsCall(
  { subject }: Present,
  desired: JsonObject,
  ownerTag: Record<string, string> | undefined,
): PlannedCall {
  const { set: added, remove } = tagChanges({ ...subject, desired });
  if (Object.keys(added).length === 0) {
    return { method: "tags", operation: "Delete", names: remove, setsOwnerTag: false };
  }
  return {
    method: "tags",
    operation: "Merge",
    names: { ...added, ...ownerTag },
    setsOwnerTag: ownerTag !== undefined,
    partial: Object.keys(remove).length > 0 || undefined,
  };
}

/** The call as history and a dry run show it. Undefined unless it mends differences. */
export function summaryOf({ finding }: Facts, call: PlannedCall): CallSummary | undefined {
  if (finding.kind !== "present" || call.method === "DELETE") return undefined;
  const paths = (call.mends ?? differencesOf(finding)).map(({ path }) => path);
  if (call.method !== "tags") return { method: call.method, endpoint: call.child, paths };
  return paths.length > 0
    ? { method: "PATCH", endpoint: "providers/Microsoft.Resources/tags/default", paths }
    : undefined;
}

/** All the calls that a write would take, if each one mends what it is meant to. */
export function foreseeCalls(facts: Facts, wanted: Wanted): CallSummary[] {
  const { finding } = facts;
  const call = planCall(facts, wanted);
  const summary = call.method === "none" ? undefined : summaryOf(facts, call);
  if (call.method === "none" || summary === undefined || finding.kind !== "present") return [];
  const { mends = [] } = call;
  const outstanding = finding.outstanding.filter((difference) => !mends.includes(difference));
  if (mends.length === 0 || outstanding.length === 0) return [summary];
  const write = outstanding.every(({ path }) => isTagPath(path)) ? "retag" : "update";
  return [summary, ...foreseeCalls({ ...facts, finding: { ...finding, outstanding } }, { ...wanted, write })];
}

function without(object: JsonObject, name: string): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => key.toLowerCase() !== name));
}
