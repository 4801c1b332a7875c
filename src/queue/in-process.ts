/** The queue port in memory, for the CLI and for tests. */
import { type Clock, SECOND } from "../base/clock.ts";
import { Backlog, type BacklogEntry } from "./backlog.ts";
import { MAX_DELIVERIES } from "./names.ts";
import type { Handler, Message, Queue } from "./queue.ts";

const FIRST_RETRY = SECOND;
const MAX_RETRY = 30 * SECOND;
/** The share of a consumer's concurrency that routine work leaves free. */
const URGENT_SHARE = 0.25;
/** Timers and the clock differ a little by themselves. A larger difference means that the clock has been set. */
const CLOCK_STEP = SECOND;

export interface InProcessQueue extends Queue {
  /** Nothing is being handled, and nothing is due within this long. */
  idle(within: number): boolean;
  /** How many messages wait, due or not. Those being handled do not count. */
  size(): number;
  /** The messages that `size` counts, in no order. */
  waiting(): Message[];
}

export interface InProcessOptions {
  /** Called whenever a handler throws. `dropped` means that the message will not be delivered again. */
  onError?: (error: unknown, message: Message, dropped: boolean) => void;
}

interface Consumer {
  handler: Handler;
  concurrency: number;
  inFlight: Set<Promise<void>>;
  routineInFlight: number;
}

export function createInProcessQueue(clock: Clock, { onError }: InProcessOptions = {}): InProcessQueue {
  const backlog = new Backlog();
  const consumers = new Set<Consumer>();
  const inFlight = new Set<Promise<void>>();
  let timer: { time: number; cancel(): void } | undefined;
  /** How far the clock has been set back in all. */
  let setBack = 0;
  let latest = Number.NEGATIVE_INFINITY;

  /** The queue's own time. It never runs backwards, so setting the clock back does not lengthen any wait. */
  function queueTime(reached = latest): number {
    const lost = Math.max(reached, latest) - (clock.now() + setBack);
    if (lost > CLOCK_STEP) setBack += lost;
    latest = clock.now() + setBack;
    return latest;
  }

  /** Deliveries start from a timer, never from a send, so that a busy queue cannot starve the event loop. */
  function dispatchAt(time: number): void {
    const now = queueTime();
    // After the clock is set forward, a timer whose time has passed may still be far from firing, so it is replaced.
    const firesAt = timer && timer.time > now - CLOCK_STEP ? timer.time : Number.POSITIVE_INFINITY;
    if (consumers.size === 0 || time >= firesAt) return;
    timer?.cancel();
    timer = { time: Math.max(time, now), cancel: clock.after(Math.max(0, time - now), dispatch) };
  }

  function scheduleDispatch(): void {
    dispatchAt(backlog.hasDue ? queueTime() : backlog.nextTime);
  }

  function dispatch(): void {
    backlog.advance(queueTime(timer?.time));
    timer = undefined;
    // One message each per round, so that consumers share the work.
    let ready = [...consumers];
    while (ready.length > 0) ready = ready.filter(deliverNext);
    dispatchAt(backlog.nextTime);
  }

  function deliverNext(consumer: Consumer): boolean {
    if (!consumers.has(consumer) || consumer.inFlight.size >= consumer.concurrency) return false;
    const entry = backlog.take({ urgentOnly: consumer.routineInFlight >= routineLimit(consumer.concurrency) });
    if (!entry) return false;
    const routine = entry.message.urgent ? 0 : 1;
    const work = deliver(consumer.handler, entry).finally(() => {
      consumer.routineInFlight -= routine;
      consumer.inFlight.delete(work);
      inFlight.delete(work);
      scheduleDispatch();
    });
    consumer.routineInFlight += routine;
    consumer.inFlight.add(work);
    inFlight.add(work);
    return true;
  }

  async function deliver(handler: Handler, { message, failures }: BacklogEntry): Promise<void> {
    try {
      await handler(message);
    } catch (error) {
      const dropped = failures + 1 >= MAX_DELIVERIES;
      const delay = Math.min(MAX_RETRY, FIRST_RETRY * 2 ** failures);
      if (!dropped) backlog.add({ message, failures: failures + 1 }, queueTime() + delay);
      onError?.(error, message, dropped);
    }
  }

  function removeConsumer(consumer: Consumer): void {
    consumers.delete(consumer);
    if (consumers.size > 0) return;
    // A timer left behind would keep the process alive.
    timer?.cancel();
    timer = undefined;
  }

  return {
    hasPriorities: true,

    async send(messages) {
      const now = queueTime();
      for (const message of messages) {
        backlog.add({ message: { ...message }, failures: 0 }, Math.max(now, message.at + setBack));
      }
      backlog.advance(now);
      scheduleDispatch();
    },

    consume(handler, { concurrency }) {
      const consumer: Consumer = { handler, concurrency, inFlight: new Set(), routineInFlight: 0 };
      consumers.add(consumer);
      scheduleDispatch();
      return async () => {
        removeConsumer(consumer);
        await Promise.all(consumer.inFlight);
      };
    },

    async close() {
      consumers.forEach(removeConsumer);
      await Promise.all(inFlight);
    },

    idle: (within) =>
      inFlight.size === 0 && !backlog.hasDue && (backlog.size === 0 || backlog.nextTime > queueTime() + within),
    size: () => backlog.size,
    waiting: () => backlog.messages,
  };
}

function routineLimit(concurrency: number): number {
  return Math.max(1, concurrency - Math.ceil(concurrency * URGENT_SHARE));
}
