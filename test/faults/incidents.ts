/** At rest: every drift that stands or was undone has an incident, and no incident is open without its drift. */
import type { Report } from "../../src/operations/report-model.ts";
import type { Incident } from "../../src/state/incidents.ts";
import { shortName, slotAt } from "./estate.ts";
import type { Stage } from "./stage.ts";
import { MOST_SKEW } from "./worker.ts";

const DRIFT_REASONS = ["FieldsDiffer", "Deleted", "NotRecreated"];

export function checkIncidents(stage: Stage, report: Report, incidents: Incident[]): void {
  const about = (set: string, id: string) => (it) => it.set === set && it.id.toLowerCase() === id.toLowerCase();
  const open = incidents.filter(({ closedAt }) => closedAt === undefined);
  for (const { set, id, pool } of open) {
    const views = pool ? report.pools : report.resources.filter(about(set, id));
    const name = `${shortName(id)} of ${set}`;
    if (views.every(({ state }) => state === "in-sync")) stage.fail("incident", `${name} has one open, and no drift`);
    if (open.filter(about(set, id)).length > views.length) stage.fail("incident", `${name} has several open`);
  }
  for (const { set, id, reason, differences } of report.resources) {
    // What our own write left `Failed` is shown as drifted, though no value differs. Only a repair has an incident.
    const hasFailed = stage.azure.get(id)?.properties?.provisioningState === "Failed";
    const wasRepaired = stage.model.corrections.some(about(set, id));
    if (hasFailed && differences.length === 0 && !wasRepaired) continue;
    // No read shows a password. One that differs is a new version that has yet to be sent, and nobody's change.
    if (differences.length > 0 && differences.every(({ path }) => path.endsWith("Password"))) continue;
    if (slotAt(id.toLowerCase()) && DRIFT_REASONS.includes(reason) && !open.some(about(set, id))) {
      stage.fail("incident", `${shortName(id)} of ${set} is ${reason}, with none open`);
    }
  }
  for (const { set, id, at } of [...stage.model.corrections, ...stage.ledger.corrections]) {
    const latest = Math.max(at + MOST_SKEW, stage.model.latestClock);
    if (!incidents.filter(about(set, id)).some(({ openedAt }) => openedAt <= latest)) {
      stage.fail("incident", `${shortName(id)} of ${set} was corrected, and none had been opened`);
    }
  }
}
