/** Asks Resource Graph and the Activity Log about the deviations that no event has explained. */

import { DAY, HOUR, MINUTE, SECOND } from "../../../base/clock.ts";
import { type Evidence, type Question, recordedAuthor } from "../../../observe/authors/evidence.ts";
import { gatherEvidence, type LogUse } from "../../../observe/authors/look-up.ts";
import { AuthorSources } from "../../../observe/authors/sources.ts";
import type { Context } from "../../../observe/context.ts";
import { notePlacer, readTagHolds, tagDeviation } from "../../../observe/holds.ts";
import { isAtOrBeneath } from "../../../spec/id.ts";
import type { Declaration } from "../../../state/documents.ts";
import type { ResourceRecord } from "../../../state/resource-record.ts";
import type { State } from "../../../state/state.ts";
import type { Request } from "../../reconciler.ts";
import type { Facts } from "../model.ts";
import { decode, encode, type WorkingRecord } from "../record.ts";
import { restsOnEvents } from "./hidden-writes.ts";
import { dueAttributions, hasLearned, withEvidence, withLookUpPostponed } from "./inquiry.ts";
import { trustedWritersOf } from "./trust.ts";

/** The key's lease is held meanwhile, so a slow answer would delay the next repair. */
const PATIENCE = SECOND;

const sourcesByState = new WeakMap<State, AuthorSources>();

/** Undefined if Azure is slow to answer. */
function ask(
  context: Context,
  id: string,
  questions: Question[],
  log: LogUse,
  notBefore?: number,
): Promise<Evidence | undefined> {
  const { state, clock } = context;
  const sources = sourcesByState.get(state) ?? new AuthorSources(context);
  sourcesByState.set(state, sources);
  let cancel = (): void => {};
  return Promise.race([
    gatherEvidence({ state, sources }, id, questions, log, notBefore),
    new Promise<undefined>((resolve) => {
      cancel = clock.after(PATIENCE, () => resolve(undefined));
    }),
  ]).finally(() => cancel());
}

/** Looks up authors, and who placed a hold tag. With `hasNews`, the status or the next action may have changed. */
export async function lookUpWhatIsDue(
  context: Context,
  stored: ResourceRecord,
  declarations: readonly Declaration[],
  cause: Request["cause"],
): Promise<{ record: ResourceRecord; hasNews: boolean; againAt?: number }> {
  let record = stored;
  let hasNews = false;
  // A lookup of authors must not delay a repair or a message, so it waits for the requeue that follows them.
  const isBusy = stored.write !== undefined || (stored.events !== undefined && cause !== "due");
  for (const declaration of isBusy ? [] : declarations) {
    const before = decode(record, declaration, context.clock.now());
    const after = await lookUpAuthors(context, declaration, before);
    if (after !== before) record = encode(record, declaration, after);
    hasNews ||= hasLearned(before, after);
  }
  const isHeldByTag = Object.values(record.entries).some(({ status }) => status.reason === "HoldTag");
  return { record, hasNews, againAt: isHeldByTag ? await lookUpPlacers(context, stored.id) : undefined };
}

async function lookUpAuthors(
  context: Context,
  declaration: Declaration,
  record: WorkingRecord,
): Promise<WorkingRecord> {
  const due = dueAttributions(record, context.clock.now());
  if (due.length === 0) return record;
  const questions = due.map((it) => ({ ...it, after: it.suspectFrom ?? it.after }));
  const log = trustedWritersOf(declaration) ? "needed" : "last-resort";
  const evidence = await ask(context, declaration.id, questions, log);
  const now = context.clock.now();
  return evidence ? withEvidence(declaration, record, { due, evidence, now }) : withLookUpPostponed(record, due, now);
}

/** How long after drift was found its correction waits for a slow answer. */
const CORRECTION_PATIENCE = 15 * SECOND;

/** Under `trustedWriters`, asks about what is to be undone on an event's word. The last lookup ends the doubt. */
export async function lookUpHiddenWrites(
  context: Context,
  { task, record, now }: Facts,
): Promise<Evidence | "slow" | undefined> {
  const doubtful = record.attributions?.filter((it) => restsOnEvents(it) && it.lookUpAt !== undefined) ?? [];
  if (doubtful.length === 0 || task.dryRun || task.manual?.correct || !trustedWritersOf(task.declaration)) {
    return undefined;
  }
  const questions = doubtful.map((it) => ({ ...it, after: it.suspectFrom ?? it.after }));
  // A burst shares one read, provided that the read began after the writes.
  const writtenAt = Math.max(...doubtful.flatMap((it) => it.changedBy.map(({ at }) => Math.min(at, it.foundAt))));
  const evidence = await ask(context, task.declaration.id, questions, "needed", writtenAt);
  return evidence ?? (doubtful.some(({ foundAt }) => now < foundAt + CORRECTION_PATIENCE) ? "slow" : undefined);
}

/** Resource Graph has a change within five minutes. */
const PLACER_LOOKUP = 6 * MINUTE;

/** Finds who placed the hold tags on a resource and above it. Returns when to reconcile it again, if there is cause. */
async function lookUpPlacers(context: Context, id: string): Promise<number | undefined> {
  const { state, clock } = context;
  const now = clock.now();
  const tags = (await readTagHolds(state, now)).filter((tag) => tag.by === undefined && isAtOrBeneath(id, tag.id));
  for (const { id: holder, value, at } of tags) {
    if (now < at + PLACER_LOOKUP) return at + PLACER_LOOKUP;
    if (now > at + HOUR) continue;
    const question = { ...tagDeviation(value), after: at - 13 * DAY, foundAt: at };
    const evidence = await ask(context, holder, [question], "unused");
    const by = evidence && recordedAuthor(evidence, question)?.caller;
    if (by === undefined) continue;
    await notePlacer(state, holder, value, by);
    return now;
  }
  return undefined;
}
