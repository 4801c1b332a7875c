/** Renders history entries as text. */

import type { HistoryView } from "../../operations/history-view.ts";
import { describeSideEffect } from "../../repair/side-effects.ts";
import { type OutputLine, toned } from "../output.ts";
import { groupLines, INDENT } from "./report.ts";
import { describeAuthors, describeCall, displayName, displayTime, groupByAuthor } from "./words.ts";

export function historyLines(entry: HistoryView): OutputLine[] {
  const { at, set, kind, id, message, by, count, lastAt } = entry;
  const { groups, changedBy } = groupByAuthor(entry);
  const subject = id === undefined ? "" : ` ${displayName(id)}`;
  const detail = message === kind ? "" : ` ${message}`;
  const author = by === undefined ? "" : ` (by ${by})`;
  const repeats = count > 1 ? ` (${count} times, last at ${displayTime(lastAt)})` : "";
  return [
    `${displayTime(at)} ${kind}${subject} [${set}]${detail}${author}${repeats}`,
    ...groups.flatMap(groupLines),
    ...(entry.call ? [toned("faint", INDENT + describeCall(entry.call))] : []),
    ...(entry.sideEffects ?? []).map((it) => toned("warning", `${INDENT}side effect: ${describeSideEffect(it)}`)),
    ...describeAuthors(changedBy).map((text) => toned("faint", INDENT + text)),
  ];
}
