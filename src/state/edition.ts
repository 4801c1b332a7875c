/**
 * An upgrade alone must never write to or delete a resource that the earlier release left alone. So `apply` marks a
 * set's head with this build's edition, and a behaviour that writes more is on only for sets of its edition or later.
 * To add such a behaviour, list it under the next number, raise `EDITION`, and give it a case in
 * `test/formats/editions.test.ts`. Pure.
 */

export const EDITION = 1;

/** The edition that brought each behaviour. Release 0.1.0 stores no edition, which counts as 0. */
export const INTRODUCED_IN = {
  /** A selector corrects a resource that a set declares and does not enforce. */
  selectorsCorrectDeclared: 1,
  /** A selector on a child type, which 0.1.0 could not list, corrects and deletes. */
  selectorsActOnChildren: 1,
  /** A selector's correction may be a PUT, where the type is not known to take a PATCH. */
  selectorsUsePlanner: 1,
  /** The children that Azure makes itself do not hold back the delete of a type that has no curated facts. */
  deletesDespiteDefaultChildren: 1,
  /** Drift that 0.1.0 missed is corrected: see `lenient` in `diff/model.ts`. */
  correctsNewlyFoundDrift: 1,
  /** A resource that exists is updated even while the write of its declared group is failing or under way. */
  repairsDespiteUnreadyGroup: 1,
  /** Under `correctDrift.after`, a repair that left its resource failed is tried again. */
  retriesAfterGrace: 1,
};

interface Marked {
  edition?: number;
}

export function hasOptedIn({ edition = 0 }: Marked, behaviour: keyof typeof INTRODUCED_IN): boolean {
  return edition >= INTRODUCED_IN[behaviour];
}

/** Applying such a set must move its head, even if its content is unchanged. */
export function isEarlierEdition(head: Marked | undefined): boolean {
  return (head?.edition ?? 0) < EDITION;
}
