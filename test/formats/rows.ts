/** Reads a whole store: its documents, and what the commands show of them. */
import { readAudit } from "../../src/operations/audit.ts";
import { historyView } from "../../src/operations/history-view.ts";
import { readReport } from "../../src/operations/status.ts";
import { readHistory } from "../../src/state/history.ts";
import { State } from "../../src/state/state.ts";
import { type Row, type Store, TABLES, type Table } from "../../src/store/store.ts";

export type Rows = (Omit<Row, "version"> & { table: Table })[];

/** In a fixed order. */
export async function rowsIn(store: Store): Promise<Rows> {
  const rows: Rows = [];
  for (const table of TABLES) {
    const listed = await store.list({ table });
    listed.sort((a, b) => (`${a.partition} ${a.key}` < `${b.partition} ${b.key}` ? -1 : 1));
    rows.push(...listed.map(({ partition, key, value }) => ({ table, partition, key, value })));
  }
  return rows;
}

export async function filled(store: Store, rows: Rows): Promise<Store> {
  for (const { value, ...address } of rows) await store.put(address, value as object, undefined);
  return store;
}

/** The JSON of `status`, `history` and `report`. */
export async function shownBy(store: Store, now: number) {
  const state = new State(store);
  const history = (await readHistory(state)).map(historyView);
  return JSON.parse(
    JSON.stringify({ status: await readReport(state, now), history, report: await readAudit(state, {}, now) }),
  );
}
