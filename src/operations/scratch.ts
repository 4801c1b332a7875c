/** The store that a dry run works on. */
import { bisect } from "../base/bisect.ts";
import { unlessDamaged } from "../store/errors.ts";
import { overlayStore } from "../store/overlay.ts";
import type { Address, Row, Store, Table } from "../store/store.ts";

const CACHED: readonly Table[] = ["declarations", "records"];

/**
 * Keeps its writes in memory, and reads each partition of declarations and records from `base` once. A dry run asks
 * about one resource at a time, which would otherwise take thousands of round trips. Those values, and new
 * revisions, are not copied, because they are most of a large estate's memory, so a change to one shows in later reads.
 */
export function scratchStore(base: Store): Store {
  const overlay = overlayStore(base);
  const cache = new Map<string, Map<string, Promise<CachedPartition | undefined>>>(CACHED.map((it) => [it, new Map()]));
  /** A revision is put once, and is only ever asked for by its number. */
  const revisions = new Map<string, Row>();
  const nameOf = ({ table, partition, key }: Address): string => `${table} ${partition} ${key}`;
  let writes = 0;

  /** Undefined if the partition holds a damaged row. The overlay then serves it, so that only reads of that row fail. */
  function cached(table: Table, partition: string): Promise<CachedPartition | undefined> | undefined {
    const partitions = cache.get(table);
    if (partitions?.has(partition) === false) {
      const listing = unlessDamaged(base.list({ table, partition }));
      partitions.set(
        partition,
        listing.then((rows) => rows && new CachedPartition(rows)),
      );
    }
    return partitions?.get(partition);
  }

  const holding = ({ table, partition }: Address): ReturnType<typeof cached> => cached(table, partition);

  return {
    async get(address) {
      const rows = await holding(address);
      return rows ? rows.get(address.key) : (revisions.get(nameOf(address)) ?? overlay.get(address));
    },

    async list(range) {
      const { table, partition, prefix = "" } = range;
      if (partition !== undefined) return (await cached(table, partition))?.startingWith(prefix) ?? overlay.list(range);
      const stored = await overlay.list(range);
      const loaded = new Map<string, Row[]>();
      for (const [name, loading] of cache.get(table) ?? []) {
        const rows = await loading;
        if (rows) loaded.set(name, rows.startingWith(prefix));
      }
      return [stored.filter((row) => !loaded.has(row.partition)), ...loaded.values()].flat();
    },

    async put(address, value, expected) {
      const { partition, key } = address;
      const row = { partition, key, value, version: `scratch-${++writes}` };
      if (address.table === "revisions") {
        if (revisions.has(nameOf(address)) || (await base.get(address))) return undefined;
        revisions.set(nameOf(address), row);
        return row.version;
      }
      const rows = await holding(address);
      if (rows === undefined) return overlay.put(address, value, expected);
      return rows.swap(key, expected, row) ? row.version : undefined;
    },

    async delete(address, expected) {
      return (await holding(address))?.swap(address.key, expected, undefined) ?? overlay.delete(address, expected);
    },
  };
}

class CachedPartition {
  readonly #rows: Map<string, Row>;
  /** Built by the first prefix listing, since a dry run stores most of its rows before that. */
  #sortedKeys: string[] | undefined;

  constructor(rows: Row[]) {
    this.#rows = new Map(rows.map((row) => [row.key, row]));
  }

  get(key: string): Row | undefined {
    return this.#rows.get(key);
  }

  startingWith(prefix: string): Row[] {
    if (prefix === "") return [...this.#rows.values()];
    const keys = (this.#sortedKeys ??= [...this.#rows.keys()].sort());
    const first = bisect(keys, (key) => key < prefix);
    let end = first;
    while (keys[end]?.startsWith(prefix)) end++;
    return keys.slice(first, end).flatMap((key) => this.#rows.get(key) ?? []);
  }

  swap(key: string, expected: string | undefined, row: Row | undefined): boolean {
    if (this.#rows.get(key)?.version !== expected) return false;
    const keys = this.#sortedKeys;
    const at = keys ? bisect(keys, (other) => other < key) : 0;
    if (keys && keys[at] !== key) keys.splice(at, 0, key);
    if (row) this.#rows.set(key, row);
    else this.#rows.delete(key);
    return true;
  }
}
