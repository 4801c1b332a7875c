/** Stored documents as a report shows them. Pure. */

import { isLoginFailure } from "../arm/refusals.ts";
import { isoTime } from "../base/clock.ts";
import { flattenedKeys, flattenedMessage } from "../catalog/flattened.ts";
import type { Difference } from "../diff/model.ts";
import { maskStored } from "../diff/report.ts";
import type { Acceptance } from "../state/acceptances.ts";
import { isRememberedLock } from "../state/additions.ts";
import type { SearchFailure, Stray } from "../state/collections.ts";
import { entryIn, hasLeft, isMatch } from "../state/declarations.ts";
import type { Declaration, SetHead, SetRecord } from "../state/documents.ts";
import type { OpenIncident } from "../state/incidents.ts";
import { declarerOf } from "../state/keys.ts";
import type { Pause } from "../state/pauses.ts";
import type { Entry, ResourceRecord } from "../state/resource-record.ts";
import { isBehind } from "../state/state.ts";
import type { Change, Status } from "../state/status.ts";
import type {
  AcceptanceView,
  ChangeView,
  DifferenceView,
  IncidentView,
  PauseView,
  ResourceView,
  SetView,
} from "./report-model.ts";

/**
 * Undefined for a match that no point read has confirmed or that would only repeat a declared resource, and for a
 * dropped resource that is gone.
 */
export function resourceView(declaration: Declaration, record: ResourceRecord | undefined): ResourceView | undefined {
  const { id, set, type, origin, policy, revision } = declaration;
  const entry = entryIn(record, declarerOf(declaration));
  if (isMatch(declaration) && (!entry?.generation || (entry.status.state === "in-sync" && entryIn(record, set)))) {
    return undefined;
  }
  if (hasLeft(declaration, record)) return undefined;
  // An undeclared lock is remembered only so that its removal can be reported.
  if (isRememberedLock(declaration) && entry?.status.reason === "AsDeclared") return undefined;
  const status = entry?.generation === declaration.generation ? entry.status : pending(declaration);
  const differences = differenceViews(declaration, status.differences);
  const isFlattened = status.reason === "FieldsDiffer" && differences[0]?.message !== undefined;
  return {
    id,
    set,
    type,
    state: status.state,
    reason: status.reason,
    message: isFlattened ? "its declaration is not in the form that Azure takes" : status.message,
    severity: policy.severity,
    since: isoTime(status.since),
    revision,
    owned: record?.owner?.set === set && !isMatch(declaration),
    differences,
    unchecked: status.unchecked,
    leftover: status.leftover,
    warnings: status.warnings,
    sideEffects: entry?.sideEffects?.found,
    changedBy: entry?.drift?.changedBy.map(changeView),
    acceptances: entry?.acceptances?.map(acceptanceView),
    incident: entry?.incident && incidentView(entry.incident),
    lastFailure: entry && failureView(entry),
    foundBy: "watch" in origin ? origin.watch : undefined,
    pool: origin.kind === "pool" ? origin.pool : undefined,
    address: declaration.address,
  };
}

/**
 * A selector rule whose listing failed is reported under the listing's path, so that it does not seem to match nothing.
 */
export function searchFailureView(failed: SearchFailure): ResourceView {
  const { path, set, type, severity, since, revision, watch: rule, setback: backoff } = failed;
  const { class: kind, code, message } = backoff.failure;
  return {
    id: path,
    set,
    type,
    state: "unknown",
    reason: kind === "denied" && !isLoginFailure(backoff.failure) ? "Forbidden" : "ReadFailed",
    message: `cannot be listed, so what it holds is unknown: ${code}: ${message}`,
    severity,
    since: isoTime(since),
    revision,
    owned: false,
    differences: [],
    unchecked: [],
    foundBy: rule,
  };
}

function pending({ declaredAt }: Declaration): Status {
  const message = "its declaration has not been looked at yet";
  return { state: "reconciling", reason: "Pending", message, since: declaredAt, differences: [], unchecked: [] };
}

/** The fields of a flattened body are all missing for one reason, so they are shown as one difference. */
export function differenceViews({ type, apiVersion, body }: Declaration, differences: Difference[]): DifferenceView[] {
  const keys = differences.length === 0 ? [] : flattenedKeys(type, apiVersion, body);
  const others = differences.filter(
    ({ kind, path }) => kind !== "missing" || !keys.includes(path.split(/[.[]/)[0] ?? ""),
  );
  const views = others.map(differenceView);
  if (others.length === differences.length) return views;
  return [{ path: "properties", kind: "missing", message: flattenedMessage(keys) }, ...views];
}

export function differenceView(stored: Difference): DifferenceView {
  const { path, kind, desired, actual } = maskStored(stored);
  return { path, kind, desired, actual, changedBy: stored.changedBy?.map(changeView) };
}

function acceptanceView({ difference, by, at, reason, until }: Acceptance): AcceptanceView {
  const ends = until === undefined ? undefined : isoTime(until);
  return { ...(difference && differenceView(difference)), by, at: isoTime(at), reason, until: ends };
}

export function incidentView({
  incident: { incident, state, severity, openedAt, response },
}: Pick<OpenIncident, "incident">): IncidentView {
  const opened = { incident, state, severity, openedAt: isoTime(openedAt) };
  if (response.kind !== "correcting") return { ...opened, response };
  return { ...opened, response: { ...response, at: response.at === undefined ? undefined : isoTime(response.at) } };
}

export function changeView({ identities: _identities, ...change }: Change): ChangeView {
  return { ...change, at: isoTime(change.at) };
}

function failureView({ writeSetback: backoff }: Entry): ResourceView["lastFailure"] {
  if (backoff === undefined) return undefined;
  const { failure, at, count, retryAt } = backoff;
  const { code, message, requestId } = failure;
  return { at: isoTime(at), code, message, requestId, count, retryAt: isoTime(retryAt) };
}

export function setView(
  head: SetHead,
  record: SetRecord | undefined,
  searching: boolean,
  strays: Stray[],
): SetView | undefined {
  const { wakeUps, generation } = head;
  const onlyWoken = wakeUps?.to === generation && (record?.generation ?? 0) >= wakeUps.from;
  const current = isBehind(head, record) && !onlyWoken ? undefined : record;
  if (current?.finished) return undefined;
  return {
    name: head.name,
    id: head.id,
    revision: head.revision,
    toolingVersion: head.toolingVersion,
    appliedBy: head.by,
    appliedAt: isoTime(head.at),
    labels: record?.labels ?? {},
    types: record?.types ?? [],
    groups: record?.groups ?? [],
    pending: current === undefined,
    deleting: head.deleted !== undefined,
    refused: current?.refused,
    gaps: record?.source?.gaps,
    allowGaps: record?.source?.allowGaps,
    searching: searching && !current?.refused,
    strays: strays.filter(({ set }) => set === head.name).map(({ id }) => id),
  };
}

export function pauseView({ target, by, at, until, reason }: Pause): PauseView {
  return { target, by, at: isoTime(at), until: until === undefined ? undefined : isoTime(until), reason };
}
