/** Reads who made a call from the claims of their token, which events and the Activity Log both carry. Pure. */
import type { Change } from "../../state/status.ts";

export const MAX_DETAIL_LENGTH = 256;

const IDENTITY = "http://schemas.xmlsoap.org/ws/2005/05/identity/claims";
const USER_NAME = [`${IDENTITY}/upn`, "upn", `${IDENTITY}/name`, "unique_name"];
/** People can choose these for themselves, so they name a caller and never make one trusted. */
const DISPLAY_NAME = [`${IDENTITY}/emailaddress`, "email", "name"];
const OBJECT_ID = ["http://schemas.microsoft.com/identity/claims/objectidentifier", "oid"];
const DELEGATED_SCOPE = ["http://schemas.microsoft.com/identity/claims/scope", "scp"];

/** A person's token also names the application that they used, such as the portal. That is not who they are. */
export function authorIn(claims: Record<string, unknown> = {}): Pick<Change, "caller" | "identities"> {
  const first = (names: string[]): string | undefined =>
    names
      .map((name) => claims[name])
      .find((value): value is string => typeof value === "string" && value !== "")
      ?.slice(0, MAX_DETAIL_LENGTH);
  const [userName, displayName] = [first(USER_NAME), first(DISPLAY_NAME)];
  const [applicationId, objectId] = [first(["appid", "azp"]), first(OBJECT_ID)];
  const isPerson = claims.idtyp === "user" || (claims.idtyp !== "app" && Boolean(userName ?? first(DELEGATED_SCOPE)));
  // `xms_mirid` is the id of a user-assigned identity, or of the resource that has a system-assigned one.
  const managedIdentity = typeof claims.xms_mirid === "string" ? claims.xms_mirid.split("/").at(-1) : undefined;
  const identities = [isPerson ? userName : applicationId, objectId].filter((it) => it !== undefined);
  return {
    caller: userName ?? (managedIdentity?.slice(0, MAX_DETAIL_LENGTH) || displayName) ?? applicationId ?? objectId,
    identities: identities.length > 0 ? identities : undefined,
  };
}

export function isTrusted({ identities = [] }: Change, trustedWriters: readonly string[]): boolean {
  return identities.some((identity) => isTrustedName(identity, trustedWriters));
}

export function isTrustedName(identity: string, trustedWriters: readonly string[]): boolean {
  return trustedWriters.some((it) => it.toLowerCase() === identity.toLowerCase());
}
