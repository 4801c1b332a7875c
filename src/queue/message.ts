/** Encodes and validates the body of a queue message. */
import * as z from "zod";
import { tryParseJson } from "../base/json.ts";
import type { Key, Message } from "./queue.ts";

const FORMAT = 1;

const name = z.string().min(1);

const bodySchema = z.object({
  format: z.literal(FORMAT),
  key: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("resource"), id: name }),
    z.object({ kind: z.literal("set"), set: name }),
    z.object({ kind: z.literal("pool"), set: name, pool: name }),
    z.object({ kind: z.literal("collection"), partition: name }),
    // Release 0.1.0 drops a message with this key. The timer then finds the steps in the outbox, and sends another.
    z.object({ kind: z.literal("outbox"), set: name, destination: name }),
    // Release 0.1.0 drops this one too, and the timer finds its signal.
    z.object({ kind: z.literal("members"), group: name, which: z.enum(["all", "held"]) }),
  ]),
  cause: z.enum(["signal", "look", "dependency", "due"]),
  // The cause `unsettled` travels as a `look` with this mark, so that release 0.1.0 handles it too.
  unsettled: z.boolean().optional(),
  urgent: z.boolean(),
  at: z.number(),
});

/** What travels over Service Bus. */
export function messageBody({ key, cause, urgent, at }: Message): z.infer<typeof bodySchema> {
  return {
    format: FORMAT,
    key,
    urgent,
    at,
    ...(cause === "unsettled" ? { cause: "look", unsettled: true } : { cause }),
  };
}

/** Accepts an object, JSON text or bytes. Undefined for a body that is malformed or of another format. */
export function parseMessage(body: unknown): Message | undefined {
  const parsed = bodySchema.safeParse(decode(body));
  if (!parsed.success) return undefined;
  const { key, cause, unsettled, urgent, at } = parsed.data;
  return { key, cause: unsettled && cause === "look" ? "unsettled" : cause, urgent, at };
}

export function parseKey(value: unknown): Key | undefined {
  return bodySchema.shape.key.safeParse(value).data;
}

function decode(body: unknown): unknown {
  const text = body instanceof Uint8Array ? new TextDecoder().decode(body) : body;
  return typeof text === "string" ? tryParseJson(text) : text;
}
