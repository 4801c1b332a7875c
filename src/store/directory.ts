/** The store in a local directory, which several processes may share. */
import { randomUUID } from "node:crypto";
import { rmdirSync, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import pLimit from "p-limit";
import { swapFile, sweepClaims } from "./directory/claims.ts";
import { explain, namesIn, unlessMissing } from "./directory/disk.ts";
import { hashOf, isEphemeral, kindOf, partitionFolder, pathOf, pathOfRange } from "./directory/layout.ts";
import { damaged, formatRow, readRow } from "./directory/rows.ts";
import { DamagedDocument, StoreError, skipDamaged } from "./errors.ts";
import { type Address, isInDays, type Range, type Row, type Store, type Table } from "./store.ts";

const CLAIMS_FOLDER = ".claims";
/** Limits open files: only a durable write holds a file open, while it waits for the disk. */
const PARALLEL_DURABLE_WRITES = 16;
const FILES_PER_YIELD = 500;

/**
 * One JSON file for each row. Calls that the operating system answers from its cache are synchronous, since a trip
 * through the thread pool would cost more than the call. Waiting for the disk is not.
 */
export function createDirectoryStore(path: string): Store {
  const root = resolve(path);
  const inRoot = join(root, sep);
  const claims = join(root, CLAIMS_FOLDER);
  const limit = pLimit(PARALLEL_DURABLE_WRITES);
  const checkRoot = once(() => requireDirectoryOrNothing(root));
  const sweep = once(() => sweepClaims(claims));

  const rowIdOf = (file: string): string => hashOf(file.slice(inRoot.length).replaceAll(sep, "/"));
  const fileOf = (address: Address): string => {
    const { folders, file } = pathOf(address);
    return inRoot + folders.join(sep) + sep + file;
  };

  /** With `address`, a file that holds some other row is damaged too. */
  function readAt(file: string, table: Table, address?: Address): Row | undefined {
    const isDamaged = (): boolean => {
      try {
        readAt(file, table, address);
        return false;
      } catch (error) {
        return error instanceof DamagedDocument;
      }
    };
    const discard = (): Promise<boolean> =>
      swapFile(claims, { file, rowId: rowIdOf(file), content: undefined, durable: false, isAsExpected: isDamaged });
    const row = readRow(file, table, discard);
    if (row && address && (row.partition !== address.partition || row.key !== address.key)) {
      throw damaged(file, table, "it holds another row", discard);
    }
    return row;
  }

  async function swap(address: Address, content: string | undefined, expected: string | undefined): Promise<boolean> {
    checkRoot();
    const file = fileOf(address);
    const durable = !isEphemeral(address.table);
    const rowId = rowIdOf(file);
    const isAsExpected = (): boolean => readAt(file, address.table, address)?.version === expected;
    const run = (): Promise<boolean> => swapFile(claims, { file, rowId, content, durable, isAsExpected });
    try {
      // A write whose expected version is already stale needs no claim.
      if (!isAsExpected()) return false;
      sweep();
      return await (durable ? limit(run) : run());
    } catch (error) {
      throw explain(error, "write", file);
    }
  }

  return {
    async get(address) {
      checkRoot();
      return readAt(fileOf(address), address.table, address);
    },

    async list(range) {
      checkRoot();
      const rows: Row[] = [];
      let read = 0;
      for (const file of filesIn(inRoot + range.table, range)) {
        try {
          const row = readAt(file, range.table);
          if (row?.key.startsWith(range.prefix ?? "")) rows.push(row);
        } catch (error) {
          skipDamaged(error, range.onDamaged);
        }
        if (++read % FILES_PER_YIELD === 0) await yieldToEventLoop();
      }
      return rows;
    },

    async put(address, value, expected) {
      const version = randomUUID();
      return (await swap(address, formatRow({ ...address, version, value }), expected)) ? version : undefined;
    },

    async delete(address, expected) {
      const deleted = await swap(address, undefined, expected);
      if (deleted && !isEphemeral(address.table)) removeEmptyFolders(root, pathOf(address).folders);
      return deleted;
    },
  };
}

function* filesIn(table: string, range: Range): Generator<string> {
  const partitions =
    range.partition === undefined
      ? [...namesIn(table)].filter((name) => kindOf(name) === "folder")
      : [partitionFolder(range.partition)];
  const { folders, stem } = pathOfRange(range);
  if (!isInDays(range.prefix ?? "", folders.length > 0 ? range.days : undefined)) return;
  // A name keeps the date with which its key starts, so rows of other days are never opened.
  const isWanted = (name: string): boolean =>
    name.startsWith(stem) && (folders.length > 0 || isInDays(name, range.days));
  // Dated rows lie in a folder for each hour or day. There are thousands of those, and a folder is never replaced.
  const isComplete = (names: string[]): boolean =>
    range.days !== undefined && names.length > 0 && names.every((name) => kindOf(name) === "folder");
  for (const partition of partitions) {
    const folder = [table, partition, ...folders].join(sep);
    yield* filesUnder(folder, namesIn(folder, isWanted, isComplete));
  }
}

function* filesUnder(folder: string, names: Set<string> = namesIn(folder)): Generator<string> {
  for (const name of names) {
    const kind = kindOf(name);
    if (kind === "file") yield folder + sep + name;
    if (kind === "folder") yield* filesUnder(folder + sep + name);
  }
}

/** Best effort: stops at the first folder that is not empty. A writer recreates any folder that it needs. */
function removeEmptyFolders(root: string, folders: string[]): void {
  try {
    for (let depth = folders.length; depth > 1; depth--) rmdirSync(join(root, ...folders.slice(0, depth)));
  } catch {
    return;
  }
}

/** Windows reports a path through a file as missing, which would read as empty state. */
function requireDirectoryOrNothing(root: string): void {
  try {
    if (unlessMissing(() => statSync(root))?.isDirectory() !== false) return;
  } catch (error) {
    throw explain(error, "read", root);
  }
  throw new StoreError(`cannot keep state in ${root}: it is not a directory; move it away, or choose another --state`);
}

/** Returns a function that runs the action on each call until the action first succeeds. */
function once(action: () => void): () => void {
  let done = false;
  return () => {
    if (!done) action();
    done = true;
  };
}
