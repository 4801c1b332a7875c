/** Looks up the authors of what `diff` found. A source that cannot be read leaves them unknown. */
import pLimit from "p-limit";
import { DAY } from "../base/clock.ts";
import type { Deviation } from "../observe/authors/causes.ts";
import { authorOf, type Question } from "../observe/authors/evidence.ts";
import { gatherEvidence } from "../observe/authors/look-up.ts";
import { AuthorSources } from "../observe/authors/sources.ts";
import type { Context } from "../observe/context.ts";
import { parseId, subscriptionIn } from "../spec/id.ts";
import type { ResourceSet } from "../spec/model.ts";
import { type Change, mergeChanges } from "../state/status.ts";
import type { DifferenceView, ResourceView } from "./report-model.ts";
import { changeView } from "./views.ts";

/** Just under the 14 days for which Resource Graph keeps its change records. */
const LOOK_BACK = 13.9 * DAY;
const AT_ONCE = 64;

/** A larger estate takes so long to compare that what was read early would be too old to use. */
const MAX_RESOURCES_FOR_EARLY_READ = 5000;

/** Returns a callback that begins to read a subscription's records at its first drift, while the rest is compared. */
export function readingEarly(
  context: Context,
  sets: ResourceSet[],
  sources: AuthorSources,
): (view: ResourceView) => void {
  const isSmall = sets.reduce((sum, { resources }) => sum + resources.length, 0) <= MAX_RESOURCES_FOR_EARLY_READ;
  const begun = new Set<string | undefined>();
  return (view) => {
    if (!isSmall || view.state === "in-sync" || view.state === "unknown" || begun.has(subscriptionIn(view.id))) return;
    begun.add(subscriptionIn(view.id));
    // The lookup is made again at the end, and any error is thrown there.
    withAuthorsLookedUp(context, [view], sources).catch(() => {});
  };
}

export function withAuthorsLookedUp(
  context: Context,
  resources: readonly ResourceView[],
  sources: AuthorSources = new AuthorSources(context),
): Promise<ResourceView[]> {
  const now = context.clock.now();
  const asked = (deviation: Deviation): Question => ({ ...deviation, after: now - LOOK_BACK, foundAt: now });
  const limit = pLimit(AT_ONCE);
  const withAuthors = async (resource: ResourceView): Promise<ResourceView> => {
    const whole = { missing: "absent", unwanted: "present" }[resource.state as string];
    const unknown = resource.differences.filter((it) => !it.changedBy && !it.message);
    const questions = (whole ? [{ mark: whole }] : unknown.map(deviationOf)).map(asked);
    const isKnown = whole !== undefined && Boolean(resource.changedBy?.length);
    if (questions.length === 0 || isKnown || !parseId(resource.id)) return resource;

    const evidence = await limit(() =>
      gatherEvidence({ state: context.state, sources }, resource.id, questions, "last-resort"),
    );
    const authors = questions.map((question) => authorOf(evidence, question));
    const found = authors.filter((it): it is Change => it !== undefined);
    if (found.length === 0) return resource;
    const differences = resource.differences.map((it) => {
      const author = whole ? undefined : authors[unknown.indexOf(it)];
      return author ? { ...it, changedBy: [changeView(author)] } : it;
    });
    const known = resource.changedBy ?? [];
    const others = mergeChanges([], found).filter(({ caller }) => !known.some((it) => it.caller === caller));
    const changedBy = [...known, ...others.map(changeView)];
    return { ...resource, differences, changedBy };
  };
  return Promise.all(resources.map(withAuthors));
}

function deviationOf({ path, kind, desired, actual }: DifferenceView): Deviation {
  return { mark: path, difference: { path, kind, desired, actual, fingerprint: "" } };
}
