/** A store of many subscriptions that keeps the rows of one, and whatever is written afterwards. */
import { groupBy } from "../../src/base/group-by.ts";
import { overlayStore } from "../../src/store/overlay.ts";
import { isInDays, type Range, type Row, type Store } from "../../src/store/store.ts";
import { namesOf, type Original, rewritten, subscriptionNamedIn } from "./original.ts";

export interface CopiedStore extends Store {
  /** As `list`, in JSON. */
  listAsText(range: Range): Promise<string>;
}

export async function copiedStore({ rows, rewrites }: Original): Promise<CopiedStore> {
  const isCopied = ({ partition, key }: Row): boolean => subscriptionNamedIn(partition + key) !== undefined;
  const asText = ({ partition, key, value, version }: Row): string =>
    JSON.stringify({ partition, key, value, version });
  const originals = rows.filter(isCopied).map((row) => ({ ...row, value: undefined, text: asText(row) }));
  const byPlace = groupBy(originals, ({ table, partition }) => placeOf({ table, partition }));
  const byTable = groupBy(originals, ({ table }) => table);

  /** The JSON of the rows as they were before any write. With `exact`, the prefix is a whole key. */
  function copiesIn(range: Range, { exact = false } = {}): string {
    const named = subscriptionNamedIn(`${range.partition} ${range.prefix}`);
    const back = (text: string): string => (named === undefined ? text : rewritten(text, namesOf(named, 0)));
    const { table, partition, days } = range;
    const prefix = back(range.prefix ?? "");
    const within =
      partition === undefined ? byTable.get(table) : byPlace.get(placeOf({ table, partition: back(partition) }));
    const found = within?.filter(({ key }) => (exact ? key === prefix : key.startsWith(prefix)) && isInDays(key, days));
    if (!found?.length) return "[]";
    const json = found.map(({ text }) => text).join();
    const copies = named === undefined ? rewrites : rewrites.slice(named, named + 1);
    return `[${copies.map((rewrite) => rewritten(json, rewrite)).join()}]`;
  }

  const readOnly = (): never => {
    throw new Error("the overlay takes every write");
  };
  const store = overlayStore({
    get: async ({ key, ...place }) => JSON.parse(copiesIn({ ...place, prefix: key }, { exact: true }))[0],
    list: async (range) => JSON.parse(copiesIn(range)),
    put: readOnly,
    delete: readOnly,
  });

  // A listing of a partition that nobody has written to need not be parsed here.
  const written = new Set<string>();
  const copied: CopiedStore = {
    ...store,
    put(address, value, expected) {
      written.add(placeOf(address));
      return store.put(address, value, expected);
    },
    delete(address, expected) {
      written.add(placeOf(address));
      return store.delete(address, expected);
    },
    async listAsText(range) {
      const isUntouched = range.partition !== undefined && !written.has(placeOf(range));
      return isUntouched ? copiesIn(range) : JSON.stringify(await store.list(range));
    },
  };
  for (const row of rows) if (!isCopied(row)) await copied.put(row, row.value as object, undefined);
  return copied;
}

function placeOf({ table, partition }: Range): string {
  return `${table} ${partition}`;
}
