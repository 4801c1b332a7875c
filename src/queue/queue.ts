/** The queue port. Delivery is at least once, in any order, and possibly late. */

/**
 * What to reconcile. A `collection` is the sweep of one partition, and `members` enqueues the resources of a group.
 * Ids and partitions are lower-case.
 */
export type Key =
  | { kind: "resource"; id: string }
  | { kind: "set"; set: string }
  | { kind: "pool"; set: string; pool: string }
  | { kind: "collection"; partition: string }
  | { kind: "members"; group: string; which: "all" | "held" }
  | { kind: "outbox"; set: string; destination: string };

export interface Message {
  key: Key;
  /**
   * - `signal`: something happened to the key, and its row in `signals` says what.
   * - `look`: routine, such as a resync or a new declaration.
   * - `unsettled`: a `look` that several may ask for, and that is skipped if the resource is in sync by then.
   * - `dependency`: something that the key depends on has settled.
   * - `due`: the requeue time that the last reconcile asked for has come.
   */
  cause: "signal" | "look" | "unsettled" | "dependency" | "due";
  /** Goes ahead of routine work, and may spend the budget's reserve. */
  urgent: boolean;
  /** Not to be delivered before this time. */
  at: number;
}

/** If the handler throws, the message is delivered again, up to `MAX_DELIVERIES` times in all. */
export type Handler = (message: Message) => Promise<void>;

export interface Queue {
  /** Urgent messages overtake routine ones, however many of those wait. */
  hasPriorities?: boolean;
  send(messages: readonly Message[]): Promise<void>;
  /** Delivers messages until the returned function is called. That function waits for running handlers. */
  consume(handler: Handler, options: { concurrency: number }): () => Promise<void>;
  close(): Promise<void>;
}

export function keyName(key: Key): string {
  switch (key.kind) {
    case "resource":
      return `resource:${key.id}`;
    case "set":
      return `set:${key.set}`;
    case "pool":
      return `pool:${key.set}/${key.pool}`;
    case "collection":
      return `collection:${key.partition}`;
    case "members":
      return `members:${key.which}:${key.group}`;
    case "outbox":
      return `outbox:${key.set}/${key.destination}`;
  }
}
