/** Azure's built-in roles, for telling people which one to grant. */

/** A built-in role that gives the action. Contributor leaves out access, locks and policy. */
export function roleFor(action: string): string {
  if (/\/read$/i.test(action)) return "Reader";
  const type = /^microsoft\.authorization\/(\w+)/i.exec(action)?.[1]?.toLowerCase();
  if (type === undefined) return "Contributor";
  if (type === "roleassignments") return "Role Based Access Control Administrator";
  return type.startsWith("policy") ? "Resource Policy Contributor" : "User Access Administrator";
}
