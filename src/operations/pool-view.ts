/** A pool as a report shows it. Pure. */
import { isoTime } from "../base/clock.ts";
import type { SetHead, SetRecord } from "../state/documents.ts";
import { memberPath } from "../state/incidents.ts";
import type { Member, PoolRecord } from "../state/pools.ts";
import type { MemberView, PoolView } from "./report-model.ts";
import { changeView, incidentView } from "./views.ts";

/**
 * A pool that was removed from its set is not shown. Its remaining members appear among the set's unwanted resources.
 */
export function poolViews(head: SetHead, set: SetRecord | undefined, records: readonly PoolRecord[]): PoolView[] {
  return (set?.pools ?? []).toSorted().map((name) => {
    const record = records.find((other) => other.set === head.name && other.name === name);
    const isCurrent = record !== undefined && (set?.refused !== undefined || record.generation === set?.generation);
    const { since, ...condition } = isCurrent ? record.status : pending(head);
    const members = record?.members.map((member) => memberView(member, record)) ?? [];
    const healthy = members.filter(({ health }) => health === "healthy").length;
    return {
      set: head.name,
      name,
      ...condition,
      since: isoTime(since),
      replicas: record?.replicas ?? 0,
      healthy,
      members,
      incident: record?.incident && incidentView(record.incident),
    };
  });
}

function pending({ at }: SetHead): PoolRecord["status"] {
  return { state: "reconciling", reason: "Pending", message: "it has not been looked at yet", since: at };
}

function memberView(member: Member, { template, incident }: PoolRecord): MemberView {
  const { name, machine, retiring, replaceAt } = member;
  const failure = incident?.incident.differences.find(({ path }) => path === memberPath(name));
  return {
    name,
    id: machine,
    health: retiring ? "retiring" : member.health,
    since: isoTime(retiring?.at ?? member.since),
    message: retiring?.why ?? member.detail,
    changedBy: member.health === "healthy" ? undefined : failure?.changedBy?.map(changeView),
    replaceAt: replaceAt === undefined ? undefined : isoTime(replaceAt),
    outdated: member.template !== template,
  };
}
