/** What ARM and the vault answer in the run's weather. */
import type { Vault } from "../../src/arm/cloud.ts";
import { type HttpReply, type HttpRequest, refusal, withHeaders } from "../../src/simulator/http.ts";
import { HOOK_SECRET_URL, SECRET_URL, shortName } from "./estate.ts";
import type { Write } from "./judge.ts";
import { HOOK_URL } from "./receiver.ts";
import { hits, type Stage } from "./stage.ts";

/** A Resource Graph query is a POST, and changes nothing. */
export function isRead({ method, url }: HttpRequest): boolean {
  return method === "GET" || (method === "POST" && url.includes("/providers/Microsoft.ResourceGraph/resources?"));
}

/** The record of changes that the request reads, if it reads one. */
export function auditSourceOf({ url, body }: HttpRequest): "Activity Log" | "Resource Graph" | undefined {
  if (url.includes("/eventtypes/management/")) return "Activity Log";
  return url.includes("/Microsoft.ResourceGraph/") && body.includes("changes") ? "Resource Graph" : undefined;
}

function stormReply(stage: Stage, request: HttpRequest): HttpReply | undefined {
  const { method, body } = request;
  const source = auditSourceOf(request);
  if (source && hits(stage, `unreadable ${source}`)) return refusal(403, "AuthorizationFailed", "No authorization.");
  if (hits(stage, "429 storm")) {
    const retryAfter = String(1 + Math.floor(stage.random() * 20));
    return withHeaders(refusal(429, "TooManyRequests", "Too many requests."), { "retry-after": retryAfter });
  }
  if (hits(stage, "403 storm")) return refusal(403, "AuthorizationFailed", "The client does not have authorization.");
  if (hits(stage, "500 storm")) return refusal(500, "InternalServerError", "Something went wrong.");
  if (method === "PUT" && hits(stage, "refusals that quote the request")) {
    return refusal(400, "BadRequest", `Bad: ${body}`);
  }
  return undefined;
}

export async function answer(
  stage: Stage,
  request: HttpRequest,
  write: Pick<Write, "id" | "creates"> | undefined,
): Promise<HttpReply> {
  const refused = stormReply(stage, request);
  if (refused) return refused;
  const failsLate = write && (stage.ledger.jammed.has(shortName(write.id)) || hits(stage, "failing operations"));
  const undo = failsLate ? stage.azure.fail({ operation: true }) : undefined;
  const reply = await stage.azure.handle(request);
  undo?.();
  if (write && reply.status < 300) stage.model.doomed[failsLate && write.creates ? "add" : "delete"](write.id);
  return reply;
}

export function vaultOf({ secrets }: Stage): Vault {
  const latest = () => String(secrets.length - 1);
  return {
    version: async () => ({ kind: "version", version: latest() }),
    async read(url) {
      if (url === HOOK_SECRET_URL) return { kind: "secret", version: "0", value: HOOK_URL };
      const version = url.slice(SECRET_URL.length + 1) || latest();
      return { kind: "secret", version, value: secrets[Number(version)] };
    },
  };
}
