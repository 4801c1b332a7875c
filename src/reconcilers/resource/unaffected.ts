/** Spares a settled resource the writes of a lease when something that it depends on has settled. */
import type { Context } from "../../observe/context.ts";
import { isMatch } from "../../state/declarations.ts";
import { recordKey } from "../../state/keys.ts";
import { leaseKey, leasesOf } from "../../state/leases.ts";
import { unlessDamaged } from "../../store/errors.ts";
import { isUnaffected } from "./advance.ts";
import { decode } from "./record.ts";

/**
 * The lease is read first. A reconcile that was under way may have seen the dependency unsettled, whereas one that
 * starts after that read sees it as it is.
 */
export async function ignoresDependency({ state, clock }: Context, id: string): Promise<boolean> {
  if (await leasesOf(state).get(leaseKey({ kind: "resource", id }))) return false;
  const record = await unlessDamaged(state.records.read(recordKey(id)));
  const rows = record && !record.events ? await unlessDamaged(state.declarationsOf(id)) : undefined;
  if (rows === undefined || rows.length === 0) return false;
  return rows.every(
    ({ value: declaration }) =>
      !isMatch(declaration) &&
      isUnaffected({ declaration, cause: "dependency" }, decode(record, declaration, clock.now())),
  );
}
