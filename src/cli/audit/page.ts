/** A report as one HTML page, which has no script and fetches nothing. */
import { plural } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { nameOfAuthor } from "../../diff/describe.ts";
import type { Audit, AuditedIncident } from "../../operations/audit-model.ts";
import type { HistoryView } from "../../operations/history-view.ts";
import type { ChangeView, DifferenceView } from "../../operations/report-model.ts";
import { describeDifference, describeTarget, displayName, withoutSoleAuthor } from "../render/words.ts";
import { outcomeOf, timeToClose } from "./figures.ts";
import { type Content, count, detail, type Html, html, line, readable, table, time } from "./html.ts";
import { STYLE } from "./style.ts";
import { breakdown, describeDuration, outcomeLabel, totals } from "./summary.ts";

export function auditPage(audit: Audit): string {
  const { set, since, until, generatedAt, incidents, otherDrift, sets } = audit;
  const title = `Drift report: ${set === undefined ? "all sets" : `set ${set}`}`;
  const resources = sets.reduce((sum, it) => sum + it.resources, 0);
  const setRows = sets.map((it) => [it.name, it.revision, count(it.resources)]);
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}, ${since && `${since.slice(0, 10)} `}to ${(until ?? generatedAt).slice(0, 10)}</title>
<style>${STYLE}</style></head><body>
<header><h1>${title}</h1>
<p class="span">From ${since === undefined ? "the start of the record" : time(since)} to ${time(until ?? generatedAt)} UTC</p>
<p class="note">Made by Armature ${VERSION} at ${time(generatedAt)}, when it covered ${plural(resources, "resource")} in ${plural(sets.length, "set")}.
An incident lasts from when a resource stops being as declared until it is as declared again. All times are in UTC.</p>
<nav><a href="#incidents">Incidents</a> <a href="#acceptances">Acceptances</a> <a href="#holds">Holds</a> <a href="#unchecked">What is unchecked</a> <a href="#sets">Sets</a></nav></header>
<main>${cautions(audit).map((text) => html`<p class="caution">${text}</p>`)}
${totals(audit)}${incidents.length > 0 && breakdown(audit)}
${acceptances(audit)}${holds(audit)}${unchecked(audit)}
<section id="sets"><h2>Sets</h2>${table({ Set: 60, Revision: 20, Resources: 20 }, setRows)}</section>
<section id="incidents"><h2>Incidents (${count(incidents.length)})</h2>
<p class="note">Every incident that was open at any time in the span, oldest first.</p>${incidentTable(audit)}</section>
${otherDrift.length > 0 && html`<section id="other-drift"><h2>Drift without an incident</h2>${historyTable(otherDrift)}</section>`}
</main>
<footer>Closed incidents and history are kept for 400 days, unless the deployment sets another time. Nothing older is in this report.</footer>
</body></html>
`.markup;
}

/** Reasons not to take the totals at face value. */
function cautions({ sets, otherDrift, damaged }: Audit): string[] {
  const other = `The history of this span has drift that belongs to no incident, such as that recorded by Armature 0.1.0. The totals leave it out, and it is listed at the end (${count(otherDrift.length)} in all).`;
  return [
    ...(sets.length === 0 ? ["No set is stored in this state for this report, so nothing is being checked."] : []),
    ...(damaged ? ["Some of the state is damaged, so this report may be incomplete. See what is unchecked."] : []),
    ...(otherDrift.length > 0 ? [other] : []),
  ];
}

function incidentTable(audit: Audit): Html {
  const rows = audit.incidents.map((it) => [
    [time(it.openedAt), line(html`<span class="severity ${it.severity}">${it.severity}</span>`), detail(it.incident)],
    it.pool === undefined ? resource(it) : [html`<b>pool ${it.pool}</b>`, detail(`set ${it.set}`)],
    [
      it.differences.length > 0 ? withoutSoleAuthor(it).map(difference) : it.state,
      under("No longer differs:", it.earlier?.differences.map(difference)),
    ],
    [
      it.changedBy.length > 0 ? it.changedBy.map(change) : html`<em>unknown</em>`,
      under("Earlier:", it.earlier?.changedBy.map(change)),
    ],
    ending(it, audit),
  ]);
  const columns = { Opened: 15, Resource: 25, "What differed": 25, "Changed by": 18, "How it ended": 17 };
  return table(columns, rows, "No incident was open in this span.");
}

function under(heading: string, lines: Html[] = []): Content {
  return lines.length > 0 && [line(html`<em>${heading}</em>`), lines];
}

function ending(incident: AuditedIncident, audit: Audit): Content {
  const { closedAt, how, reason, closedBy, response } = incident;
  const outcome = outcomeOf(incident, audit);
  if (closedAt === undefined) {
    return [
      outcomeLabel(outcome),
      response && detail(response.kind === "correcting" ? "being corrected" : readable(response.why)),
    ];
  }
  return [
    outcomeLabel(outcome),
    outcome === "open" && line(`${how} since the span ended,`),
    ` after ${describeDuration(timeToClose(incident))}`,
    detail([time(closedAt), closedBy && ` by ${closedBy}`]),
    reason && line(html`<q>${reason}</q>`),
  ];
}

function acceptances({ acceptances: { standing, history } }: Audit): Html {
  const rows = standing.map((it) => [
    term(it),
    resource(it),
    it.path && it.kind ? difference({ ...it, path: it.path, kind: it.kind }) : "the whole resource",
    it.by,
    it.reason,
  ]);
  return html`<section id="acceptances"><h2>Acceptances</h2>
<h3>Standing when this report was made</h3>${table({ Since: 15, Resource: 25, Accepted: 25, By: 18, Reason: 17 }, rows)}
<h3>Given or ended in the span</h3>${historyTable(history)}</section>`;
}

function holds({ holds: { pauses, tags, history } }: Audit): Html {
  const rows = [
    ...pauses.map((it) => [term(it), `Pause on ${describeTarget(it.target)}`, it.by, it.reason]),
    ...tags.map((it) => [
      it.since ? time(it.since) : "–",
      ["Hold tag on ", resource(it)],
      it.by ?? "–",
      readable(it.message),
    ]),
  ];
  return html`<section id="holds"><h2>Holds</h2><p class="note">Under a hold, Armature reports drift and writes nothing.</p>
<h3>In force when this report was made</h3>${table({ Since: 15, Hold: 25, By: 18, Reason: 42 }, rows)}
<h3>Placed or lifted in the span</h3>${historyTable(history)}</section>`;
}

function unchecked(audit: Audit): Html {
  const rows = audit.unchecked.map(({ set, id, paths, why }) => [
    set && id ? resource({ set, id }) : set === undefined ? "the state" : `set ${set}`,
    [why, paths?.map((path) => line(html`<code>${path}</code>`))],
  ]);
  return html`<section id="unchecked"><h2>What is unchecked</h2>
<p class="note">As of when this report was made. A change to any of this would open no incident. Nor would a change to what no set covers.</p>
${table({ Where: 40, What: 60 }, rows, "None.")}</section>`;
}

function historyTable(entries: HistoryView[]): Html {
  const rows = entries.map(({ at, lastAt, count: times, set, id, kind, message, differences, by, changedBy }) => [
    [time(at), times > 1 && detail([`${count(times)} times, last at `, time(lastAt)])],
    id === undefined ? `set ${set}` : resource({ set, id }),
    [
      html`<b>${kind}</b>`,
      message !== kind && readable(message.startsWith(`${kind} `) ? message.slice(kind.length) : `: ${message}`),
      differences?.map(difference),
    ],
    by ?? changedBy?.map(change),
  ]);
  return table({ When: 15, Where: 25, What: 43, Who: 17 }, rows);
}

function term({ at, until }: { at: string; until?: string }): Content {
  return [time(at), detail(until === undefined ? "with no end" : ["until ", time(until)])];
}

function resource({ set, id }: { set: string; id: string }): Content {
  return [html`<b>${displayName(id)}</b>`, detail(`set ${set}`), detail(id)];
}

function difference(view: DifferenceView): Html {
  return line(html`<code>${describeDifference(view)}</code>`);
}

function change(view: ChangeView): Html {
  return line([nameOfAuthor(view) ?? "unknown", detail(time(view.at))]);
}
