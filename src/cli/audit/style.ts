/** The style sheet of the report's page, for a screen and for paper. */
import { html } from "./html.ts";

export const STYLE = html`
:root { color-scheme: light; --faint: #57606a; --rule: #d8dee4; print-color-adjust: exact; }
body { font: 14px/1.45 system-ui, sans-serif; color: #1f2328; max-width: 1180px; margin: 0 auto; padding: 32px 20px; }
h1 { font-size: 1.9em; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.3em; margin: 1.8em 0 0.4em; }
h3 { font-size: 1em; margin: 1em 0 0.3em; }
h2, h3, .note { break-after: avoid; }
p { margin: 0.3em 0; }
nav a { color: #0550ae; margin-right: 1em; white-space: nowrap; }
footer { margin-top: 3em; padding-top: 1em; border-top: 1px solid var(--rule); }
.span { font-size: 1.15em; }
.note, .none, small, em, dt, figcaption, footer { color: var(--faint); }
.caution { margin-top: 1em; padding: 0.6em 1em; border-left: 4px solid #bf8700; background: #fff8c5; }
small { display: block; font-size: 0.82em; }
code { font: 0.86em ui-monospace, monospace; }
time span, .outcome { white-space: nowrap; }

.totals { display: flex; flex-wrap: wrap; gap: 10px; margin: 1.6em 0 0; }
.totals div { flex: 1 0 10em; padding: 0.7em 1em; border: 1px solid var(--rule); border-radius: 6px; }
.totals dd { margin: 0; font-size: 1.9em; font-weight: 600; white-space: nowrap; }

.table { overflow-x: auto; }
.table + .table { margin-top: 1em; }
table { width: 100%; min-width: 70em; table-layout: fixed; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { box-sizing: border-box; padding: 0.45em 0.9em 0.45em 0; text-align: left; vertical-align: top; }
th { border-bottom: 2px solid var(--rule); font-size: 0.9em; }
td { border-bottom: 1px solid var(--rule); white-space: pre-wrap; overflow-wrap: anywhere; }
td > div + div { margin-top: 0.25em; }
tr, figure { break-inside: avoid; }
.figures table { min-width: 48em; }
.figures :is(th, td):not(:first-child) { text-align: right; }
.figures small { display: inline; }
.severity.critical, .severity.high { color: #b3261e; font-weight: 600; }

figure { margin: 0; }
figcaption .outcome { margin-left: 1em; display: inline-block; }
.outcome { font-weight: 600; }
.outcome i { display: inline-block; width: 0.75em; height: 0.75em; margin-right: 0.4em; border-radius: 2px; }
i.corrected { background: #009e73; }
i.reverted { background: #0072b2; }
i.accepted { background: #e6b800; }
i.redeclared { background: #9aa4af; }
i.open { background: #c43c00; }
.chart { display: flex; height: 160px; margin: 2em 0 2.6em; border-bottom: 1px solid var(--faint); }
.chart div { position: relative; display: flex; flex: 1; flex-direction: column-reverse; min-width: 0; }
.chart i { flex: none; margin: 0 8%; max-width: 80px; }
.chart b { flex: none; margin: 0 8%; max-width: 80px; font-size: 0.78em; font-weight: 400; text-align: center; }
.chart span { position: absolute; top: 100%; padding: 4px 0 0 4px; border-left: 1px solid var(--faint); font-size: 0.8em; white-space: nowrap; }

@media screen and (max-width: 600px) {
  .chart b { display: none; }
  .chart span { font-size: 0.6em; }
  .totals div { flex-basis: 7em; }
  table, .figures table { min-width: 0; }
  thead { display: none; }
  table, tbody, tr { display: block; }
  tr { padding: 0.5em 0; border-top: 1px solid var(--rule); }
  td { display: block; position: relative; min-height: 1.75em; padding: 0.15em 0 0.15em 7.5em; border: 0; }
  td::before { content: attr(data-name); position: absolute; left: 0; color: var(--faint); }
  .figures tr { display: flex; flex-wrap: wrap; gap: 0 1em; }
  .figures td { padding-left: 0; }
  .figures td::before { position: static; margin-right: 0.4em; }
  .figures td:first-child { width: 100%; }
  .figures td:first-child::before { content: none; }
}
@page { margin: 14mm 12mm; @bottom-right { content: counter(page) " / " counter(pages); font: 8pt sans-serif; } }
@media print {
  body { font-size: 7.5pt; max-width: none; padding: 0; }
  nav { display: none; }
  .table { overflow: visible; }
  table { min-width: 0; }
}
`;
