/** Sends one call: logs in, takes budget, sends the request once, and reports the reply to the budget. */
import type { TokenCredential } from "@azure/core-auth";
import type { HttpClient } from "@azure/core-rest-pipeline";
import type { Clock } from "../base/clock.ts";
import type { Budget, Grant } from "./budget/budget.ts";
import type { ArmCall, CallKind } from "./budget/limits.ts";
import type { CallOptions, Failed, FailureClass, Permit, ReserveOptions } from "./cloud.ts";
import { failureOf } from "./errors.ts";
import { createLogin } from "./login.ts";
import { isSuccess, type Method, type Reply } from "./reply.ts";
import { type ArmRequest, createTransport } from "./transport.ts";

/** One request that was sent. `status` is absent when no reply came, and `class` when it succeeded. */
export interface CallRecord {
  method: Method;
  kind: CallKind;
  status: number | undefined;
  class?: FailureClass;
}

export interface CloudOptions {
  endpoint: string;
  credential?: TokenCredential;
  httpClient?: HttpClient;
  budget: Budget;
  clock: Clock;
  onCall?: (call: CallRecord) => void;
}

interface Sender {
  reserve(call: ArmCall, options?: ReserveOptions): Promise<Permit | Failed>;
  send(call: ArmCall, request: ArmRequest, options?: CallOptions & { permit?: Permit }): Promise<Reply | Failed>;
}

function recordOf(method: Method, kind: CallKind, reply: Reply | Failed): CallRecord {
  if (reply.kind === "failed") return { method, kind, status: undefined, class: reply.failure.class };
  return { method, kind, status: reply.status, ...(!isSuccess(reply) && { class: failureOf(reply).class }) };
}

export function createSender(
  endpoint: string,
  { credential, httpClient, budget, clock, onCall }: CloudOptions,
): Sender {
  const login = createLogin(endpoint, credential, clock);
  const transport = createTransport(endpoint, clock, httpClient);
  const unspent = new WeakMap<Permit, { kind: CallKind; grant: Grant }>();

  function redeem(permit: Permit | undefined, kind: CallKind): Grant | undefined {
    const held = permit && unspent.get(permit);
    if (!held || !(held.kind === kind || (held.kind === "write" && kind === "tag"))) return undefined;
    unspent.delete(permit);
    return held.grant;
  }

  return {
    async reserve(call, options) {
      const grant = await budget.take(call, options);
      if (grant.kind === "failed") return grant;
      const permit: Permit = { kind: "permit", release: async () => redeem(permit, call.kind)?.release() };
      unspent.set(permit, { kind: call.kind, grant });
      return permit;
    },

    async send(call, request, { urgent = false, followUp, providerReads, permit } = {}) {
      const token = await login.token();
      if (typeof token !== "string") return token;
      const grant = redeem(permit, call.kind) ?? (await budget.take(call, { urgent, followUp, providerReads }));
      if (grant.kind === "failed") return grant;
      const refusal = grant.refusal();
      if (refusal !== undefined) {
        await grant.release();
        return refusal;
      }
      const sentAt = clock.now();
      const reply = await transport(request, token);
      if (reply.kind === "reply" && reply.status === 401) login.refused();
      await grant.report(reply, sentAt);
      onCall?.(recordOf(request.method, call.kind, reply));
      return reply;
    },
  };
}
