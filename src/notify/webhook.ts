/** Formats an incident's step as a CloudEvent, and signs it as Standard Webhooks says. Pure. */
import { createHmac } from "node:crypto";
import { isoTime, SECOND } from "../base/clock.ts";
import type { Difference } from "../diff/model.ts";
import { maskStored } from "../diff/report.ts";
import { signingKeyBytes } from "../spec/notify.ts";
import type { IncidentStep } from "../state/incidents.ts";

export interface CloudEvent {
  specversion: "1.0";
  id: string;
  source: string;
  type: string;
  time: string;
  subject?: string;
  datacontenttype: "application/json";
  data: object;
}

/** Standard Webhooks advises bodies under 20 KB. */
const MAX_BYTES = 19_000;

export function cloudEvent(
  { id, set, type, at, subject }: { id: string; set: string; type: string; at: number; subject?: string },
  data: object,
): CloudEvent {
  const source = `/armature/sets/${set}`;
  return {
    specversion: "1.0",
    id,
    source,
    type,
    time: isoTime(at),
    subject,
    datacontenttype: "application/json",
    data,
  };
}

/** An event that is too large loses its values, and then differences, and says so with `truncated`. */
export function stepEvent({ id, kind, at, incident, added }: IncidentStep): CloudEvent {
  const { openedAt, closedAt, changedBy, response, status } = incident;
  const differences = incident.differences.map(maskStored);
  const eventWith = (shown: object[], truncated?: true): CloudEvent =>
    cloudEvent(
      { id, set: incident.set, type: `armature.incident.${kind}`, at, subject: incident.id },
      {
        ...incident,
        openedAt: isoTime(openedAt),
        closedAt: closedAt === undefined ? undefined : isoTime(closedAt),
        changedBy: changedBy.map(withIsoTime),
        status: { state: status.state, reason: status.reason, message: status.message.slice(0, 2000) },
        response: withIsoTime(response),
        differences: shown,
        // Earlier steps have told of these, and the closing step has them all.
        earlier: undefined,
        added: truncated ? undefined : added?.map(({ path }) => path),
        truncated,
      },
    );
  let event = eventWith(differences.map(differenceView));
  for (let count = differences.length; count >= 0 && sizeOf(event) > MAX_BYTES; count = Math.ceil(count / 2) - 1) {
    const paths = differences.slice(0, count).map(({ path, kind }) => ({ path, kind }));
    event = eventWith(paths, true);
  }
  return event;
}

function differenceView({ path, kind, desired, actual, changedBy }: Difference): object {
  return { path, kind, desired, actual, changedBy: changedBy?.map(withIsoTime) };
}

function withIsoTime(value: object): object {
  return "at" in value && typeof value.at === "number" ? { ...value, at: isoTime(value.at) } : value;
}

function sizeOf(event: CloudEvent): number {
  return Buffer.byteLength(JSON.stringify(event));
}

/** The timestamp is the attempt's, not the step's, because a receiver refuses one that is five minutes old. */
export function webhookHeaders(id: string, body: string, now: number, key?: string): Record<string, string> {
  const timestamp = String(Math.floor(now / SECOND));
  const headers = { "content-type": "application/cloudevents+json", "webhook-id": id, "webhook-timestamp": timestamp };
  if (key === undefined) return headers;
  const signature = createHmac("sha256", signingKeyBytes(key)).update(`${id}.${timestamp}.${body}`).digest("base64");
  return { ...headers, "webhook-signature": `v1,${signature}` };
}
