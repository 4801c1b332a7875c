/** The point read of a declared resource. */

import type { Cloud, Reading } from "../arm/cloud.ts";
import { failed } from "../arm/errors.ts";
import { unreadable } from "../catalog/facts.ts";
import { supplementsOf } from "../state/additions.ts";
import type { Draft } from "../state/declarations.ts";
import type { Assessment } from "./assessment.ts";
import { getWithSupplements } from "./resource.ts";

/**
 * `unreadable` means that the type refuses GET, so the resource is assumed to be as it was last written.
 * A dry run that has taken the body from a listing has made its `assessment` already.
 */
export type PointRead = (Reading & { assessment?: Assessment }) | { kind: "unreadable" };

const METHOD_NOT_ALLOWED = 405;

export async function getResource(cloud: Cloud, declaration: Draft, urgent: boolean): Promise<PointRead> {
  const { id, apiVersion } = declaration;
  const supplements = supplementsOf(declaration);
  const { reading, missed } = await getWithSupplements(cloud, { id, apiVersion }, supplements, { urgent });
  if (reading.kind === "failed") {
    const { status, class: kind } = reading.failure;
    return status === METHOD_NOT_ALLOWED && kind === "unsupported" ? { kind: "unreadable" } : reading;
  }
  if (reading.kind === "absent") return unreadable(id) && !reading.parentGone ? { kind: "unreadable" } : reading;
  return missed[0] ? failed(missed[0].failure) : reading;
}
