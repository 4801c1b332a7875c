/** Loads sets from files or objects. All problems are reported together, in one `SetError`. */
import { resolve } from "node:path";
import type { Json } from "../base/json.ts";
import type { Built } from "./build.ts";
import { type InputFile, readInput } from "./decode.ts";
import { type Document, declaredVars, documentsOf, isMeantAsSet, readSet } from "./document.ts";
import { type FoundFile, findFiles, identityOf } from "./files.ts";
import { GROUP_TYPE, idKey, shortName } from "./id.ts";
import { documentOfTemplate, sourceRequestOf } from "./load-sources.ts";
import type { ResourceSet } from "./model.ts";
import { type Problem, SetError, type SourceLocation } from "./problems.ts";
import type { SourceRequest, Sources } from "./source.ts";
import { didYouMean, quote } from "./suggest.ts";
import { type Tree, treeOf } from "./tree.ts";

export interface LoadedSets {
  sets: ResourceSet[];
  warnings: Problem[];
  /** Where a set is written, or one of its resources, selectors or pools. */
  locate(set: string, idOrName?: string): SourceLocation;
  isFromSource: (set: string, id: string) => boolean;
}

interface Diagnostics {
  problems: Problem[];
  warnings: Problem[];
}

/** It keeps no hold on its document's tree, which is several times the size of the set. */
interface LoadedSet extends Built {
  locations: { set: SourceLocation; name: SourceLocation; byLabel: Map<string, SourceLocation> };
}

export async function loadSets(
  paths: string[],
  { varsFile, sources }: { varsFile?: string | undefined; sources?: Sources } = {},
): Promise<LoadedSets> {
  const diagnostics: Diagnostics = { problems: [], warnings: [] };
  const { problems, warnings } = diagnostics;
  const recovered = (error: unknown): never[] => recover(error, problems);

  const vars =
    varsFile === undefined
      ? []
      : await readInput(varsFile)
          .then((file) => documentsOf(file, problems))
          .catch(recovered);
  if (varsFile !== undefined) for (const warning of blanksIn(varsFile, vars)) warnings.push(warning);
  const seen = new Set(varsFile === undefined ? [] : [await identityOf(varsFile)]);
  const documents: Document[] = [];
  const read = async ({ name, isFromFolder }: FoundFile): Promise<void> => {
    const file = await readInput(name);
    if (sources?.isTemplate(file)) {
      if (isFromFolder) warnings.push({ file: name, line: 1, message: "skipped: it is a template, not a set" });
      else documents.push(documentOfTemplate(file, sources, documents));
      return;
    }
    for (const document of documentsOf(file, problems)) {
      if (!isFromFolder || isMeantAsSet(document)) documents.push(document);
      else warnings.push({ ...document.locationOf([]), message: "skipped: it has no apiVersion or kind" });
    }
  };
  for (const path of paths) {
    for (const found of await findFiles(path, seen).catch(recovered)) await read(found).catch(recovered);
  }
  const overrides = readOverrides(vars, documents, problems);
  const expanded = sources ? await withSources(documents, overrides, sources, diagnostics) : documents;
  return assemble(paths, expanded, overrides, diagnostics);
}

/** Expands each document's source. A document whose source fails is left out, so that it reports nothing further. */
async function withSources(
  documents: Document[],
  overrides: Map<string, Tree>,
  sources: Sources,
  diagnostics: Diagnostics,
): Promise<Document[]> {
  const requests = new Map(documents.map((document) => [document, sourceRequestOf(document, overrides)]));
  // A source's own files often lie in the folder of sets, and are no sets, whatever keys they have.
  const used = new Set([...requests.values()].flatMap(filesOf).map((path) => resolve(path)));
  const isOther = ({ file }: SourceLocation): boolean => !used.has(resolve(file));
  diagnostics.problems = diagnostics.problems.filter(isOther);
  diagnostics.warnings = diagnostics.warnings.filter(isOther);

  const expanded: Document[] = [];
  for (const [document, request] of requests) {
    try {
      if (request) expanded.push({ ...document, source: await sources.expand(request) });
      else if (isOther(document.locationOf([]))) expanded.push(document);
    } catch (error) {
      recover(error, diagnostics.problems);
    }
  }
  return expanded;
}

function filesOf(request: SourceRequest | undefined): string[] {
  return [request?.template, request?.parameters].filter((path) => typeof path === "string");
}

/** Warns of an empty `--vars` file or a blank variable, as left by a failed export or an unset shell variable. */
function blanksIn(file: string, vars: Document[]): Problem[] {
  const entries = vars.flatMap(({ tree, locationOf }) =>
    tree.kind === "map" ? Array.from(tree.entries, ([name, value]) => ({ name, value, locationOf })) : [],
  );
  if (entries.length === 0) {
    return [{ file, line: 1, message: "this --vars file sets no variable, so every variable keeps its default" }];
  }
  return entries
    .filter(({ value }) => value.kind === "scalar" && value.value === null && value.text === "")
    .map(({ name, locationOf }) => ({
      ...locationOf([name]),
      message: `the variable ${quote(name)} is blank, which replaces its default with null; give a value, or write null`,
    }));
}

export function parseSets(files: InputFile[], vars: Record<string, Json> = {}): LoadedSets {
  const diagnostics: Diagnostics = { problems: [], warnings: [] };
  const documents = files.flatMap((file) => {
    try {
      return documentsOf(file, diagnostics.problems);
    } catch (error) {
      return recover(error, diagnostics.problems);
    }
  });
  const names = files.map(({ name }) => name);
  const overrides = readOverrides([documentOf("--vars", vars)], documents, diagnostics.problems);
  return assemble(names, documents, overrides, diagnostics);
}

export function parseSet(document: object): ResourceSet {
  const problems: Problem[] = [];
  const built = readSet(documentOf("set", document), new Map(), problems);
  if (built === undefined || problems.length > 0) throw new SetError(problems);
  return built.set;
}

function documentOf(file: string, data: object): Document {
  return { tree: treeOf(data), locationOf: () => ({ file, line: 1 }) };
}

/** Collects a `SetError`'s problems, so that one bad file does not hide the problems of the others. */
function recover(error: unknown, problems: Problem[]): never[] {
  if (!(error instanceof SetError)) throw error;
  for (const problem of error.problems) problems.push(problem);
  return [];
}

function assemble(
  names: string[],
  documents: Document[],
  overrides: Map<string, Tree>,
  { problems, warnings }: Diagnostics,
): LoadedSets {
  const sets = new Map<string, LoadedSet>();
  for (const document of documents) {
    const built = readSet(document, overrides, problems);
    if (built === undefined) continue;
    const first = sets.get(built.set.name.toLowerCase())?.locations.name;
    if (first === undefined) sets.set(built.set.name.toLowerCase(), withLocations(built, document));
    else {
      const message = `the set ${quote(built.set.name)} is declared twice (first at ${first.file}:${first.line})`;
      problems.push({ ...document.locationOf(["name"]), message });
    }
  }
  if (sets.size === 0 && problems.length === 0) {
    const message = "no set found; a set is a YAML or JSON document with kind: ResourceSet";
    problems.push({ file: names.join(", ") || ".", line: 1, message });
  }
  if (problems.length > 0) throw new SetError(inReadingOrder(problems));
  return {
    sets: Array.from(sets.values(), ({ set }) => set),
    warnings: [...warnings, ...sharedResources(sets.values()), ...[...sets.values()].flatMap(exclusiveGroups)],
    locate: (name, idOrName) => locateIn(sets.get(name.toLowerCase()), idOrName),
    isFromSource: (name, id) => sets.get(name.toLowerCase())?.trails.get(idKey(id))?.[0] === "source",
  };
}

function withLocations(built: Built, { locationOf }: Document): LoadedSet {
  const byLabel = new Map(Array.from(built.trails, ([label, trail]) => [label, locationOf(trail)]));
  return { ...built, locations: { set: locationOf([]), name: locationOf(["name"]), byLabel } };
}

function readOverrides(vars: Document[], documents: Document[], problems: Problem[]): Map<string, Tree> {
  const declared = new Set(documents.flatMap((document) => [...declaredVars(document).keys()]));
  // An undeclared variable is reported only if every file was read, since an unread file may declare it.
  const isEverythingRead = problems.length === 0 && documents.length > 0;
  const overrides = new Map<string, Tree>();
  for (const document of vars) {
    if (document.tree.kind !== "map") {
      problems.push({ ...document.locationOf([]), message: "variables must be a mapping of names to values" });
      continue;
    }
    for (const [name, value] of document.tree.entries) {
      overrides.set(name, value);
      if (declared.has(name) || !isEverythingRead) continue;
      const message = `no set declares the variable ${quote(name)}${didYouMean(name, declared)}`;
      problems.push({ ...document.locationOf([name]), message });
    }
  }
  return overrides;
}

function locateIn(loaded: LoadedSet | undefined, idOrName = ""): SourceLocation {
  if (loaded === undefined) throw new Error("asked for the place of a set that was not loaded");
  const labels = [idOrName, `selector ${idOrName}`, `pool ${idOrName}`];
  const { set, byLabel } = loaded.locations;
  return labels.map((label) => byLabel.get(idKey(label))).find((found) => found !== undefined) ?? set;
}

/** A group's resources are of many types, so they are no collection that `exclusive` could search. */
function exclusiveGroups(loaded: LoadedSet): Problem[] {
  const message =
    "`exclusive: [resources]` does nothing on a group; to report what is added to it, set `policy.additions: all`";
  return loaded.set.resources
    .filter(({ type, exclusive }) => idKey(type) === idKey(GROUP_TYPE) && exclusive.map(idKey).includes("resources"))
    .map(({ id }) => ({ ...locateIn(loaded, id), message }));
}

/** Warns of resources that two sets enforce. Many sets may report on a resource, but only one can own it. */
function sharedResources(sets: Iterable<LoadedSet>): Problem[] {
  const enforcers = new Map<string, string>();
  const warnings: Problem[] = [];
  for (const loaded of sets) {
    for (const { id, policy } of loaded.set.resources) {
      if ((policy.remediationAction ?? loaded.set.policy.remediationAction) !== "enforce") continue;
      const other = enforcers.get(idKey(id));
      if (other === undefined) enforcers.set(idKey(id), loaded.set.name);
      else {
        const message = `${shortName(id)} is also enforced by the set ${quote(other)}; only one set can own it`;
        warnings.push({ ...locateIn(loaded, id), message });
      }
    }
  }
  return warnings;
}

/** Sorts problems by file and line, and drops the duplicates that a reused anchor or variable causes. */
function inReadingOrder(problems: Problem[]): Problem[] {
  const unique = new Map(problems.map((problem) => [`${problem.file}:${problem.line}:${problem.message}`, problem]));
  return [...unique.values()].sort((a, b) => a.file.localeCompare(b.file, "en") || a.line - b.line);
}
