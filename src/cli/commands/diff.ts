/** `armature diff`: compares sets with Azure, and writes nothing. */
import { AuthorSources } from "../../observe/authors/sources.ts";
import { readingEarly, withAuthorsLookedUp } from "../../operations/authors.ts";
import { diffSets } from "../../operations/plan.ts";
import type { Report } from "../../operations/report-model.ts";
import { exitCodeOf } from "../../operations/status.ts";
import { openReadOnly, readingProgress } from "../engine.ts";
import type { ExitCode, Invocation } from "../invocation.ts";
import { reportMarkdown } from "../render/markdown.ts";
import { hasGaps, noteDamage, reportLines } from "../render/report.ts";
import { readSetsToWarnLater } from "../sets.ts";

export async function run(invocation: Invocation): Promise<ExitCode> {
  const { args, options, output, clock } = invocation;
  const { sets, warn } = await readSetsToWarnLater(invocation, args, { templates: true });
  const context = await openReadOnly(invocation);
  const sources = options.authors === false ? undefined : new AuthorSources(context);
  const warning = warn(clock);
  const finding = diffSets(context, sets, {
    deep: options.deep,
    onProgress: readingProgress(invocation),
    onCompared: sources && readingEarly(context, sets, sources),
  });
  // The warnings are printed even if the comparison fails.
  await Promise.allSettled([warning, finding]);
  const [warnings, found] = await Promise.all([warning, finding]);
  const resources = sources ? await withAuthorsLookedUp(context, found.resources, sources) : found.resources;
  const report = { ...found, resources };
  const render = options.format === "markdown" ? reportMarkdown : reportLines;
  noteDamage(output, report);
  output.result({ ...repeatable(report), warnings }, output.isJson ? [] : render(report, clock.now()));
  return hasGaps(report) ? 2 : exitCodeOf(report);
}

/** Drops the times and ids that each diff generates afresh, so that the JSON of two runs can be compared. */
function repeatable({ resources, sets, ...others }: Report): object {
  return {
    resources: resources.map(({ since: _since, ...resource }) => resource),
    sets: sets.map(({ id: _id, appliedBy: _appliedBy, appliedAt: _appliedAt, ...set }) => set),
    ...others,
  };
}
