import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { HOUR, SECOND, sleep, systemClock } from "../../base/clock.ts";
import { codeOf } from "../../base/errors.ts";
import { flushFile, flushFolder, makeFolder, OWNER_ONLY_FILE, OWNER_ONLY_FOLDER, unlessMissing } from "./disk.ts";

/**
 * Compare-and-swap between processes, from nothing but `rename`.
 *
 * A writer first puts its new content in the claims folder, and only then looks there for rivals. Of two writers,
 * at least one sees the other, and steps back. One that sees nobody checks the version, and commits by renaming its
 * claim over the row. To delete, the claim is a folder, and the row is renamed into it.
 *
 * A claim that has stood too long is removed by the next writer. That is safe even if its owner is only slow:
 * the commit needs the claim, so the owner's rename fails and it starts again. Time decides who waits, never who wins.
 */

const CLAIM_TIMEOUT = 2 * SECOND;
const MAX_PAUSE = 50;
/** The name of a deleted row inside its claim. */
const DELETED = "deleted";
/** On Windows a rename fails while a reader or a virus scanner has the file open. */
const BUSY_ATTEMPTS = process.platform === "win32" ? 100 : 0;

export interface Swap {
  file: string;
  /** The same for every writer of this file, however it spells the path. */
  rowId: string;
  /** Absent for a delete. */
  content: string | undefined;
  durable: boolean;
  isAsExpected(): boolean;
}

type SwapResult = "swapped" | "changed" | "contended" | "revoked";

export async function swapFile(claims: string, swap: Swap): Promise<boolean> {
  let timeout = CLAIM_TIMEOUT;
  for (let attempt = 0; ; attempt++) {
    const outcome = await attemptSwap(claims, swap, timeout).catch((error: unknown): SwapResult => {
      if (attempt < BUSY_ATTEMPTS && ["EPERM", "EBUSY", "EACCES"].includes(codeOf(error))) return "contended";
      throw error;
    });
    if (outcome === "swapped" || outcome === "changed") return outcome === "swapped";
    // On a disk so slow that every claim looks dead, writers would otherwise revoke each other for ever.
    if (outcome === "revoked") timeout *= 2;
    await sleep(systemClock, Math.random() * Math.min(MAX_PAUSE, 2 ** attempt));
  }
}

/** Removes what crashed writers left, for rows that nobody has written since. */
export function sweepClaims(claims: string): void {
  for (const name of unlessMissing(() => readdirSync(claims)) ?? []) revokeIfOlder(join(claims, name), HOUR);
}

async function attemptSwap(claims: string, swap: Swap, timeout: number): Promise<SwapResult> {
  const name = `${swap.rowId}.${randomUUID()}`;
  const claim = claims + sep + name;
  let committed = false;
  try {
    await createClaim(claim, swap.content);
    const rivals = readdirSync(claims).filter((other) => other.startsWith(swap.rowId) && other !== name);
    if (!rivals.every((rival) => revokeIfOlder(join(claims, rival), timeout))) return "contended";
    if (!swap.isAsExpected()) return "changed";
    committed = await commit(claim, swap);
    if (!committed) return "revoked";
  } finally {
    if (!committed) remove(claim);
  }
  if (swap.content === undefined) removeDeleted(claim);
  if (swap.durable) await flushFolder(dirname(swap.file));
  return "swapped";
}

async function createClaim(claim: string, content: string | undefined): Promise<void> {
  const create = (): void => {
    if (content === undefined) mkdirSync(claim, OWNER_ONLY_FOLDER);
    else writeFileSync(claim, content, { flag: "wx", mode: OWNER_ONLY_FILE });
  };
  if (succeeds(create)) return;
  for (const folder of makeFolder(dirname(claim))) await flushFolder(folder);
  create();
}

async function commit(claim: string, { file, content, durable }: Swap): Promise<boolean> {
  if (content === undefined) return succeeds(() => renameSync(file, claim + sep + DELETED));
  if (durable) await flushFile(claim);
  if (succeeds(() => renameSync(claim, file))) return true;

  // Either the claim was revoked, or this is the first row in its folder.
  const changedFolders = makeFolder(dirname(file));
  const committed = succeeds(() => renameSync(claim, file));
  if (durable) for (const folder of changedFolders) await flushFolder(folder);
  return committed;
}

/** True if the claim is gone. One from the future is as suspect as an old one: the clock has been set back. */
function revokeIfOlder(claim: string, age: number): boolean {
  const stats = statSync(claim, { throwIfNoEntry: false });
  if (!stats) return true;
  if (Math.abs(systemClock.now() - stats.mtimeMs) < age) return false;
  remove(claim);
  return true;
}

function remove(claim: string): void {
  // A delete that commits at this very moment refills the folder once.
  rmSync(claim, { recursive: true, force: true, maxRetries: 2, retryDelay: 0 });
}

/** Every reconcile ends by deleting its lease, and `remove` costs several times these two calls. */
function removeDeleted(claim: string): void {
  unlessMissing(() => unlinkSync(claim + sep + DELETED));
  unlessMissing(() => rmdirSync(claim));
}

function succeeds(action: () => void): boolean {
  return (
    unlessMissing(() => {
      action();
      return true;
    }) ?? false
  );
}
