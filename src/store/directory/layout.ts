import { createHash } from "node:crypto";
import { memoized } from "../../base/memoized.ts";
import type { Address, Range, Table } from "../store.ts";

/**
 * Maps a row to its file: `table/partition/folders/rest.json`. A key is split into folders where prefixes tend to end,
 * so that a prefix listing reads one small folder. Each piece is named by a readable stem, which is safe on every file
 * system, and a hash, which separates keys that the stem or a case-insensitive file system would confuse.
 */

/** In an ARM id, five slashes end a resource group and four more a top-level resource. A `#` ends the id. */
const PIECES = /^(?:((?:[^/#]*\/){5})((?:[^/#]*\/){4})?)?([^#]*#)?/;
const MAX_STEM_LENGTH = 100;
const NAME = /^[a-z\d_-]*~[\da-f]{20}(\.json)?$/;

/** Rows in these tables are short-lived, and losing one to a power cut only delays work, so they are not flushed. */
const EPHEMERAL: ReadonlySet<Table> = new Set(["leases", "signals", "budgets"]);

export function isEphemeral(table: Table): boolean {
  return EPHEMERAL.has(table);
}

export function pathOf({ table, partition, key }: Address): { folders: string[]; file: string } {
  const { folders, rest } = cut(table, key);
  return { folders: [table, nameOf(partition), ...folders], file: `${nameOf(rest)}.json` };
}

export function partitionFolder(partition: string): string {
  return nameOf(partition);
}

/**
 * The path, below a partition's folder, that holds a whole range, and the stem with which the range's entries start.
 */
export function pathOfRange({ table, prefix = "" }: Range): { folders: string[]; stem: string } {
  const { folders, rest } = cut(table, prefix);
  return { folders, stem: stemOf(rest) };
}

/** Returns undefined for a name that the store did not make, such as an editor's backup. */
export function kindOf(name: string): "file" | "folder" | undefined {
  const match = NAME.exec(name);
  if (!match) return undefined;
  return match[1] ? "file" : "folder";
}

/** Hashes UTF-16, because UTF-8 would give all unpaired surrogates the same bytes. */
export const hashOf = memoized((text) => createHash("sha256").update(text, "utf16le").digest("hex").slice(0, 20));

function cut(table: Table, key: string): { folders: string[]; rest: string } {
  // For a short-lived row, making and removing folders would cost more than all its reads and writes.
  if (isEphemeral(table)) return { folders: [], rest: key };
  const pieces = PIECES.exec(key)?.slice(1).filter(Boolean) ?? [];
  return { folders: pieces.map(nameOf), rest: key.slice(pieces.join("").length) };
}

const nameOf = memoized((text) => `${stemOf(text)}~${hashOf(text)}`);

/**
 * Maps character to character, so that a prefix's stem is a prefix of the key's stem. Dots are replaced too, because
 * Windows treats `con.x` as a device.
 */
function stemOf(text: string): string {
  return text
    .slice(0, MAX_STEM_LENGTH)
    .replace(/[^a-zA-Z\d-]/g, "_")
    .toLowerCase();
}
