/** Observes all declarations of a partition at once, without a cursor, for `diff` and dry runs. */
import type { JsonObject } from "../../base/json.ts";
import { assess } from "../../observe/assess.ts";
import { allowsScope } from "../../observe/bounds.ts";
import { getResource, type PointRead } from "../../observe/point-read.ts";
import type { Resolver } from "../../observe/references.ts";
import type { SweepRecord } from "../../state/collections.ts";
import { isForbidden } from "../../state/declarations.ts";
import type { Declaration } from "../../state/documents.ts";
import { readListings } from "./listings.ts";
import type { Partition } from "./partition.ts";
import type { SweepReader } from "./reader.ts";
import { listedInSync } from "./trust.ts";

export interface Examination {
  reader: SweepReader;
  resolver: Resolver;
  partition: Partition;
  /** What sweeps have learned about this partition's listings. */
  collection: SweepRecord | undefined;
  /** Reads each resource singly. */
  deep: boolean;
  /** Bounds the point reads in flight, across partitions. */
  limit: <T>(read: () => Promise<T>) => Promise<T>;
  /** Resolves when the next resource may be compared. */
  turn: () => Promise<void>;
  onObserved: (declaration: Declaration, observation: PointRead) => Promise<void>;
}

/** By API version and unchecked paths: whether a GET leaves those paths out too. */
type Samples = Map<string, Promise<boolean>>;

export async function examine(examination: Examination, declarations: readonly Declaration[]): Promise<void> {
  const { reader, collection, deep, turn, onObserved } = examination;
  const samples: Samples = new Map();
  const work: Promise<void>[] = [];
  const settle = async (declaration: Declaration, body: JsonObject | undefined): Promise<void> => {
    await turn();
    const listed = body && (await listedIfInSync(examination, samples, declaration, body));
    await onObserved(declaration, listed ?? (await readSingly(examination, declaration)));
  };
  // The comparison is not awaited here, so that the next page is fetched while this page is compared.
  const begin = async (declaration: Declaration, body?: JsonObject): Promise<void> => {
    const settled = settle(declaration, body);
    settled.catch(() => {}); // It is rethrown below.
    work.push(settled);
  };
  if (deep || (collection?.thinUntil ?? 0) > reader.context.clock.now()) {
    for (const declaration of declarations) await begin(declaration);
  } else {
    await readListings(reader, declarations, { avoided: { ...collection?.avoided }, paging: {}, abandoned: [] }, begin);
  }
  await Promise.all(work);
}

async function readSingly({ reader, limit }: Examination, declaration: Declaration): Promise<PointRead> {
  const { cloud, settings } = reader.context;
  if (allowsScope(settings, declaration.id)) return limit(() => getResource(cloud, declaration, false));
  const message = "it is outside the scopes that this host lets sets touch";
  return { kind: "failed", failure: { class: "blocked", code: "OutOfScope", message } };
}

/** A listed item can only show that a resource is in sync. Any other outcome takes a GET. */
async function listedIfInSync(
  examination: Examination,
  samples: Samples,
  declaration: Declaration,
  item: JsonObject,
): Promise<PointRead | undefined> {
  const { reader, resolver, partition } = examination;
  const { state } = reader.context;
  if (declaration.dropped || isForbidden(declaration)) return undefined;
  const entry = partition.entryOf(declaration);
  const desired = (await resolver.resolve(declaration, entry)).body;
  const listed = await assess(state, declaration, entry, desired, item);
  const inSync = listedInSync(declaration, entry, listed);
  const asRead: PointRead = { kind: "present", body: item, assessment: listed };
  if (inSync !== "if-get-omits-too") return inSync === "yes" ? asRead : undefined;

  const { unchecked } = listed.comparison;
  const key = [declaration.apiVersion, ...unchecked, ...(listed.access?.shown ?? [])].join(" ");
  const sample =
    samples.get(key) ??
    readSingly(examination, declaration).then(async (read) => {
      if (read.kind !== "present") return false;
      const { comparison, access } = await assess(state, declaration, entry, desired, read.body);
      return comparison.unchecked.length === unchecked.length && access?.shown.length === listed.access?.shown.length;
    });
  samples.set(key, sample);
  return (await sample) ? asRead : undefined;
}
