/** `armature report`: prints an account of a span's incidents, as a page, a spreadsheet or JSON. */
import { readAudit } from "../../operations/audit.ts";
import { requireSetOrHistory } from "../../state/history.ts";
import { auditCsv } from "../audit/csv.ts";
import { auditPage } from "../audit/page.ts";
import { openCommandContext } from "../command-context.ts";
import type { ExitCode, Invocation } from "../invocation.ts";
import { safeJson, toned } from "../output.ts";
import { parseSpan } from "../span.ts";
import { isMissingFolder } from "../state-flags.ts";

export async function run(invocation: Invocation): Promise<ExitCode> {
  const { args, options, output, clock } = invocation;
  const [set] = args;
  const now = clock.now();
  const span = parseSpan(options, now);
  const { state } = await openCommandContext(invocation);
  const audit = await readAudit(state, { set, ...span }, now);
  if (set !== undefined && audit.incidents.length + audit.otherDrift.length === 0) {
    await requireSetOrHistory(state, set);
  }

  if (output.isJson) output.result(audit, []);
  else if (options.format === "json") output.document(`${safeJson(audit, 2)}\n`);
  else output.document(options.format === "csv" ? auditCsv(audit) : auditPage(audit));

  const warn = (text: string): void => output.note(toned("warning", `warning: ${text}`));
  if (isMissingFolder(options.state)) warn(`the folder ${options.state} does not exist, so the report is empty`);
  if ((span.since ?? now) > now) warn("--since is in the future, so the report has no incidents");
  if (options.format === "csv" && audit.otherDrift.length > 0) {
    warn("history has drift in this span that belongs to no incident; the other formats list it");
  }
  for (const damage of audit.damaged ?? []) warn(damage);
  return audit.damaged ? 2 : 0;
}
