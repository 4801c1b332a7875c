/**
 * Resolves a declaration's `$resource` and `$secret` references to values, and keeps every secret among them sealed.
 */
import type { Failure, Reading } from "../arm/cloud.ts";
import { currentApiVersion } from "../arm/versions.ts";
import { canonical, type Json, type JsonObject } from "../base/json.ts";
import type { Digest } from "../diff/model.ts";
import { seal, secretsIn } from "../diff/seal.ts";
import { sealLike } from "../diff/seal-like.ts";
import { sealValue, UNREAD_SECRET } from "../diff/sealed.ts";
import { knownPart } from "../diff/unknowns.ts";
import { idKey, mustParseId, shortName } from "../spec/id.ts";
import { parsePath, valueAt } from "../spec/path.ts";
import { mapReferences, parseSecretUrl, type Reference, referencesIn } from "../spec/references.ts";
import type { Declaration } from "../state/documents.ts";
import type { Entry } from "../state/resource-record.ts";
import { allowsScope, allowsSecret } from "./bounds.ts";
import type { Context } from "./context.ts";

export interface Desired {
  /** An unknown, or a reference that could not be resolved, is replaced by a placeholder that comparisons skip. */
  body: JsonObject;
  secrets: Entry["secrets"];
  /** Why a reference could not be resolved. The resource must not be written while this is set. */
  problem?: Failure;
}

/** A declaration or a selector rule. */
type Resolvable = Pick<Declaration, "type" | "body" | "policy">;

type Resolved = { value: Json } | { problem: Failure };

/** Lives for one reconcile. It reads each target once, and is the only place that holds a secret's plain value. */
export class Resolver {
  readonly #context: Context;
  readonly #options: { urgent: boolean; readsVault: boolean };
  readonly #targets = new Map<string, Promise<Reading>>();
  /** The values behind the seals that this resolver has made. */
  readonly revealed = new Map<string, string>();

  constructor(context: Context, options: { urgent: boolean; readsVault: boolean }) {
    this.#context = context;
    this.#options = options;
  }

  async resolve(declaration: Resolvable, entry: Pick<Entry, "secrets" | "applied"> | undefined): Promise<Desired> {
    const known = knownPart(declaration.type, declaration.body).body;
    const references = referencesIn(known);
    if (references.length === 0) return { body: known, secrets: undefined };

    const digest = await this.#context.state.digest();
    const secrets: NonNullable<Entry["secrets"]> = {};
    const values = new Map<string, Json>();
    let problem: Failure | undefined;
    for (const reference of references) {
      if (values.has(canonical(reference))) continue;
      const resolved =
        "$secret" in reference
          ? await this.#secret(reference.$secret, declaration, entry, secrets)
          : await this.#field(reference, digest);
      if ("problem" in resolved) problem ??= resolved.problem;
      values.set(canonical(reference), "value" in resolved ? resolved.value : UNREAD_SECRET);
    }
    const body = mapReferences(known, (reference) => values.get(canonical(reference)) ?? UNREAD_SECRET);
    return {
      body: this.#seal(declaration.type, body, digest),
      secrets: Object.keys(secrets).length > 0 ? secrets : undefined,
      problem,
    };
  }

  #seal(type: string, body: JsonObject, digest: Digest): JsonObject {
    for (const { value } of secretsIn(type, body)) this.#keep(value, digest);
    return seal(type, body, digest);
  }

  #keep(secret: string, digest: Digest): string {
    const sealed = sealValue(secret, digest);
    this.revealed.set(sealed, secret);
    return sealed;
  }

  async #field({ $resource, path }: Extract<Reference, { $resource: string }>, digest: Digest): Promise<Resolved> {
    const target = mustParseId($resource);
    if (path === "id") return { value: target.id };
    if (path === "name") return { value: target.name };
    if (!allowsScope(this.#context.settings, target.id)) return refusal("OutOfScope", `${target.id} is out of scope`);

    const pending = this.#targets.get(idKey(target.id)) ?? this.#read(target.id, digest);
    this.#targets.set(idKey(target.id), pending);
    const reading = await pending;
    if (reading.kind === "failed") return { problem: reading.failure };
    const body = reading.kind === "present" ? reading.body : undefined;
    const value = body && valueAt(body, parsePath(path) ?? []);
    if (value !== undefined && value !== null) return { value };
    const message = `${shortName(target.id)} ${body ? `has no ${path}` : "does not exist"}`;
    return { problem: { class: "dependency", code: "UnresolvedReference", message } };
  }

  /** Reads the target and seals its secrets: those recognised by name or shape, and those that a set declared. */
  async #read(id: string, digest: Digest): Promise<Reading> {
    const { state, cloud } = this.#context;
    const { subscription, type } = mustParseId(id);
    const declared = (await state.declarationsOf(id)).map(({ value }) => value);
    const apiVersion = declared[0]?.apiVersion ?? (await currentApiVersion(cloud, subscription, type));
    if (typeof apiVersion !== "string") return apiVersion;
    const reading = await cloud.get({ id, apiVersion }, { urgent: this.#options.urgent });
    if (reading.kind !== "present") return reading;
    const keep = (text: string): string => this.#keep(text, digest);
    const body = declared.reduce((observed, declaration) => sealLike(declaration.body, observed, keep), reading.body);
    return { ...reading, body: this.#seal(type, body, digest) };
  }

  /** The value is read only when there is no seal on record for the current version. */
  async #secret(
    url: string,
    declaration: Resolvable,
    entry: Pick<Entry, "secrets" | "applied"> | undefined,
    secrets: NonNullable<Entry["secrets"]>,
  ): Promise<Resolved> {
    const { vault, settings, state } = this.#context;
    const known = entry?.secrets?.[url];
    if (known) secrets[url] = known;
    if (declaration.policy.remediationAction === "inform") return { value: known?.sealed ?? UNREAD_SECRET };
    if (!this.#options.readsVault) {
      // A secret that was not there when the declaration was last applied is a change, whatever its value.
      const unread = entry?.applied ? sealValue(url, await state.digest()) : UNREAD_SECRET;
      return { value: known?.sealed ?? unread };
    }
    if (!allowsSecret(settings, url)) return refusal("OutOfScope", `the vault of ${url} is not an allowed one`);
    if (known) {
      const current = parseSecretUrl(url)?.version === undefined ? await vault.version(url) : undefined;
      if (current?.kind === "failed") return { problem: current.failure };
      if (current === undefined || current.version === known.version) return { value: known.sealed };
    }
    const secret = await vault.read(url);
    if (secret.kind === "failed") return { problem: secret.failure };
    const sealed = this.#keep(secret.value, await state.digest());
    secrets[url] = { version: secret.version, sealed };
    return { value: sealed };
  }
}

function refusal(code: string, message: string): Resolved {
  return { problem: { class: "blocked", code, message } };
}
