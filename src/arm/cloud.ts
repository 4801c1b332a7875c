/** The cloud port. No call throws, sleeps or retries: every outcome is in its result. */
import type { JsonObject } from "../base/json.ts";

export type FailureClass =
  /** The request budget has no token yet. Nothing was sent. */
  | "deferred"
  /** ARM or the provider is throttling. */
  | "throttled"
  /** Another operation is under way on this resource, its parent or a sibling. */
  | "busy"
  /** A resource or identity that the body refers to is missing or not ready. */
  | "dependency"
  /** 5xx, a timeout, a dropped connection or a reply that makes no sense. A write may have gone through. */
  | "transient"
  /** Login failed, or a role is missing. */
  | "denied"
  /** The ETag did not match. */
  | "changed"
  /** Azure says explicitly that a field cannot be changed in place. */
  | "immutable"
  /** A delete was refused because something still uses the resource. */
  | "in-use"
  /** A lock, a policy, a quota, a lack of capacity or an unregistered provider. */
  | "blocked"
  /** The subscription, provider, type, API version or method does not exist. */
  | "unsupported"
  /** Any other refusal. */
  | "rejected";

export interface Failure {
  class: FailureClass;
  /** Absent when no reply came, and for the failure of a long-running operation. */
  status?: number;
  code: string;
  /** Azure's message, which may quote the request, secrets included. */
  message: string;
  /** The field that Azure blames. */
  target?: string;
  requestId?: string;
  /** How long to wait before a retry. Always present for `deferred`. */
  retryAfter?: number;
  /** Of a `deferred` call's wait, the part that Azure asked for with `Retry-After`. */
  pausedFor?: number;
  /** The request never left this process, as when the login fails. */
  unsent?: true;
}

export type Failed = { kind: "failed"; failure: Failure };

export type Reading =
  | { kind: "present"; body: JsonObject; etag?: string }
  /** `parentGone` when the 404 blames the group or a parent. */
  | { kind: "absent"; parentGone: boolean }
  /** A failed read says nothing about the resource, and never means that it is missing. */
  | Failed;

export type Page = { kind: "page"; items: JsonObject[]; nextLink?: string } | Failed;

/** A long-running operation. It is plain JSON, because it is stored in the resource's record between polls. */
export interface Operation {
  via: "async-operation" | "location" | "provisioning-state";
  method: "PUT" | "PATCH" | "DELETE";
  /** The resource that is being written. */
  id: string;
  url: string;
  /** The URL to poll if a delete's status page disappears along with the resource. */
  resourceUrl?: string;
  /**
   * Consecutive polls that showed neither progress nor an end. The count is limited, so save the operation that each
   * poll returns.
   */
  idlePolls?: number;
}

export type Progress =
  | { kind: "done"; correlationId?: string }
  | { kind: "running"; operation: Operation; retryAfter?: number; correlationId?: string }
  | (Failed & { correlationId?: string });

/** `unanswered` means that the poll failed, which says nothing about the operation. */
export type PollResult = Progress | { kind: "unanswered"; failure: Failure };

export interface Target {
  id: string;
  apiVersion: string;
}

export interface ReserveOptions extends CallOptions {
  /** The retry time that the budget gave this caller earlier. If it must still wait, it keeps that time. */
  promised?: number;
}

export interface CallOptions {
  /** May spend the budget's reserve for events. */
  urgent?: boolean;
  /** A read without which an earlier one would be wasted. It may spend the whole reserve. */
  followUp?: boolean;
  /** How many reads the same work has made from the provider's bucket. With none, it waits there as new work does. */
  providerReads?: number;
}

export interface ReadOptions extends CallOptions {
  query?: Record<string, string>;
}

export interface WriteOptions extends CallOptions {
  /** Sent as `x-ms-correlation-request-id`, so that the write's event can be told from other people's. */
  correlationId: string;
  ifMatch?: string;
  /** Sends `If-None-Match: *`. */
  ifAbsent?: boolean;
  /** With a permit the budget is already taken, so the call is sent at once, with no store access first. */
  permit?: Permit;
}

/** The budget for one write, taken ahead of it. */
export interface Permit {
  kind: "permit";
  /** Gives the budget back, unless a write has spent it. */
  release(): Promise<void>;
}

export interface GraphQuery {
  subscriptions: string[];
  query: string;
  skipToken?: string;
}

export interface Cloud {
  get(target: Target, options?: ReadOptions): Promise<Reading>;
  /** The first page of the collection at `path`. */
  list(path: string, apiVersion: string, options?: ReadOptions): Promise<Page>;
  next(nextLink: string, options?: CallOptions): Promise<Page>;
  /** POSTs an action that only reads, such as a site's `config/appsettings/list`. The reply holds secrets. */
  listAction(target: Target, options?: CallOptions): Promise<{ kind: "listed"; properties: JsonObject } | Failed>;
  /** One page of a Resource Graph query. The page's `nextLink` is the `skipToken` for the next. */
  query(query: GraphQuery): Promise<Page>;
  put(target: Target, body: JsonObject, options: WriteOptions): Promise<Progress>;
  patch(target: Target, body: JsonObject, options: WriteOptions): Promise<Progress>;
  /** Deleting what is already gone is `done`. */
  delete(target: Target, options: WriteOptions): Promise<Progress>;
  /** Adds or removes the given tags through the Tags API, leaving the resource and its other tags alone. */
  tag(
    id: string,
    operation: "Merge" | "Delete",
    tags: Record<string, string>,
    options: WriteOptions,
  ): Promise<Progress>;
  poll(operation: Operation, options?: CallOptions): Promise<PollResult>;
  /** Takes a write's budget ahead of the GET that precedes the write, so that a deferred write wastes no GET. */
  reserve(kind: "write" | "delete" | "tag", id: string, options?: ReserveOptions): Promise<Permit | Failed>;
  /** The types of a provider, such as `virtualNetworks/subnets`, with their API versions. Cached. */
  providerTypes(
    subscription: string | undefined,
    namespace: string,
    options?: CallOptions,
  ): Promise<{ kind: "types"; types: ProviderType[] } | Failed>;
}

export interface ProviderType {
  name: string;
  apiVersions: string[];
}

/** Key Vault. A URL without a version means the current one. */
export interface Vault {
  read(url: string): Promise<{ kind: "secret"; value: string; version: string } | Failed>;
  /** The current version, found without reading the value. */
  version(url: string): Promise<{ kind: "version"; version: string } | Failed>;
}
