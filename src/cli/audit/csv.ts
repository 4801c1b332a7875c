/** A report's incidents as CSV, one to a row. */
import { SECOND } from "../../base/clock.ts";
import { printable } from "../../base/text.ts";
import type { Audit, AuditedIncident } from "../../operations/audit-model.ts";
import { describeDifference } from "../render/words.ts";
import { authorsOf, timeToClose } from "./figures.ts";

/** Without this mark, Excel reads the file in the machine's own code page. */
const BYTE_ORDER_MARK = "\ufeff";
/** Excel holds 32,767 characters in a cell, and spills the rest into the rows below. */
const MAX_CELL_LENGTH = 32_000;

const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?";
/** Text that a spreadsheet would turn into something else, even in quotes. */
const CONVERTED = [
  /^\s*[=+\-@＝＋－＠]/, // A formula.
  /^(?=.*\d)[\d\s.,:/%()+\-e\p{Sc}]+(?:[ap]m)?$/isu, // A number, a date or a time.
  new RegExp(`^(?=.*\\d)[\\d\\s.,/-]*${MONTH}[\\d\\s.,/-]*$`, "is"),
  /^\s*(?:true|false)\s*$|^#/i, // A truth value or an error value.
];

const COLUMNS: Record<string, (incident: AuditedIncident) => string | number | undefined> = {
  incident: (it) => it.incident,
  id: (it) => it.id,
  set: (it) => it.set,
  severity: (it) => it.severity,
  state: (it) => it.state,
  openedAt: (it) => it.openedAt,
  closedAt: (it) => it.closedAt,
  secondsToClose: (it) => (it.closedAt === undefined ? undefined : Math.round(timeToClose(it) / SECOND)),
  how: (it) => it.how,
  reason: (it) => it.reason,
  closedBy: (it) => it.closedBy,
  changedBy: (it) => authorsOf(it).join("\n"),
  differences: (it) => it.differences.map((one) => describeDifference(one)).join("\n"),
  earlierChangedBy: (it) => it.earlier && authorsOf(it.earlier).join("\n"),
  earlierDifferences: (it) => it.earlier?.differences.map((one) => describeDifference(one)).join("\n"),
};

export function auditCsv({ incidents }: Audit): string {
  const rows = incidents.map((incident) => Object.values(COLUMNS).map((column) => cell(column(incident))));
  return BYTE_ORDER_MARK + [Object.keys(COLUMNS), ...rows].map((row) => `${row.join(",")}\r\n`).join("");
}

/** A leading apostrophe makes a spreadsheet keep the cell as text. */
export function cell(value: string | number | undefined): string {
  if (typeof value !== "string") return String(value ?? "");
  const whole = value
    .split(/\r\n?|\n/)
    .map(printable)
    .join("\n");
  const text = whole.length > MAX_CELL_LENGTH ? `${whole.slice(0, MAX_CELL_LENGTH)}…` : whole;
  return `"${CONVERTED.some((pattern) => pattern.test(text)) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}
