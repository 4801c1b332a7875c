/** Reads and formats the file of one row. */
import { readFileSync, statSync } from "node:fs";
import { isObject, tryParseJson } from "../../base/json.ts";
import { DamagedDocument, type Discard } from "../errors.ts";
import type { Row, Table } from "../store.ts";
import { explain, unlessMissing } from "./disk.ts";
import { isEphemeral } from "./layout.ts";

export function formatRow({ partition, key, version, value }: Row): string {
  return `${JSON.stringify({ partition, key, version, value }, undefined, 2)}\n`;
}

/**
 * Only a missing file is an absent row. Treating a damaged file as absent would forget resources that Armature owns.
 */
export function readRow(file: string, table: Table, discard: Discard): Row | undefined {
  let text: string | undefined;
  try {
    // Most reads of a short-lived row find nothing, and an exception costs more than asking first.
    if (isEphemeral(table) && statSync(file, { throwIfNoEntry: false }) === undefined) return undefined;
    text = unlessMissing(() => readFileSync(file, "utf8"));
  } catch (error) {
    throw explain(error, "read", file);
  }
  if (text === undefined) return undefined;

  const parsed = tryParseJson(text);
  if (parsed === undefined) {
    throw damaged(file, table, text === "" ? "it is empty" : "it is cut short or is not JSON", discard);
  }
  const { partition, key, version, value } = isObject(parsed) ? parsed : {};
  if (typeof partition !== "string" || typeof key !== "string" || typeof version !== "string" || !value) {
    throw damaged(file, table, "it is not a document of Armature's", discard);
  }
  return { partition, key, version, value };
}

export function damaged(file: string, table: Table, why: string, discard: Discard): DamagedDocument {
  const remedy = isEphemeral(table)
    ? "delete it, which loses nothing, and run the command again"
    : "restore it from a backup, or see docs/state.md for what deleting it loses";
  return new DamagedDocument(`state file ${file} is damaged: ${why}`, remedy, discard);
}
