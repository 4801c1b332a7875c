/** Formats an ARM failure for a message. */
import type { Failure } from "./cloud.ts";

export function describeFailure({ status, code, message, requestId }: Failure): string {
  const what = [status, code].filter(Boolean).join(" ");
  return `${[what, message].filter(Boolean).join(": ")}${requestId ? ` (request ${requestId})` : ""}`;
}

/** Omits the request id, so that repeats of a failure have the same text. */
export function describeCause(failure: Failure): string {
  return describeFailure({ ...failure, requestId: undefined });
}

/** For text that `describeFailure` has had a part in. */
export function withoutRequestIds(text: string): string {
  return text.replace(/ \(request [^\s()]+\)/g, "");
}
