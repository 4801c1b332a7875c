/** Counts what Azure would bill for the store and the queue, and makes each request take time. */
import { type Clock, sleep } from "../../src/base/clock.ts";
import type { Queue } from "../../src/queue/queue.ts";
import type { Range, Store } from "../../src/store/store.ts";

/** An assumption: one request to Storage or Service Bus in the same region. */
const REQUEST_TIME = 10;
const ROWS_PER_PAGE = 1000;

export interface Usage {
  tableReads: number;
  tableWrites: number;
  blobReads: number;
  /** With listings, which cost the same. */
  blobWrites: number;
  messages: number;
}

export function noUsage(): Usage {
  return { tableReads: 0, tableWrites: 0, blobReads: 0, blobWrites: 0, messages: 0 };
}

function isBlob({ table }: Range): boolean {
  return table === "heads" || table === "revisions";
}

export function meteredStore(store: Store, clock: Clock, usage: Usage): Store {
  const charge = (range: Range, kind: "Reads" | "Writes"): Promise<void> => {
    usage[`${isBlob(range) ? "blob" : "table"}${kind}`]++;
    return sleep(clock, REQUEST_TIME);
  };
  return {
    get: (address) => charge(address, "Reads").then(() => store.get(address)),
    put: (address, value, expected) => charge(address, "Writes").then(() => store.put(address, value, expected)),
    delete: (address, expected) => charge(address, "Writes").then(() => store.delete(address, expected)),
    async list(range) {
      await charge(range, isBlob(range) ? "Writes" : "Reads");
      const rows = await store.list(range);
      if (isBlob(range)) await Promise.all(rows.map(() => charge(range, "Reads")));
      else for (let row = ROWS_PER_PAGE; row < rows.length; row += ROWS_PER_PAGE) await charge(range, "Reads");
      return rows;
    },
  };
}

export function meteredQueue(queue: Queue, clock: Clock, usage: Usage): Queue {
  return {
    ...queue,
    hasPriorities: false, // It stands in for Service Bus.
    async send(messages) {
      usage.messages += messages.length;
      await sleep(clock, REQUEST_TIME);
      await queue.send(messages);
    },
  };
}
