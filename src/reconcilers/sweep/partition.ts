/** Loads a partition: the stored documents about one resource type in one subscription. */
import { groupBy } from "../../base/group-by.ts";
import { idKey } from "../../spec/id.ts";
import { entryIn } from "../../state/declarations.ts";
import type { Declaration, SelectorRule } from "../../state/documents.ts";
import { declarerOf } from "../../state/keys.ts";
import type { Entry, ResourceRecord } from "../../state/resource-record.ts";
import type { State } from "../../state/state.ts";
import type { Range } from "../../store/store.ts";
import type { StoredResource } from "./matches.ts";

export interface Partition {
  name: string;
  declarations: Declaration[];
  /** The selector rules, by declarer. */
  watches: Map<string, SelectorRule>;
  knownOf(id: string): StoredResource;
  matchesOf(rule: SelectorRule): Declaration[];
  entryOf(declaration: Declaration): Entry | undefined;
}

export async function loadPartition(state: State, name: string, onDamaged?: Range["onDamaged"]): Promise<Partition> {
  const range = { partition: name, onDamaged };
  const [rows, records, watches] = await Promise.all([
    state.declarations.list(range),
    state.records.list(range),
    state.selectorRules.values(range),
  ]);
  const recordOf = new Map<string, ResourceRecord>(records.map(({ key, value }) => [key, value]));
  const declarations = rows.map(({ value }) => value);
  const rowsOf = groupBy(rows, ({ value }) => idKey(value.id));
  const byDeclarer = groupBy(declarations, declarerOf);
  return {
    name,
    declarations,
    watches: new Map(watches.map((rule) => [declarerOf(rule), rule])),
    knownOf: (id) => ({ declarations: rowsOf.get(idKey(id)) ?? [], record: recordOf.get(idKey(id)) }),
    matchesOf: (rule) => byDeclarer.get(declarerOf(rule)) ?? [],
    entryOf: (declaration) => entryIn(recordOf.get(idKey(declaration.id)), declarerOf(declaration)),
  };
}
