/** Reads what Event Grid delivers, in its own schema or as CloudEvents. Pure. */

import * as z from "zod";
import { parseIsoTime } from "../base/iso-time.ts";
import { READING_ACTION, TAGS_OPERATION, TAGS_SUFFIX } from "../observe/authors/causes.ts";
import { authorIn, MAX_DETAIL_LENGTH } from "../observe/authors/claims.ts";
import { parseId, type ResourceId } from "../spec/id.ts";
import type { Change } from "../state/status.ts";

/** What an event says about a resource. It is only a reason to read the resource, and is never trusted as its state. */
export interface ResourceEvent {
  kind: "write" | "tags" | "delete" | "action" | "health";
  resource: ResourceId;
  correlationId?: string;
  /** Absent for a failed operation and for a health event, since nobody changed the resource. */
  change?: Change;
}

export type ParsedEvent = ResourceEvent | { kind: "irrelevant" } | { kind: "malformed"; cause: string };

/** A missing or mistyped field reads as undefined, so that the rest of the event is still used. */
const text = z.string().min(1).optional().catch(undefined);

function lenient<Shape extends z.ZodRawShape>(shape: Shape): z.ZodCatch<z.ZodOptional<z.ZodObject<Shape>>> {
  return z.object(shape).optional().catch(undefined);
}

const eventSchema = z.object({
  eventType: text,
  type: text,
  eventTime: text,
  time: text,
  subject: text,
  data: lenient({
    resourceUri: text,
    operationName: text,
    correlationId: text,
    claims: z.record(z.string(), z.unknown()).optional().catch(undefined),
    resourceInfo: lenient({ id: text, properties: lenient({ targetResourceId: text }) }),
  }),
});

type RawEvent = z.infer<typeof eventSchema>;

const KINDS: [RegExp, ResourceEvent["kind"]][] = [
  [/^Microsoft\.Resources\.ResourceWrite(Success|Failure|Cancel)$/i, "write"],
  [/^Microsoft\.Resources\.ResourceDelete(Success|Failure|Cancel)$/i, "delete"],
  [/^Microsoft\.Resources\.ResourceAction(Success|Failure|Cancel)$/i, "action"],
  [/^Microsoft\.ResourceNotifications\.Resources\.CreatedOrUpdated$/i, "write"],
  [/^Microsoft\.ResourceNotifications\.Resources\.Deleted$/i, "delete"],
  [/^Microsoft\.ResourceNotifications\.HealthResources\./i, "health"],
];

const HEALTH_SUFFIX = /\/providers\/Microsoft\.ResourceHealth\/.*$/i;
const MAX_ID_LENGTH = 2048;

export function parseEvent(raw: unknown, now: number): ParsedEvent {
  const event = eventSchema.safeParse(raw).data;
  const type = event?.eventType ?? event?.type;
  if (event === undefined || type === undefined) return { kind: "malformed", cause: "it has no event type" };
  const kind = KINDS.find(([pattern]) => pattern.test(type))?.[1];
  const operation = (event.data?.operationName ?? type).slice(0, MAX_DETAIL_LENGTH);
  if (kind === undefined || READING_ACTION.test(operation)) return { kind: "irrelevant" };

  const subject = subjectsOf(event, kind).find((id) => resourceIn(id) !== undefined) ?? "";
  const resource = resourceIn(subject);
  if (resource === undefined) return { kind: "malformed", cause: "it names no resource" };
  if (kind === "health") return { kind, resource };

  const correlationId = event.data?.correlationId?.slice(0, MAX_DETAIL_LENGTH);
  const stated = parseIsoTime(event.eventTime ?? event.time);
  const at = Number.isNaN(stated) ? now : Math.min(stated, now);
  const change = { id: resource.id, at, operation, ...authorIn(event.data?.claims), correlationId };
  return {
    kind: TAGS_SUFFIX.test(subject) || TAGS_OPERATION.test(operation) ? "tags" : kind,
    resource,
    correlationId,
    change: /(Failure|Cancel)$/i.test(type) ? undefined : change,
  };
}

function subjectsOf({ subject, data }: RawEvent, kind: ResourceEvent["kind"]): string[] {
  const info = data?.resourceInfo;
  const subjects =
    kind === "health"
      ? [info?.properties?.targetResourceId, subject, info?.id].map((id) => id?.replace(HEALTH_SUFFIX, ""))
      : [subject, data?.resourceUri, info?.id];
  return subjects.filter((id) => id !== undefined);
}

function resourceIn(subject: string): ResourceId | undefined {
  return subject.length > MAX_ID_LENGTH ? undefined : parseId(subject.replace(TAGS_SUFFIX, ""));
}
