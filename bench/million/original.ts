/** The one subscription that the engine takes up, and how the text of its rows and replies becomes another's. */
import type { JsonObject } from "../../src/base/json.ts";
import { assess } from "../../src/observe/assess.ts";
import { observedHash } from "../../src/observe/assessment.ts";
import { loadPartition } from "../../src/reconcilers/sweep/partition.ts";
import { OWNER_TAG } from "../../src/spec/tags.ts";
import { type Row, TABLES, type Table } from "../../src/store/store.ts";
import { mixedEstate, setNameOf, subscriptionId } from "../support/estate.ts";
import { createStage, type Stage, takeUp } from "../support/stage.ts";

/** Pairs of a text in the original and the text that a copy has in its place. */
export type Rewrite = [from: string, to: string][];

export interface Original {
  rows: (Row & { table: Table })[];
  /** One for each subscription. The first is the original's own, and changes nothing. */
  rewrites: Rewrite[];
  takenUpAt: number;
}

export function rewritten(text: string, rewrite: Rewrite): string {
  return rewrite.reduce((result, [from, to]) => result.replaceAll(from, to), text);
}

const NAMES = /00000000-0000-0000-0000-(\d{12})|estate-(\d+)/;

/** The number of the subscription that a text names, by its id or by the name of its set. */
export function subscriptionNamedIn(text: string): number | undefined {
  const [match, id, set] = NAMES.exec(text) ?? [];
  if (match === undefined) return undefined;
  return id === undefined ? Number(set) : Number(id) - 1;
}

export function namesOf(from: number, to: number): Rewrite {
  return [subscriptionId, setNameOf].map((nameOf) => [nameOf(from), nameOf(to)]);
}

export async function takeUpOriginal(size: number, subscriptions: number): Promise<Original> {
  const stage = createStage();
  await takeUp(stage, mixedEstate(size));
  const rows: Original["rows"] = [];
  for (const table of TABLES) for (const row of await stage.app.memory.list({ table })) rows.push({ ...row, table });
  const rewrites = Array.from({ length: subscriptions }, (_, subscription) => namesOf(0, subscription));
  await stage.clock.run(addHashes(stage, rewrites));
  await stage.app.stop();
  return { rows, rewrites, takenUpAt: stage.clock.now() };
}

/**
 * A record's `seen` is a hash that covers the owner tag, so a copy needs its own. Resources that are in sync share a
 * few such hashes, and the engine's own functions compute each again for each set.
 */
async function addHashes({ app }: Stage, rewrites: Rewrite[]): Promise<void> {
  const { state, cloud } = app.engine.context;
  const done = new Set<string>();
  for (const name of (await state.sets.values()).flatMap(({ collections }) => Object.keys(collections))) {
    const partition = await loadPartition(state, name);
    for (const declaration of partition.declarations) {
      const entry = partition.entryOf(declaration);
      if (entry?.seen === undefined || done.has(entry.seen) || declaration.body.tags === undefined) continue;
      done.add(entry.seen);
      const reading = await cloud.get(declaration);
      if (reading.kind !== "present") throw new Error(`cannot read ${declaration.id}`);
      for (const [subscription, rewrite] of rewrites.entries()) {
        const tags = { ...(reading.body.tags as JsonObject), [OWNER_TAG]: setNameOf(subscription) };
        const assessment = await assess(state, declaration, entry, declaration.body, { ...reading.body, tags });
        rewrite.push([entry.seen, observedHash(declaration, assessment)]);
      }
    }
  }
}
