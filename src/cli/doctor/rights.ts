/** The `armature doctor` check that an identity has the roles that its sets need. */
import pLimit from "p-limit";
import type { Cloud, Failure } from "../../arm/cloud.ts";
import { isLoginFailure, isNoSuchCollection } from "../../arm/refusals.ts";
import { roleFor } from "../../arm/roles.ts";
import { idKey, type ResourceId } from "../../spec/id.ts";
import type { ResourceSet } from "../../spec/model.ts";
import type { CheckResult } from "./check-result.ts";
import { allows, needsOf, type RequiredAction } from "./needs.ts";
import { readPermissions } from "./permissions.ts";

const MAX_CONCURRENT_SCOPES = 8;

/** Returns, for each scope that the sets use, one `ok` result or one failure per missing role. */
export async function checkRights(
  cloud: Cloud,
  sets: ResourceSet[],
  principal: string | undefined,
): Promise<CheckResult[]> {
  const scopes = new Map<string, { scope: ResourceId; needs: RequiredAction[] }>();
  for (const need of sets.flatMap(needsOf)) {
    const entry = scopes.get(idKey(need.scope.id)) ?? { scope: need.scope, needs: [] };
    entry.needs.push(need);
    scopes.set(idKey(need.scope.id), entry);
  }
  if (scopes.size === 0) return [{ check: "rights", result: "skipped", message: "no set declares anything yet" }];
  const checks = await pLimit(MAX_CONCURRENT_SCOPES).map([...scopes.values()], ({ scope, needs }) =>
    checkScope(cloud, scope, needs, principal),
  );
  return checks.flat();
}

async function checkScope(
  cloud: Cloud,
  scope: ResourceId,
  needs: RequiredAction[],
  principal: string | undefined,
): Promise<CheckResult[]> {
  const granted = await readPermissions(cloud, scope.id, principal);
  if (granted.kind === "failed") {
    // A group that does not exist yet will inherit its subscription's roles.
    const unmade = granted.failure.status === 404 && isNoSuchCollection(granted.failure) && scope.container;
    return unmade ? checkScope(cloud, unmade, needs, principal) : [unreadable(scope.id, granted.failure)];
  }
  const who = principal ?? "your login";
  const lacking = needs.filter(({ action }) => !allows(granted.permissions, action));
  if (lacking.length === 0) {
    return [{ check: "rights", result: "ok", message: `${who} has what the sets need on ${scope.id}` }];
  }
  return [...new Set(lacking.map(({ action }) => roleFor(action)))].map((role) => {
    const unmet = lacking.filter(({ action }) => roleFor(action) === role);
    const sets = [...new Set(unmet.map(({ set }) => set))].join(", ");
    return {
      check: "rights",
      result: "failed",
      message: `${who} lacks ${role} on ${scope.id}, which ${sets} needs for ${unmet[0]?.action}`,
      remedy: `az role assignment create --assignee ${principal ?? "YOUR_OBJECT_ID"} --role "${role}" --scope "${scope.id}"`,
    };
  });
}

function unreadable(scope: string, failure: Failure): CheckResult {
  const message = `cannot read the rights on ${scope}: ${failure.code}: ${failure.message}`;
  return { check: "rights", result: "failed", message, remedy: remedyFor(failure) };
}

function remedyFor(failure: Failure): string {
  if (isLoginFailure(failure)) return "Log in again, to the subscription's tenant.";
  if (failure.class === "denied") return "Get the Reader role there for your own login.";
  return "Check the subscription's id, the ARM endpoint and the network.";
}
