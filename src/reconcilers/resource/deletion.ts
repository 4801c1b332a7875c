/** Gathers the facts that the guards in `guards.ts` judge a delete by. */

import { isBuiltIn } from "../../catalog/facts.ts";
import { hadFactsInFirstRelease } from "../../observe/children.ts";
import { type Content, contentsOf } from "../../observe/contents.ts";
import type { Context } from "../../observe/context.ts";
import { tagHoldOn } from "../../observe/holds.ts";
import { idKey, isBeneath } from "../../spec/id.ts";
import { enforces, hasLeft, isForbidden, isMatch } from "../../state/declarations.ts";
import type { Declaration } from "../../state/documents.ts";
import { hasOptedIn } from "../../state/edition.ts";
import { declarationKey, nameKey, recordKey } from "../../state/keys.ts";
import type { Preconditions } from "./gates.ts";
import type { DeletionFacts } from "./guards.ts";
import { inlineParentOf } from "./load.ts";
import type { Facts, Present } from "./model.ts";
import { readinessOfOther } from "./observe.ts";
import { isScope } from "./ownership.ts";

/** Reads only the store. `withContents` asks Azure, and is called only if no guard objects to these facts. */
export async function deletionFactsOf(
  context: Context,
  { task: { declaration, all, dryRun }, record, finding }: Facts<Present>,
  replacing: boolean,
): Promise<DeletionFacts> {
  const { state } = context;
  const { id, set, origin } = declaration;
  const [sets, beneath, listed] = await Promise.all([
    state.sets.values(),
    state.declarationsBeneath(id),
    Promise.all(declaration.dependents.map((other) => state.declarations.read(declarationKey(other, set)))),
  ]);
  const named = beneath.filter((other) => !isMatch(other) && !isForbidden(other));
  const dropped = [...listed, ...beneath].flatMap((other) =>
    other?.dropped ? [[idKey(other.id), other] as const] : [],
  );
  const dependents: DeletionFacts["dependents"] = [];
  for (const other of new Map(dropped).values()) {
    // A dependent that is gone can stay in the inventory for a while, in case it turns up. Nothing need wait for that.
    if (hasLeft(other, await state.records.read(recordKey(other.id)))) continue;
    dependents.push({ id: other.id, inFlight: (await readinessOfOther(context, other)) === "in-flight" });
  }
  return {
    kind: "deletion",
    declaration,
    replacing,
    record,
    observed: finding.subject.observed,
    others: all.filter((other) => other !== declaration),
    beneath: named,
    renewable: replacing ? await renewableAmong(context, set, named) : new Set(),
    inlineParent: replacing ? undefined : await inlineParentOf(context, id),
    exclusiveParent:
      origin.kind === "exclusive" ? await ownershipOfParent(context, declaration, origin.parent, dryRun) : undefined,
    dependents,
    sets,
    unmanaged: [],
  };
}

async function ownershipOfParent(
  context: Context,
  member: Declaration,
  parent: string,
  dryRun: boolean,
): Promise<DeletionFacts["exclusiveParent"]> {
  const { owner } = (await context.state.records.read(recordKey(parent))) ?? {};
  if ((owner?.set === member.set && owner.confirmed) || (dryRun && (await isUnderAdoption(context, member)))) {
    return "owned";
  }
  const declared = await context.state.declarations.read(declarationKey(parent, member.set));
  return declared && (await readinessOfOther(context, declared)) === "in-flight" ? "in-flight" : "not-owned";
}

/** For a dry run: the resource's parent is not ours yet, and will be by the time that the resource is reconciled. */
export async function isUnderAdoption(
  { state }: Context,
  { id, set, origin, dependsOn }: Declaration,
): Promise<boolean> {
  const parents =
    origin.kind === "exclusive" ? [origin.parent] : dependsOn.filter((it) => isBeneath(id, it) && !isScope(it));
  const declared = await Promise.all(parents.map((parent) => state.declarations.read(declarationKey(parent, set))));
  return declared.some((parent) => parent && enforces(parent) && parent.policy.adopt);
}

async function renewableAmong({ state }: Context, set: string, beneath: Declaration[]): Promise<Set<string>> {
  const renewable = new Set<string>();
  for (const { id } of beneath.filter((other) => other.set === set && enforces(other))) {
    const { owner, exists } = (await state.records.read(recordKey(id))) ?? {};
    if (exists === false || (owner?.set === set && (owner.how !== "inherited" || isBuiltIn(id)))) {
      renewable.add(idKey(id));
    }
  }
  return renewable;
}

/** Adds what Azure says that the resource holds. A hold tag on any of that holds the delete too. */
export async function withContents(context: Context, facts: DeletionFacts): Promise<Preconditions["contents"]> {
  const head = await context.state.heads.read(nameKey(facts.declaration.set));
  const skipsDefaults = hasOptedIn(head ?? {}, "deletesDespiteDefaultChildren");
  const found = await contentsOf(context.cloud, facts.declaration, facts.observed, skipsDefaults);
  if (found.kind === "failed") return found;
  for (const { id, body } of found.contents) {
    const hold = await tagHoldOn(context, id, body);
    if (hold) return hold;
  }
  const declared = new Set(facts.beneath.map(({ id }) => idKey(id)));
  const unmanagedIn = (contents: Content[]): string[] =>
    contents.map(({ id }) => id).filter((id) => !declared.has(idKey(id)));
  const unmanaged = unmanagedIn(found.contents);
  if (skipsDefaults || unmanaged.length === 0 || hadFactsInFirstRelease(facts.declaration.type)) {
    return { ...facts, unmanaged };
  }
  const withoutDefaults = await contentsOf(context.cloud, facts.declaration, facts.observed, true);
  const awaitsEdition = withoutDefaults.kind === "contents" && unmanagedIn(withoutDefaults.contents).length === 0;
  return { ...facts, unmanaged, awaitsEdition };
}
