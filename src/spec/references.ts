/** Values in a body that stand for something else: a field of another resource, or a Key Vault secret. */
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { isLoopbackHost } from "../base/loopback.ts";
import { idKey, parseId } from "./id.ts";

export type Reference = { $resource: string; path: string } | { $secret: string };

export interface SecretAddress {
  /** The vault's origin, such as `https://kv-prod.vault.azure.net`. */
  vault: string;
  name: string;
  version?: string;
}

export function asReference(json: Json | undefined): Reference | undefined {
  if (!isObject(json)) return undefined;
  if (typeof json.$secret === "string") return { $secret: json.$secret };
  if (typeof json.$resource !== "string") return undefined;
  return { $resource: json.$resource, path: typeof json.path === "string" ? json.path : "id" };
}

export function referencesIn(body: Json): Reference[] {
  const found: Reference[] = [];
  const visit = (value: Json): void => {
    if (typeof value !== "object" || value === null) return;
    const reference = asReference(value);
    if (reference === undefined) Object.values(value).forEach(visit);
    else found.push(reference);
  };
  visit(body);
  return found;
}

export function mapReferences(body: JsonObject, replace: (reference: Reference) => Json): JsonObject {
  const mapValue = (value: Json): Json => {
    const reference = asReference(value);
    if (reference !== undefined) return replace(reference);
    if (Array.isArray(value)) return value.map(mapValue);
    return isObject(value) ? mapReferences(value, replace) : value;
  };
  return Object.fromEntries(Object.entries(body).map(([key, value]) => [key, mapValue(value)]));
}

/** The lower-case ids that a body names, once each. Keys count too: `userAssignedIdentities` is keyed by id. */
export function mentionedIds(body: JsonObject): string[] {
  const ids = new Set<string>();
  const visit = (value: Json): void => {
    if (typeof value === "string") {
      const id = value.startsWith("/") ? parseId(value) : undefined;
      if (id !== undefined) ids.add(idKey(id.id));
    } else if (typeof value === "object" && value !== null) {
      for (const [key, inner] of Object.entries(value)) {
        visit(key);
        visit(inner);
      }
    }
  };
  visit(body);
  return [...ids];
}

/** Parses `https://VAULT/secrets/NAME[/VERSION]`. Plain HTTP is allowed only on loopback, for simulators. */
export function parseSecretUrl(text: string): SecretAddress | undefined {
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  const isSafe = url.protocol === "https:" || (url.protocol === "http:" && isLoopbackHost(url.hostname));
  const [, name, version] = /^\/secrets\/([a-z\d-]+)(?:\/([a-z\d-]+))?\/?$/i.exec(url.pathname) ?? [];
  if (!isSafe || name === undefined || url.username || url.password || url.search || url.hash) return undefined;
  return { vault: url.origin, name, ...(version !== undefined && { version }) };
}
