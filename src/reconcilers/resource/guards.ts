/** What must be true before anything is deleted. Each guard is named for its status reason, and says why it objects. Pure. */
import { SECOND } from "../../base/clock.ts";
import { field, isObject, type Json, type JsonObject, textAt } from "../../base/json.ts";
import { factsOf } from "../../catalog/facts.ts";
import { idKey, isAtOrBeneath, shortName } from "../../spec/id.ts";
import { type Path, parsePath } from "../../spec/path.ts";
import { ALWAYS_ALLOWED, formatLimit, limitOf } from "../../spec/policy.ts";
import { OWNER_TAG, tagOf } from "../../spec/tags.ts";
import { isForbidden, isMatch, isWanted } from "../../state/declarations.ts";
import type { Declaration, SetRecord } from "../../state/documents.ts";
import type { ResourceRecord } from "../../state/resource-record.ts";
import type { Reason } from "../../state/status.ts";
import { dependencyRecheck } from "./dependencies.ts";
import { isScope } from "./ownership.ts";

export interface DeletionFacts {
  kind: "deletion";
  declaration: Declaration;
  /** The resource is to be created again at once, so whatever refers to it may stay. */
  replacing: boolean;
  observed: JsonObject;
  record: Pick<ResourceRecord, "owner" | "replacedAt">;
  /** The other declarations of this resource. */
  others: Declaration[];
  /** The declarations of all that is beneath it. */
  beneath: Declaration[];
  /** Lower-case ids of those beneath that a replacement may take along, because this set will create them again. */
  renewable: ReadonlySet<string>;
  /** A wanted parent whose own body declares the resource. */
  inlineParent: Declaration | undefined;
  /** For a member of an `exclusive` collection: how the collection's parent stands with this set. */
  exclusiveParent: "owned" | "in-flight" | "not-owned" | undefined;
  /** What was dropped along with the resource, depends on it, and is not gone yet. */
  dependents: { id: string; inFlight: boolean }[];
  sets: SetRecord[];
  /** The ids of what the resource holds that no set declares. */
  unmanaged: string[];
  /** Azure made all of those itself, and they count only because release 0.1.0 stored the set. */
  awaitsEdition?: boolean;
}

export interface Objection {
  reason: Reason;
  message: string;
  /** The objection will clear without a person, so the status is `reconciling`, with this reason. */
  temporary?: { reason: Reason; recheckAfter: number };
  /** The delete is allowed, and only has to wait for its turn. A dry run does not show that as an obstacle. */
  isAboutOrder?: boolean;
}

/** Returns its objection, or false to allow the delete. */
type Guard = (facts: DeletionFacts) => string | Omit<Objection, "reason"> | false;

const APPROVAL = "approve it with --allow-prune";

const GUARDS = {
  // What looks unwanted may be one of the resources that the template's gaps hide. No approval lifts this.
  Incomplete: (facts) => {
    const [gap] = ownSet(facts)?.source?.gaps ?? [];
    return gap !== undefined && `its set deletes nothing while its source has a gap (${gap.what})`;
  },

  NotOwned: ({ declaration: { origin }, exclusiveParent }) => {
    if (origin.kind !== "exclusive" || exclusiveParent === "owned") return false;
    const message = `this set does not own ${shortName(origin.parent)}`;
    // A sweep can match the member before its parent has been adopted, and nothing would enqueue it afterwards.
    const temporary = { reason: "WaitingForDependency", recheckAfter: 3 * SECOND } as const;
    return exclusiveParent === "in-flight" ? { message, temporary } : message;
  },

  DeclaredElsewhere: ({ declaration, others, record, observed, inlineParent }) => {
    if (inlineParent) return `set ${inlineParent.set} declares it within ${shortName(inlineParent.id)}`;
    const claimant = others.find(isWanted)?.set ?? record.owner?.set;
    if (claimant !== undefined && claimant !== declaration.set) return `set ${claimant} has it`;
    const tag = tagOf(observed, OWNER_TAG);
    return ![undefined, declaration.set, record.owner?.formerTag].includes(tag) && `it is tagged as part of set ${tag}`;
  },

  PruneBrake: (facts) => {
    const { dropped, policy, approvedAt } = facts.declaration;
    if (dropped?.fate !== "prune" || dropped.withSet || approvedAt !== undefined) return false;
    if (dropped.wholeSet) return `the whole set was dropped at once; roll back, or ${APPROVAL}`;
    const { unwanted = 0, inventory = 0 } = ownSet(facts)?.prune ?? {};
    const most = Math.max(limitOf(policy.maxPrune, inventory), "percent" in policy.maxPrune ? ALWAYS_ALLOWED : 0);
    const limit = formatLimit(policy.maxPrune);
    return unwanted > most && `${unwanted} of ${inventory} are unwanted, over maxPrune (${limit}); ${APPROVAL}`;
  },

  Precious: ({ declaration, replacing, beneath, record }) => {
    const { approvedAt, dropped, overrides } = declaration;
    // An approval is good for one replacement.
    if ((approvedAt !== undefined && approvedAt > (record.replacedAt ?? 0)) || dropped?.fate === "retire") return false;
    // `mustnothave` by name is approval too, unless an owned resource merely inherits it from the set's policy.
    const meant = record.owner === undefined || overrides.complianceType !== undefined;
    if (isForbidden(declaration) && !isMatch(declaration) && meant) return false;
    const precious = [declaration, ...(replacing ? beneath : [])].find(({ type }) => factsOf(type).precious);
    return precious !== undefined && `${shortName(precious.id)} holds data or an identity; ${APPROVAL}`;
  },

  InUse: ({ declaration, replacing, observed, sets, beneath, renewable, dependents }) => {
    const inside = beneath.find((other) => isWanted(other) && !renewable.has(idKey(other.id)));
    if (inside) return `set ${inside.set} declares ${shortName(inside.id)} in it`;
    const user = sets.find(({ reliesOn }) => reliesOn.some((id) => isAtOrBeneath(id, declaration.id)));
    if (user && !replacing) return `set ${user.name} still refers to it`;
    // Dependents that are also being pruned show as users in Azure. `PruneWaiting` reports those.
    const use = dependents.length === 0 && useOf(declaration.type, observed);
    return use && `it is in use: ${use}`;
  },

  HoldsOthers: ({ declaration, unmanaged, awaitsEdition }) => {
    // `mustnothave` and retiring a pool member delete a resource with its children. A group is never emptied that way.
    const takesChildren =
      !isScope(declaration.id) && (isForbidden(declaration) || declaration.dropped?.fate === "retire");
    const cause = `set ${declaration.set} was stored by Armature 0.1.0, which counted the children that Azure makes itself`;
    const advice = awaitsEdition ? `; ${cause}; apply the set again to have this deleted` : "";
    return !takesChildren && unmanaged.length > 0 && `it holds what is not ours: ${listed(unmanaged)}${advice}`;
  },

  PruneWaiting: (facts) => {
    const { declaration, dependents } = facts;
    if (dependents.length > 0) {
      const message = `${listed(dependents.map(({ id }) => id))} must go first`;
      const temporary = { reason: "PruneWaiting", recheckAfter: dependencyRecheck(declaration) } as const;
      return {
        message,
        isAboutOrder: true,
        temporary: dependents.some(({ inFlight }) => inFlight) ? temporary : undefined,
      };
    }
    const { awaiting, stuck } = ownSet(facts)?.prune ?? {};
    if (awaiting === undefined || declaration.dropped?.fate !== "prune") return false;
    if (stuck && declaration.approvedAt !== undefined) return false;
    const advice = stuck ? `; mend that, or ${APPROVAL}` : "";
    return { message: `nothing is pruned until ${shortName(awaiting)} is in place${advice}`, isAboutOrder: true };
  },
} satisfies Partial<Record<Reason, Guard>>;

/** Every objection, so that mending one does not merely reveal the next. The first gives the status its reason. */
export function objections(facts: DeletionFacts): Objection[] {
  return (Object.keys(GUARDS) as (keyof typeof GUARDS)[]).flatMap((reason) => {
    const objection = GUARDS[reason](facts);
    return objection ? [{ reason, ...(typeof objection === "string" ? { message: objection } : objection) }] : [];
  });
}

export function describeObjections(all: Objection[]): string {
  return all.map(({ message }) => message).join("; also, ");
}

function ownSet({ sets, declaration }: DeletionFacts): SetRecord | undefined {
  return sets.find(({ name }) => name === declaration.set);
}

function listed(ids: string[]): string {
  return ids.slice(0, 3).map(shortName).join(", ") + (ids.length > 3 ? ` and ${ids.length - 3} more` : "");
}

/** Azure itself refuses many deletes of what is in use, but a guard must not depend on that. */
function useOf(type: string, observed: JsonObject): string | false {
  const manager = textAt(observed, "managedBy");
  if (manager) return `it is managed by ${shortName(manager)}`;
  const path = factsOf(type).usedBy.find((candidate) => isFilled(observed, parsePath(candidate) ?? []));
  return path !== undefined && `${path} is not empty`;
}

function isFilled(value: Json | undefined, [segment, ...rest]: Path): boolean {
  if (segment === undefined) {
    return Array.isArray(value) || isObject(value) ? Object.keys(value).length > 0 : Boolean(value);
  }
  if ("key" in segment) return isFilled(field(value, segment.key), rest);
  return Array.isArray(value) && value.some((item) => isFilled(item, rest));
}
