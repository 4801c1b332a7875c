/** The port through which messages leave, and its adapter for HTTP. */
import { IncomingMessage } from "node:http";
import { TLSSocket } from "node:tls";
import { urlToHttpOptions } from "node:url";
import {
  createDefaultHttpClient,
  createEmptyPipeline,
  createHttpHeaders,
  createPipelineRequest,
  type Pipeline,
  proxyPolicy,
} from "@azure/core-rest-pipeline";
import { isLoopback } from "../arm/endpoint.ts";
import { parseRetryAfter } from "../arm/reply.ts";
import { SECOND } from "../base/clock.ts";
import { codeOf } from "../base/errors.ts";

export interface PostRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}

/** Neither kind holds text from the receiver or from an error, since either may quote the URL. */
export type PostReply = { kind: "reply"; status: number; retryAfter?: number } | { kind: "no-reply"; code: string };

/** Never throws. */
export type Post = (request: PostRequest) => Promise<PostReply>;

/** The least that Standard Webhooks asks a sender to wait. */
const TIMEOUT = 15 * SECOND;

/** `cutoff` abandons the requests under way, and fails later ones. */
export function httpPost(cutoff?: AbortSignal): Post {
  const client = createDefaultHttpClient();
  return async ({ url, headers, body }) => {
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, TIMEOUT);
    const signal = cutoff ? AbortSignal.any([cutoff, request.signal]) : request.signal;
    try {
      const isLocal = isLoopback(url);
      const post = createPipelineRequest({
        method: "POST",
        url,
        headers: createHttpHeaders({ "user-agent": "armature", ...headers }),
        body,
        abortSignal: signal,
        allowInsecureConnection: isLocal,
        // The SDK leaves the brackets on an IPv6 address, which is then looked up as a name.
        requestOverrides: { hostname: urlToHttpOptions(new URL(url)).hostname },
        // The status says it all, so a body of any size is dropped unread.
        streamResponseStatusCodes: new Set([Number.POSITIVE_INFINITY]),
      });
      const reply = await (isLocal ? client.sendRequest(post) : proxied(signal).sendRequest(client, post));
      const stream = reply.readableStreamBody instanceof IncomingMessage ? reply.readableStreamBody : undefined;
      // A proxy that opens no tunnel answers in the receiver's place. Only the receiver's reply comes over TLS.
      const isFromProxy = !isLocal && !(stream?.socket instanceof TLSSocket);
      stream?.destroy();
      if (isFromProxy) return { kind: "no-reply", code: `the proxy answered HTTP ${reply.status}` };
      const retryAfter = parseRetryAfter(reply.headers.get("retry-after"), Date.now());
      return { kind: "reply", status: reply.status, retryAfter };
    } catch (error) {
      if (signal.aborted) return { kind: "no-reply", code: "timed out" };
      return { kind: "no-reply", code: codeOf(error) || "connection failed" };
    } finally {
      clearTimeout(timer);
    }
  };
}

/**
 * The SDK's usual policies would retry, follow redirects and log the URL, so this pipeline has only the proxy's.
 * An aborted request leaves a connection open while the proxy has yet to answer it. So each post has its own pipeline,
 * and with it its own agent, which connects under `signal`.
 */
function proxied(signal: AbortSignal): Pipeline {
  const pipeline = createEmptyPipeline();
  pipeline.addPolicy(proxyPolicy());
  pipeline.addPolicy({
    name: "abortableConnection",
    sendRequest(request, next) {
      const { agent } = request;
      if (agent && "connectOpts" in agent) agent.connectOpts = Object.assign({ signal }, agent.connectOpts);
      return next(request);
    },
  });
  return pipeline;
}
