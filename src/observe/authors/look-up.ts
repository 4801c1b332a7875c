/** Gathers what Azure has recorded about the writes to one resource, and finds a deviation's author in it. */
import { MINUTE } from "../../base/clock.ts";
import { idKey, isAtOrBeneath, mustParseId } from "../../spec/id.ts";
import { recordKey } from "../../state/keys.ts";
import type { State } from "../../state/state.ts";
import { unlessDamaged } from "../../store/errors.ts";
import type { LoggedWrite } from "./activity-log.ts";
import { canCause } from "./causes.ts";
import { type Evidence, provenAuthor, type Question } from "./evidence.ts";
import type { AuthorSources } from "./sources.ts";

/** As a `last-resort`, the Activity Log is read only if Resource Graph leaves a question open. */
export type LogUse = "needed" | "last-resort" | "unused";

export async function gatherEvidence(
  { state, sources }: { state: State; sources: AuthorSources },
  id: string,
  questions: readonly Question[],
  log: LogUse,
  notBefore?: number,
): Promise<Evidence> {
  const resource = mustParseId(id);
  const since = Math.min(...questions.map(({ after }) => after)) - MINUTE;
  const graph = await sources.changeRecords(resource, since, notBefore);
  const records = (graph.kind === "records" && graph.byId.get(idKey(id))) || [];
  const recordsReadAt = graph.kind === "records" ? graph.readAt : undefined;
  const evidence: Evidence = { id, records, recordsReadAt, own: await ownCorrelationIds(state, [id]) };
  const isAnswered = questions.every((it) => provenAuthor(evidence, it));
  if (log === "unused" || (log === "last-resort" && isAnswered)) return evidence;

  const read = await sources.activityLog(resource, since, notBefore);
  if (read.kind === "failed") return { ...evidence, log: read };
  const writes = [...read.byId]
    .filter(([other]) => isAtOrBeneath(other, id) || isAtOrBeneath(id, other))
    .flatMap(([, all]): LoggedWrite[] => all)
    .filter(({ change }) => questions.some((question) => canCause(change, id, question)))
    .sort((a, b) => a.change.at - b.change.at);
  // Our write to a parent or a child is on that resource's record.
  const own = await ownCorrelationIds(state, [id, ...writes.map(({ change }) => change.id)]);
  return { ...evidence, own, log: { kind: "log", writes, readAt: read.readAt, isWhole: read.isWhole } };
}

async function ownCorrelationIds(state: State, ids: string[]): Promise<string[]> {
  const records = await Promise.all(
    [...new Set(ids.map(idKey))].map((id) => unlessDamaged(state.records.read(recordKey(id)), () => {})),
  );
  return records.flatMap((record) => record?.correlationIds ?? []);
}
