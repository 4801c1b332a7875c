/** Reads the resource, its running operation, and its parents' and dependencies' records. It changes none of them. */

import type { PollResult } from "../../arm/cloud.ts";
import { isTemporary } from "../../arm/refusals.ts";
import { assess } from "../../observe/assess.ts";
import type { Context } from "../../observe/context.ts";
import { tagHoldOn } from "../../observe/holds.ts";
import { getResource, type PointRead } from "../../observe/point-read.ts";
import { ancestorsOf, mustParseId, shortName } from "../../spec/id.ts";
import { HOLD_TAG, tagOf } from "../../spec/tags.ts";
import { isFromAdditions } from "../../state/additions.ts";
import { usesBody } from "../../state/declarations.ts";
import type { Declaration } from "../../state/documents.ts";
import { declarationKey, nameKey, partitionOf, recordKey } from "../../state/keys.ts";
import type { ResourceRecord } from "../../state/resource-record.ts";
import { type Blocker, type Readiness, readinessOf } from "./dependencies.ts";
import type { TaskIO } from "./load.ts";
import type { Observation, Task } from "./model.ts";
import { dependsOnParents } from "./ownership.ts";
import type { Polling } from "./phases.ts";
import { decode, type WorkingRecord } from "./record.ts";
import { scrubOperationFailure, withoutSecrets } from "./secrets.ts";

export function readPoint({ cloud }: Context, { declaration, urgent }: Task): Promise<PointRead> {
  return getResource(cloud, declaration, urgent);
}

export async function observe(io: TaskIO, task: Task, record: WorkingRecord): Promise<Observation> {
  const { declaration } = task;
  const sentAt = io.clock.now();
  const read = await io.readPoint(io, task);
  if (read.kind === "failed") return { ...read, failure: withoutSecrets(io, task, record, read.failure) };

  const desired = usesBody(declaration)
    ? await io.resolver.resolve(declaration, record)
    : { body: declaration.body, secrets: record.secrets };
  if (desired.problem && isTemporary(desired.problem)) {
    return { kind: "failed", failure: withoutSecrets(io, task, record, desired.problem), desired };
  }

  // A hold tag expires a day after it is first seen, so store that time even when there is no write for it to stop.
  const body = read.kind === "present" ? read.body : {};
  if (record.hadHoldTag || tagOf(body, HOLD_TAG) !== undefined) {
    await tagHoldOn(io, declaration.id, body, record.changes);
  }

  const parents = dependsOnParents(task, record, read.kind !== "absent") ? await parentRecords(io, declaration.id) : [];
  if (read.kind !== "present") return { ...read, desired, parents, sentAt };
  const assessment = read.assessment ?? (await assess(io.state, declaration, record, desired.body, body));
  return { kind: "present", assessment, etag: read.etag, desired, parents, sentAt };
}

export async function poll(io: TaskIO, task: Task, record: WorkingRecord, phase: Polling): Promise<PollResult> {
  const result = await io.cloud.poll(phase.operation, { urgent: task.urgent });
  if (result.kind !== "failed") return result;
  return { ...result, failure: await scrubOperationFailure(io, task, record, phase.intent, result.failure) };
}

/** The records of the group and the parents that a resource sits in, nearest first. */
export async function parentRecords({ state }: Context, id: string): Promise<ResourceRecord[]> {
  const parents = ancestorsOf(mustParseId(id)).filter(({ kind }) => kind !== "subscription");
  const records = await Promise.all(parents.map((parent) => state.records.read(recordKey(parent.id))));
  return records.filter((record) => record !== undefined);
}

/** The first dependency that is not ready, preferring one that will not become so by itself. */
export async function blockerOf(context: Context, { set, dependsOn }: Declaration): Promise<Blocker | undefined> {
  const all = await Promise.all(
    dependsOn.map(async (id): Promise<Blocker> => {
      const dependency = await context.state.declarations.read(declarationKey(id, set));
      const readiness = dependency ? await readinessOfOther(context, dependency) : "in-flight";
      return { name: shortName(dependency?.id ?? id), readiness };
    }),
  );
  return all.find(({ readiness }) => readiness === "stuck") ?? all.find(({ readiness }) => readiness !== "ready");
}

export async function readinessOfOther({ state, clock }: Context, other: Declaration): Promise<Readiness> {
  return readinessOf(other, decode(await state.records.read(recordKey(other.id)), other, clock.now()));
}

/** Whether the declaration is an addition of a type that its set has yet to have swept. */
export async function isUnswept({ state }: Context, declaration: Declaration): Promise<boolean> {
  if (!isFromAdditions(declaration)) return false;
  return (await state.sets.read(nameKey(declaration.set)))?.collections[partitionOf(declaration.id)] === undefined;
}

/** Whether the set has resources that are waiting to be pruned. */
export async function hasUnwanted({ state }: Context, set: string): Promise<boolean> {
  return Boolean((await state.sets.read(nameKey(set)))?.prune.unwanted);
}
