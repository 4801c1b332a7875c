/** The comparison of one observed body with one declaration, and the hashes that tell when it has changed. Pure. */

import { hash } from "node:crypto";
import { provisioningOf } from "../arm/operations.ts";
import { canonical, type JsonObject } from "../base/json.ts";
import type { AccessSurvey } from "../diff/additions.ts";
import { compare } from "../diff/compare.ts";
import type { Comparison, Difference, Subject } from "../diff/model.ts";
import { HOLD_TAG, OWNER_TAG, tagOf } from "../spec/tags.ts";
import { isForbidden, previousBodies } from "../state/declarations.ts";
import type { Declaration } from "../state/documents.ts";
import type { Entry } from "../state/resource-record.ts";
import type { MatchResult } from "./match.ts";

export interface Assessment {
  subject: Subject;
  comparison: Comparison;
  match: MatchResult;
  /** Under `policy.additions`: what was added to a declared resource. */
  access?: AccessSurvey;
  /** For an addition, or a member of an `exclusive` collection: the fields that say what it is and what it opens. */
  fields?: Difference[];
}

/** The part of a record's entry that a comparison depends on. */
export type Remembered = Pick<Entry, "applied" | "attempted" | "superseded" | "baseline" | "firstSeen">;

/** A resource that is dropped or must not exist is compared with nothing. */
export function isCompared(declaration: Declaration): boolean {
  return !declaration.dropped && !isForbidden(declaration);
}

export function memoryOf(declaration: Declaration, entry: Remembered | undefined): Pick<Subject, "previous" | "exact"> {
  if (!isCompared(declaration)) return { previous: [], exact: undefined };
  const exact = declaration.policy.complianceType === "mustonlyhave" ? { baseline: entry?.baseline } : undefined;
  return { previous: previousBodies(entry), exact };
}

/** Compares again, if the entry has changed in a way that matters since the assessment was made. */
export function reassess(declaration: Declaration, entry: Remembered, before: Assessment): Assessment {
  const subject = { ...before.subject, ...memoryOf(declaration, entry) };
  const inputsOf = ({ previous = [], exact }: Subject): unknown[] => [previous.length, exact?.baseline, ...previous];
  const earlier = inputsOf(before.subject);
  const isSame = inputsOf(subject).every((input, at) => input === earlier[at]);
  return isSame ? before : { ...before, subject, comparison: compare(subject) };
}

/** A short hash that is not keyed, so whatever goes into it must be sealed or masked already. */
export function shortHash(value: unknown): string {
  return hash("sha1", canonical(value), "base64url").slice(0, 16);
}

/** Names the declaration that learned differences are about. */
export function declarationHash({ apiVersion, desired }: Pick<Subject, "apiVersion" | "desired">): string {
  return shortHash([apiVersion, desired]);
}

/** Stands for `observedHash` when the resource does not exist. */
export const ABSENT_HASH = "absent";

/** Stands for `observedHash` when the type has no GET. */
export function unreadableHash(desired: JsonObject): string {
  return shortHash(desired);
}

/**
 * A hash of all that the resource reconciler would act on. A sweep that finds it unchanged need not enqueue the resource.
 * It says when to reconcile, never whether a resource is in sync: it is made from what Azure has just answered.
 */
export function observedHash(declaration: Declaration, assessment: Assessment): string {
  const { subject, comparison, match, access, fields } = assessment;
  const { observed, desired } = subject;
  return shortHash([
    comparison.differences.map(({ path, fingerprint }) => [path, fingerprint]),
    comparison.unchecked,
    comparison.assumed,
    tagOf(observed, OWNER_TAG),
    tagOf(observed, HOLD_TAG),
    provisioningOf(observed) === "failed",
    match.kind === "unsure" ? match.paths : match.kind === "yes" && (match.wider ? "wider" : true),
    // Only references can make the desired body move while the declaration stands still.
    desired === declaration.body ? undefined : desired,
    // Release 0.1.0 did not say why a selector left drift alone, so what it saw must not pass for the same.
    ...(declaration.origin.kind === "selector" && comparison.differences.length > 0 ? ["explained"] : []),
    ...(access ? [access.shown, access.additions.map(({ path, fingerprint }) => [path, fingerprint])] : []),
    ...(fields?.map(({ path, fingerprint }) => [path, fingerprint]) ?? []),
  ]);
}
