/** Predicates for what a failure means beyond its class. */
import type { Failure, FailureClass } from "./cloud.ts";

/** Whatever their status, these failures are temporary, concern the caller, or did not come from Azure. */
const INCONCLUSIVE = new Set<FailureClass>(["throttled", "busy", "denied", "transient"]);

const BLAMES_SUBSCRIPTION = /Subscription/i;
const BLAMES_VERSION = /ApiVersion|^NoRegisteredProviderFound$/i;
const NAMES_VERSIONS = /supported (api-)?versions are|api[- ]version (\S+ )?is (invalid|not supported)/i;
const REFUSES_VERSION = /(not support( the)?|unsupported) api[- ]version/i;

/** Such as `FeatureNotSupportedForAccount`, for the file shares of an account that can hold only blobs. */
const LACKS_FEATURE = /^(Feature|Sku|ResourceType)NotSupported|^Unsupported(Feature|Sku)/i;

/** Whether a type lacks the API that was called, such as the Tags API. Azure has no single code for that. */
export function isNoSuchCall({ status, class: kind }: Failure): boolean {
  return !INCONCLUSIVE.has(kind) && (status === 400 || status === 404 || status === 405 || status === 501);
}

/**
 * Whether Azure says that a collection does not exist. After any other refusal, the collection may still have members.
 */
export function isNoSuchCollection(failure: Failure): boolean {
  const { status, code, message, class: kind } = failure;
  if (!isNoSuchCall(failure) || kind === "blocked" || BLAMES_SUBSCRIPTION.test(code)) return false;
  if (BLAMES_VERSION.test(code) || NAMES_VERSIONS.test(message) || REFUSES_VERSION.test(message)) return false;
  return status !== 400 || kind === "unsupported" || LACKS_FEATURE.test(code);
}

/** Whether there was no token, or Azure rejected the token. Assigning a role fixes neither. */
export function isLoginFailure({ status, code, class: kind }: Failure): boolean {
  return kind === "denied" && (status === 401 || /^LoginFailed$|AuthenticationToken/i.test(code));
}

/** Whether the same call may well succeed in a moment. */
export function isTemporary(failure: Failure): boolean {
  return failure.class === "deferred" || failure.class === "throttled" || failure.class === "transient";
}
