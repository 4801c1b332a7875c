/** Marks the reads that follow the first of one piece of work, so that the budget lets that work finish. */
import { type ArmCall, chargeFor } from "./budget/limits.ts";
import type { Cloud, Failed, Page, Reading, ReadOptions } from "./cloud.ts";

/**
 * Work whose first read is deferred starts again, so its other reads are deferred with it. If they were sent, they
 * would spend the tokens that the first read waits for. The same holds for its first read from each provider's bucket.
 */
export function withFollowUps(cloud: Cloud): Cloud {
  let hasBegun = false;
  const readsByBucket = new Map<string | undefined, number>();
  let deferral: Failed | undefined;
  async function read<T extends Reading | Page>(
    call: ArmCall,
    send: (options: ReadOptions) => Promise<T>,
    options?: ReadOptions,
  ): Promise<T | Failed> {
    if (deferral) return deferral;
    const followUp = hasBegun;
    hasBegun = true;
    const bucket = chargeFor(call).provider[0]?.name;
    const made = readsByBucket.get(bucket) ?? 0;
    readsByBucket.set(bucket, made + 1);
    const providerReads = options?.providerReads ?? made;
    const result = await send({ ...options, followUp, providerReads });
    const isFirst = !followUp || (bucket !== undefined && providerReads === 0);
    if (isFirst && result.kind === "failed" && result.failure.class === "deferred") deferral = result;
    return result;
  }
  return {
    ...cloud,
    get: (target, options) => read({ kind: "read", path: target.id }, (marked) => cloud.get(target, marked), options),
    list: (path, apiVersion, options) =>
      read({ kind: "list", path }, (marked) => cloud.list(path, apiVersion, marked), options),
    next: (nextLink, options) => cloud.next(nextLink, { ...options, followUp: true }),
    providerTypes: (subscription, namespace, options) =>
      cloud.providerTypes(subscription, namespace, { ...options, followUp: hasBegun && !deferral }),
  };
}
