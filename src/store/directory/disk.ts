/** File system helpers for the directory store, and messages for their errors. */
import { closeSync, fsync, mkdirSync, openSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { codeOf, messageOf } from "../../base/errors.ts";
import { StoreError } from "../errors.ts";

export const OWNER_ONLY_FILE = 0o600;
export const OWNER_ONLY_FOLDER = 0o700;

const NO_SPACE = "the disk is full; free some space and run the command again";
const NOT_A_FOLDER = "a part of that path is not a directory; move that file away, or choose another --state";
const NO_PERMISSION = "permission denied; run as the user who owns the state directory, or choose another --state";

const EXPLANATIONS: Record<string, string> = {
  ENOSPC: NO_SPACE,
  EDQUOT: NO_SPACE,
  EFBIG: "the file is larger than this process may write; raise the limit and run the command again",
  ENOTDIR: NOT_A_FOLDER,
  EEXIST: NOT_A_FOLDER,
  EISDIR: "it is a directory where a file should be; move it away",
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
  EROFS: "the file system is read-only; choose another --state",
};

export function explain(error: unknown, verb: "read" | "write", path: string): StoreError {
  if (error instanceof StoreError) return error;
  const explanation = EXPLANATIONS[codeOf(error)] ?? `${messageOf(error)}; check the disk and run the command again`;
  return new StoreError(`cannot ${verb} ${path}: ${explanation}`, { cause: error });
}

/** Gives `undefined` if the path does not exist. Every other failure is thrown. */
export function unlessMissing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/**
 * The folder is read twice, because some file systems skip an entry that is replaced during the read. `isComplete`
 * spares the second read where the first shows that the folder holds nothing that is ever replaced.
 */
export function namesIn(
  folder: string,
  isWanted: (name: string) => boolean = () => true,
  isComplete: (names: string[]) => boolean = () => false,
): Set<string> {
  try {
    const read = (): string[] => unlessMissing(() => readdirSync(folder))?.filter(isWanted) ?? [];
    const first = read();
    return new Set(isComplete(first) ? first : [...first, ...read()]);
  } catch (error) {
    throw explain(error, "read", folder);
  }
}

/** Makes a folder and its parents. Returns the folders that gained an entry, which must be flushed for it to last. */
export function makeFolder(folder: string): string[] {
  const make = (): string | undefined => mkdirSync(folder, { recursive: true, mode: OWNER_ONLY_FOLDER });
  // Tried twice, because another process may remove an empty parent meanwhile.
  const first = unlessMissing(make) ?? make();
  if (first === undefined) return [];
  const changed: string[] = [];
  for (let made = folder; made.length >= first.length && made !== dirname(made); made = dirname(made)) {
    changed.push(dirname(made));
  }
  return changed;
}

const waitForDisk = promisify(fsync);

export async function flushFile(path: string): Promise<void> {
  await flush(path, "r+");
}

/** By folder: its latest flush, which has not begun while it waits for the one before. */
const folderFlushes = new Map<string, { done: Promise<void>; hasBegun: boolean }>();

/** Writers to one folder share a flush, but never one that has begun, since it may have missed their change. */
export function flushFolder(path: string): Promise<void> {
  const latest = folderFlushes.get(path);
  if (latest && !latest.hasBegun) return latest.done;
  const begin = async (): Promise<void> => {
    next.hasBegun = true;
    try {
      await flushFolderAlone(path);
    } finally {
      if (folderFlushes.get(path) === next) folderFlushes.delete(path);
    }
  };
  const next = { done: (latest?.done ?? Promise.resolve()).then(begin, begin), hasBegun: false };
  folderFlushes.set(path, next);
  return next.done;
}

async function flushFolderAlone(path: string): Promise<void> {
  // Windows cannot flush a folder, and nor can some network and virtual file systems.
  if (process.platform === "win32") return;
  await flush(path, "r").catch((error: unknown) => {
    if (codeOf(error) !== "EINVAL" && codeOf(error) !== "ENOTSUP") throw error;
  });
}

/** A path that has been deleted meanwhile needs no flush. */
async function flush(path: string, mode: string): Promise<void> {
  const descriptor = unlessMissing(() => openSync(path, mode));
  if (descriptor === undefined) return;
  try {
    await waitForDisk(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
