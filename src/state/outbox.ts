/**
 * The outbox: the incident steps that have yet to reach each destination. A step is stored before the record that it
 * came from lets go of it, and deleted only once it was received, so a crash can repeat a message and never lose one.
 */
import type { Key } from "../queue/queue.ts";
import { type DestinationSpec, SEVERITIES } from "../spec/notify.ts";
import { readOpenIncidents } from "./incident-log.ts";
import { type IncidentStep, stepOf } from "./incidents.ts";
import { nameKey } from "./keys.ts";
import type { State } from "./state.ts";
import { Documents, type RowKey, type Stored } from "./table.ts";

/** An entry of a set's `notify`. Its `id` is unique in the set, and says nothing of its URL. */
export interface Destination extends DestinationSpec {
  id: string;
  /** It has just been added, and has yet to be told of the incidents that were open by then. */
  isNew?: true;
}

export type OutboxKey = Extract<Key, { kind: "outbox" }>;

export interface PendingStep {
  outbox: OutboxKey;
  step: IncidentStep;
  queuedAt: number;
}

/** How sending to one destination is going. Only the worker that holds the outbox's lease writes it. */
export interface Delivery {
  /** When a chat message was last sent. */
  sentAt?: number;
  /** A burst is being gathered into one message until this time. */
  gatherUntil?: number;
  /** Present from a failed attempt to the next one that succeeds. `cause` holds no secret. */
  failure?: { cause: string; since: number; at: number; count: number; retryAt: number; throttled?: boolean };
  /** The steps that were given up on in the day before `at`. */
  dropped?: { count: number; at: number; cause: string };
}

/** Steps are partitioned by outbox. Deliveries have the empty partition. */
export function pendingStepsOf(state: State): Documents<PendingStep> {
  return new Documents(state.store, "outbox");
}

export function deliveriesOf(state: State): Documents<Delivery> {
  return new Documents(state.store, "outbox");
}

export function outboxKey(set: string, { id }: Pick<Destination, "id">): OutboxKey {
  return { kind: "outbox", set, destination: id };
}

function outboxName({ set, destination }: OutboxKey): string {
  return `${set}/${destination}`;
}

export function deliveryKey(outbox: OutboxKey): RowKey {
  return nameKey(outboxName(outbox));
}

/** Stores each step for the destinations that want it, and returns their outboxes. A repeat changes nothing. */
export async function addToOutboxes(state: State, steps: readonly IncidentStep[], now: number): Promise<OutboxKey[]> {
  const outboxes: OutboxKey[] = [];
  for (const set of new Set(steps.map(({ incident }) => incident.set))) {
    const { destinations = [] } = (await state.sets.read(nameKey(set))) ?? {};
    for (const destination of destinations) {
      if (await addToOutbox(state, set, destination, steps, now)) outboxes.push(outboxKey(set, destination));
    }
  }
  return outboxes;
}

/** Returns whether the destination wants any of the steps. */
async function addToOutbox(
  state: State,
  set: string,
  { id, minSeverity = "low" }: Destination,
  steps: readonly IncidentStep[],
  now: number,
): Promise<boolean> {
  const outbox = outboxKey(set, { id });
  const wanted = steps.filter(
    ({ incident }) => incident.set === set && SEVERITIES.indexOf(incident.severity) >= SEVERITIES.indexOf(minSeverity),
  );
  for (const step of wanted) {
    const rowKey = { partition: outboxName(outbox), key: step.id };
    await pendingStepsOf(state).put(rowKey, { outbox, step, queuedAt: now }, undefined);
  }
  return wanted.length > 0;
}

/** Gives each new destination an `opened` step for every open incident. Returns the destinations, with none marked new. */
export async function tellNewDestinations(
  state: State,
  set: string,
  destinations: Destination[] | undefined,
  now: number,
): Promise<Destination[] | undefined> {
  const added = destinations?.filter(({ isNew }) => isNew) ?? [];
  const open = added.length > 0 ? await readOpenIncidents(state, set) : [];
  const steps = open.flatMap((incident) => stepOf({ incident, step: { kind: "opened", at: incident.openedAt } }) ?? []);
  for (const destination of added) await addToOutbox(state, set, destination, steps, now);
  return destinations?.map(({ isNew: _isNew, ...destination }) => destination);
}

/** In the order in which they happened. */
export async function readOutbox(state: State, outbox: OutboxKey): Promise<Stored<PendingStep>[]> {
  const rows = await pendingStepsOf(state).list({ partition: outboxName(outbox), onDamaged: () => {} });
  return rows.sort(({ value: a }, { value: b }) => compareSteps(a.step, b.step));
}

/** Within one incident the version decides, because two workers' clocks may disagree. */
function compareSteps({ incident: a }: IncidentStep, { incident: b }: IncidentStep): number {
  return a.openedAt - b.openedAt || a.incident.localeCompare(b.incident) || a.version - b.version;
}

export async function nonEmptyOutboxes(state: State): Promise<OutboxKey[]> {
  const rows = await pendingStepsOf(state).list({ onDamaged: () => {} });
  const steps = rows.filter(({ partition }) => partition !== "");
  return [...new Map(steps.map(({ partition, value }) => [partition, value.outbox])).values()];
}
