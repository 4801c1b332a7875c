/** Who may write a resource, and whose inventory it is in. Pure. */
import { provisioningOf } from "../../arm/operations.ts";
import { MINUTE } from "../../base/clock.ts";
import { field, type JsonObject } from "../../base/json.ts";
import { factsOf } from "../../catalog/facts.ts";
import { compare } from "../../diff/compare.ts";
import { explain } from "../../diff/learn.ts";
import { mustParseId } from "../../spec/id.ts";
import { isChildType } from "../../spec/selector.ts";
import { OWNER_TAG, tagOf, tagsOf } from "../../spec/tags.ts";
import { enforces, isForbidden, isMatch, isWanted, sentBodies, wantOf } from "../../state/declarations.ts";
import type { Declaration } from "../../state/documents.ts";
import { hasOptedIn } from "../../state/edition.ts";
import type { Owner, ResourceRecord } from "../../state/resource-record.ts";
import type { Facts, Task } from "./model.ts";
import { emit, type WorkingRecord } from "./record.ts";

/** The part that one declaration plays among all those of its resource. */
export type Role =
  /** It may write. At most one wanted declaration of a resource has this role. */
  | { kind: "acts" }
  /** It only compares. For a selector that enforces, `because` says why it does not write here. */
  | { kind: "reports"; because?: string }
  /** Another set has the resource. */
  | { kind: "yields"; to: string }
  /** The declaration is a match that no longer applies, as when a set declares what `mustnothave` had matched. */
  | { kind: "lapsed" };

export function roleOf(declaration: Declaration, all: readonly Declaration[], owner: Owner | undefined): Role {
  const { origin, type, set } = declaration;
  const isDeclared = isMatch(declaration) && (owner !== undefined || !all.every(isMatch));
  if (isDeclared && isForbidden(declaration)) return { kind: "lapsed" };
  const isOnChildren = origin.kind === "selector" && isChildType(type) && enforces(declaration);
  if (isOnChildren && !hasOptedIn(origin, "selectorsActOnChildren")) {
    const cause = `set ${set} was stored by Armature 0.1.0, whose selectors did not search child types`;
    return { kind: "reports", because: `${cause}; apply the set again to have this enforced` };
  }
  if (isDeclared) return roleOverDeclared(declaration, all);
  if (!enforces(declaration)) return { kind: "reports" };
  if (!isWanted(declaration) || owner?.set === declaration.set) return { kind: "acts" };
  const rivals = all.filter((other) => other.set !== declaration.set && isWanted(other));
  const comesFirst = ({ declaredAt, set }: Declaration): boolean =>
    declaredAt === declaration.declaredAt ? set < declaration.set : declaredAt < declaration.declaredAt;
  const holder = rivals.find(({ set }) => set === owner?.set) ?? rivals.find((it) => enforces(it) && comesFirst(it));
  return holder ? { kind: "yields", to: holder.set } : { kind: "acts" };
}

/** A selector's part in a resource that a set declares too. Where their values differ, see `concessions.ts`. */
function roleOverDeclared(selector: Declaration, all: readonly Declaration[]): Role {
  const { origin, set } = selector;
  if (!enforces(selector) || origin.kind !== "selector") return { kind: "reports" };
  const enforcer = all.find((other) => !isMatch(other) && !other.dropped && enforces(other));
  if (enforcer) return { kind: "reports", because: `set ${enforcer.set} enforces it, so the selector leaves it alone` };
  if (hasOptedIn(origin, "selectorsCorrectDeclared")) return { kind: "acts" };
  const cause = `set ${set} was stored by Armature 0.1.0, whose selectors left declared resources alone`;
  return { kind: "reports", because: `${cause}; apply the set again to have this corrected` };
}

/**
 * The order in which a resource's declarations are reconciled. A selector that may correct goes first, so that sets
 * which inform report what it has left. Wanted declarations follow, so that an adoption is on record before a prune.
 */
export function rankOf(declaration: Declaration, all: readonly Declaration[]): number {
  if (!isMatch(declaration)) return isWanted(declaration) ? 1 : 2;
  return !isForbidden(declaration) && roleOf(declaration, all, undefined).kind === "acts" ? 0 : 3;
}

export function owns(declaration: Declaration, owner: Owner | undefined): owner is Owner {
  return owner?.set === declaration.set && !isMatch(declaration);
}

/** Whether the declaration can be forgotten without reading the resource. */
export function isObsolete({ declaration, role, movedInline }: Task, { owner, readBackoff }: WorkingRecord): boolean {
  if (declaration.dropped === undefined) return role.kind === "lapsed";
  if (!owns(declaration, owner)) return true;
  // The owner tag cannot be taken off a resource whose subscription is gone.
  return wantOf(declaration).kind === "orphan" ? readBackoff?.failure.class === "unsupported" : movedInline;
}

/** Groups, subscriptions and management groups hold other people's resources, so owning one gives no right to those. */
export function isScope(id: string): boolean {
  const { kind, type } = mustParseId(id);
  return kind === "group" || kind === "subscription" || type.toLowerCase() === "microsoft.management/managementgroups";
}

/** Reads can lag the creation or deletion of a resource by this long. */
export const EXISTENCE_LAG = 2 * MINUTE;
/** A PUT that was never answered may land this late, as when the worker that sent it was only frozen. */
const MAX_PUT_DELAY = 15 * MINUTE;

/** Until this time, a 404 is not reason enough to let the id leave the inventory. */
export function mayAppearUntil({ unansweredCreateAt, strayPut, createEndedAt }: WorkingRecord): number {
  const after = (time: number | undefined, delay: number): number => (time === undefined ? 0 : time + delay);
  return Math.max(
    after(unansweredCreateAt, MAX_PUT_DELAY),
    after(strayPut?.at, MAX_PUT_DELAY),
    after(createEndedAt, EXISTENCE_LAG),
  );
}

/** Whether `updateOwnership` will need the parents' records. A settled resource does not, which keeps a read cheap. */
export function dependsOnParents(
  { declaration, role }: Task,
  { owner, applied }: WorkingRecord,
  exists: boolean,
): boolean {
  if (!exists) return owns(declaration, owner) && applied !== undefined;
  return role.kind === "acts" && isWanted(declaration) && !(owns(declaration, owner) && owner.confirmed);
}

/** Confirms, takes or gives up ownership, by what was found. */
export function updateOwnership(facts: Facts, parents: readonly ResourceRecord[]): WorkingRecord {
  const {
    task: { declaration },
    record,
    finding,
    now,
  } = facts;
  if (finding.kind === "absent") return ownershipOfAbsent(facts, parents);
  const owner = ownerOfExisting(facts, parents);
  if (isMatch(declaration)) return { ...record, owner };

  // If somebody else has made the resource, our failure to create it is no reason for its dependents to wait.
  const madeByOther = record.writeBackoff?.write === "create" && owner?.how !== "created";
  const next = {
    ...record,
    owner,
    unansweredCreateAt: undefined,
    writeBackoff: madeByOther ? undefined : record.writeBackoff,
  };
  return isAdopted(declaration, owner) && !isAdopted(declaration, record.owner)
    ? emit(next, declaration, now, { kind: "adopted" })
    : next;
}

export function isAdopted(declaration: Declaration, owner: Owner | undefined): boolean {
  return owns(declaration, owner) && owner.how === "adopted";
}

function ownershipOfAbsent(
  { task: { declaration }, record, now }: Facts,
  parents: readonly ResourceRecord[],
): WorkingRecord {
  if (!owns(declaration, record.owner)) return record;
  // A child that was deleted with a parent that we replaced counts as never applied, so it is created, not corrected.
  const appliedAt = record.applied?.at ?? Infinity;
  const applied = parents.some(({ replacedAt = 0 }) => replacedAt > appliedAt) ? undefined : record.applied;
  // A create that plainly failed leaves no claim on the name.
  const claims = applied !== undefined || record.phase.kind !== "idle" || mayAppearUntil(record) > now;
  return {
    ...record,
    applied,
    owner: claims && !isForbidden(declaration) ? { ...record.owner, confirmed: false } : undefined,
  };
}

function ownerOfExisting(facts: Facts, parents: readonly ResourceRecord[]): Owner | undefined {
  const {
    task: { declaration, role },
    finding,
  } = facts;
  const { set, revision, policy } = declaration;
  const mayTake = role.kind === "acts" && isWanted(declaration);
  let { owner } = facts.record;
  if (owns(declaration, owner)) {
    if (owner.confirmed) {
      return owner.how === "inherited" && mayTake && policy.adopt ? { ...owner, how: "adopted" } : owner;
    }
    if (wasCreatedByUs(facts, owner)) return { ...owner, confirmed: true };
    owner = undefined;
  }
  if (!mayTake) return owner;

  const tag = finding.kind === "present" ? tagOf(finding.subject.observed, OWNER_TAG) : undefined;
  const tagged = tag === set;
  const take = (how: Owner["how"]): Owner => ({
    set,
    how,
    confirmed: true,
    tagged,
    formerTag: tagged ? undefined : tag,
    revision,
  });
  if (owner === undefined && tagged) return take("reclaimed");
  if (policy.adopt) return take("adopted");
  const parent = parents.find((it) => !isScope(it.id) && it.owner?.set === set && it.owner.confirmed)?.owner;
  if (owner !== undefined || parent === undefined) return owner;
  // After state is lost, the children that the set declared come back with their parent. One declared later does not.
  return parent.how === "reclaimed" && parent.revision >= revision
    ? { ...take("reclaimed"), tagged: true }
    : take("inherited");
}

/** Checks an unconfirmed owner: somebody else may have taken a name that we meant to create, or saw deleted. */
function wasCreatedByUs({ task, record, finding }: Facts, owner: Owner): boolean {
  const { phase, attempted, strayPut, learned } = record;
  if (finding.kind !== "present" || (phase.kind === "verifying" && phase.intent.kind === "create")) return true;
  const { subject } = finding;
  const tag = tagOf(subject.observed, OWNER_TAG);
  if (tag !== undefined || owner.tagged) return tag === task.declaration.set;
  if (attempted !== undefined && provisioningOf(subject.observed) === "failed") return true;
  // Without a tag, only the body can tell. Any of those that we sent may be the one that landed last.
  return [...sentBodies(record), ...(strayPut ? [strayPut.body] : [])].some((sent) => {
    const comparison = compare({ ...subject, desired: sent, previous: [], exact: undefined });
    return explain(learned, learned?.about ?? "", comparison).drift.length === 0;
  });
}

const MAX_TAGS = 50;

/** Whether the owner tag belongs on the resource. `body` is the observed one, or for a create the declared one. */
export function takesOwnerTag(declaration: Declaration, owner: Owner | undefined, body: JsonObject): boolean {
  if (!declaration.policy.tag || !isWanted(declaration) || owner?.how === "inherited") return false;
  // A few types keep keywords in a list called `tags`, which the owner tag would replace.
  if (Array.isArray(field(body, "tags"))) return false;
  const hasRoom = tagOf(body, OWNER_TAG) !== undefined || Object.keys(tagsOf(body)).length < MAX_TAGS;
  // A type with a location takes tags. A child's GET may show its parent's location, so the declaration is asked.
  const tracked = field(declaration.body, "location") !== undefined || field(body, "tags") !== undefined;
  return hasRoom && (factsOf(declaration.type).taggable ?? tracked);
}
