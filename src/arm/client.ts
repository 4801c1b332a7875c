/** The cloud port on ARM: turns each call into a request, and its reply into a result. */
import { HOUR } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import type { ArmCall, CallKind } from "./budget/limits.ts";
import type { CallOptions, Cloud, Failed, Operation, Progress, Target, WriteOptions } from "./cloud.ts";
import { checkEndpoint, onOriginOf, pathOf, urlOf } from "./endpoint.ts";
import { failed } from "./errors.ts";
import { pollResultOf, progressOf } from "./operations.ts";
import { graphPageOf, listedOf, type ProviderTypes, pageOf, providerTypesOf, readingOf } from "./readings.ts";
import type { Reply } from "./reply.ts";
import { type CloudOptions, createSender } from "./sender.ts";

export type { CallRecord, CloudOptions } from "./sender.ts";

const RESOURCES_API_VERSION = "2021-04-01";
const GRAPH_PATH = "/providers/Microsoft.ResourceGraph/resources";
const PROVIDER_CACHE_TIME = 6 * HOUR;
/** There is an answer for each subscription and provider, so the oldest give way in a large estate. */
const MAX_CACHED_PROVIDERS = 200;

function tagsPath(id: string): string {
  return `${id.replace(/\/$/, "")}/providers/Microsoft.Resources/tags/default`;
}

function unaddressable(what: string): Failed {
  return failed({ class: "rejected", code: "InvalidAddress", message: `Not an ARM id or link: ${what}`, unsent: true });
}

export function createCloud(settings: CloudOptions): Cloud {
  const { clock } = settings;
  const endpoint = checkEndpoint(settings.endpoint);
  const sender = createSender(endpoint, settings);
  const providers = new Map<string, { until: number; answer: Promise<ProviderTypes> }>();

  async function read<T>(
    call: ArmCall,
    url: string | undefined,
    options: CallOptions | undefined,
    interpret: (reply: Reply) => T,
  ): Promise<T | Failed> {
    if (url === undefined) return unaddressable(call.path);
    const reply = await sender.send(call, { method: "GET", url }, options);
    return reply.kind === "failed" ? reply : interpret(reply);
  }

  async function follow<T>(
    kind: CallKind,
    link: string,
    options: CallOptions | undefined,
    interpret: (reply: Reply) => T,
  ): Promise<T | Failed> {
    const url = onOriginOf(endpoint, link);
    return read({ kind, path: url === undefined ? link : pathOf(url) }, url, options, interpret);
  }

  async function write(
    kind: CallKind,
    method: Operation["method"],
    { id, apiVersion }: Target,
    body: JsonObject | undefined,
    options: WriteOptions,
  ): Promise<Progress> {
    const path = kind === "tag" ? tagsPath(id) : id;
    const url = urlOf(endpoint, path, apiVersion);
    if (url === undefined) return unaddressable(id);
    const headers = {
      "x-ms-correlation-request-id": options.correlationId,
      ...(options.ifMatch !== undefined && { "if-match": options.ifMatch }),
      ...(options.ifAbsent && { "if-none-match": "*" }),
    };
    const reply = await sender.send({ kind, path }, { method, url, headers, body }, options);
    if (reply.kind === "failed") return reply;
    // ARM may replace our correlation id. The write's event carries the id that is in the reply.
    const correlationId = reply.headers["x-ms-correlation-request-id"] ?? options.correlationId;
    return { ...progressOf(method, id, reply), correlationId };
  }

  return {
    get: ({ id, apiVersion }, options) =>
      read({ kind: "read", path: id }, urlOf(endpoint, id, apiVersion, options?.query), options, readingOf),
    list: (path, apiVersion, options) =>
      read({ kind: "list", path }, urlOf(endpoint, path, apiVersion, options?.query), options, pageOf),
    next: (nextLink, options) => follow("list", nextLink, options, pageOf),
    put: (target, body, options) => write("write", "PUT", target, body, options),
    patch: (target, body, options) => write("write", "PATCH", target, body, options),
    delete: (target, options) => write("delete", "DELETE", target, undefined, options),
    tag: (id, operation, tags, options) =>
      write("tag", "PATCH", { id, apiVersion: RESOURCES_API_VERSION }, { operation, properties: { tags } }, options),
    reserve: (kind, id, options) => sender.reserve({ kind, path: kind === "tag" ? tagsPath(id) : id }, options),

    async listAction({ id, apiVersion }, options) {
      const url = urlOf(endpoint, id, apiVersion);
      if (url === undefined) return unaddressable(id);
      const reply = await sender.send({ kind: "read", path: id }, { method: "POST", url }, options);
      return reply.kind === "failed" ? reply : listedOf(reply);
    },

    async query({ subscriptions, query, skipToken }) {
      const url = urlOf(endpoint, GRAPH_PATH, "2024-04-01");
      if (url === undefined) return unaddressable(GRAPH_PATH);
      const options = { $top: 1000, resultFormat: "objectArray", ...(skipToken && { $skipToken: skipToken }) };
      const request = { method: "POST", url, body: { subscriptions, query, options } } as const;
      const reply = await sender.send({ kind: "list", path: GRAPH_PATH }, request);
      return reply.kind === "failed" ? reply : graphPageOf(reply);
    },

    async poll(operation, options) {
      const reply = await follow("poll", operation.url, options, (it) => it);
      return reply.kind === "failed" ? { kind: "unanswered", failure: reply.failure } : pollResultOf(operation, reply);
    },

    async providerTypes(subscription, namespace, options) {
      const path = `${subscription === undefined ? "" : `/subscriptions/${subscription}`}/providers/${namespace}`;
      const key = path.toLowerCase();
      const cached = providers.get(key);
      if (cached !== undefined && cached.until > clock.now()) return cached.answer;
      const answer = read(
        { kind: "read", path },
        urlOf(endpoint, path, RESOURCES_API_VERSION),
        options,
        providerTypesOf,
      );
      providers.delete(key);
      const [oldest] = providers.keys();
      if (oldest !== undefined && providers.size >= MAX_CACHED_PROVIDERS) providers.delete(oldest);
      providers.set(key, { until: clock.now() + PROVIDER_CACHE_TIME, answer });
      if ((await answer).kind === "failed") providers.delete(key);
      return answer;
    },
  };
}
