/** Turns work items into messages: drops duplicates, stores signals, and spreads a large batch over time. */
import pLimit from "p-limit";
import { SECOND } from "../base/clock.ts";
import type { RoutedItem } from "../events/route.ts";
import type { Context } from "../observe/context.ts";
import { type Key, keyName, type Message, type Queue } from "../queue/queue.ts";
import { raiseSignal } from "../state/signals.ts";
import type { Change } from "../state/status.ts";

/** A signal's message is delayed this long, so that a burst of events causes one reconcile. */
const DEBOUNCE = 0.4 * SECOND;
/** An outbox paces itself. Reading a group's members is costly, and no repair of new drift waits for it. */
const DEBOUNCE_OF: Partial<Record<Key["kind"], number>> = { outbox: 0, members: 2 * SECOND };

/** Service Bus has no priorities, so after this many messages a batch is spaced out, or events would wait behind it. */
const MAX_BURST = 100;
const SPACING_MS = 4;

const PARALLEL_SIGNALS = 16;

export async function enqueue(
  context: Context,
  queue: Queue,
  items: readonly RoutedItem[],
  { urgent }: { urgent: boolean },
): Promise<void> {
  const { state, clock } = context;
  const distinct = new Map<string, RoutedItem & { changes: Change[] }>();
  for (const item of items) {
    const name = `${item.cause} ${keyName(item.key)}`;
    const known = distinct.get(name) ?? { ...item, changes: [] };
    for (const change of item.changes ?? []) known.changes.push(change);
    distinct.set(name, known);
  }
  const toSend = await pLimit(PARALLEL_SIGNALS).map(distinct.values(), async (item) =>
    item.cause !== "signal" || (await raiseSignal(state, item.key, item.changes, clock.now())) ? [item] : [],
  );
  const now = clock.now();
  const spacing = queue.hasPriorities ? 0 : SPACING_MS;
  const messages = toSend.flat().map(({ key, cause }, index): Message => {
    const delay =
      (cause === "signal" ? (DEBOUNCE_OF[key.kind] ?? DEBOUNCE) : 0) + Math.max(0, index - MAX_BURST) * spacing;
    return { key, cause, urgent: urgent && index <= MAX_BURST, at: now + delay };
  });
  if (messages.length > 0) await queue.send(messages);
}
