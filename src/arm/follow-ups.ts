/** Marks the reads that follow the first of one piece of work, so that the budget lets that work finish. */
import type { Cloud, Failed, Page, Reading, ReadOptions } from "./cloud.ts";

/**
 * Work whose first read is deferred starts again, so its other reads are deferred with it. If they were sent, they
 * would spend the tokens that the first read waits for.
 */
export function withFollowUps(cloud: Cloud): Cloud {
  let hasBegun = false;
  let deferral: Failed | undefined;
  async function read<T extends Reading | Page>(
    send: (options: ReadOptions) => Promise<T>,
    options?: ReadOptions,
  ): Promise<T | Failed> {
    if (deferral) return deferral;
    const followUp = hasBegun;
    hasBegun = true;
    const result = await send({ ...options, followUp });
    if (!followUp && result.kind === "failed" && result.failure.class === "deferred") deferral = result;
    return result;
  }
  return {
    ...cloud,
    get: (target, options) => read((marked) => cloud.get(target, marked), options),
    list: (path, apiVersion, options) => read((marked) => cloud.list(path, apiVersion, marked), options),
  };
}
