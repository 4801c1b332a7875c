/** What the worker and the process behind it say to each other. */
import type { Counts } from "../../src/simulator/call-log.ts";
import type { HttpReply, HttpRequest } from "../../src/simulator/http.ts";
import type { Address, Range, Store } from "../../src/store/store.ts";

export interface Scenario {
  subscriptions: number;
  perSubscription: number;
  /** The path of the file that holds the `Original`. */
  original: string;
  /** When the period begins. */
  start: number;
}

export interface Tally extends Counts {
  /** Resources that Azure showed in a listing or a point read, counted once each. */
  shown: number;
  planted: number;
  repaired: number;
}

/** Rows travel as JSON text, so that the worker pays for parsing them as it would with any store. */
export interface Questions extends Pick<Store, "put" | "delete"> {
  get(address: Address): Promise<string>;
  list(range: Range): Promise<string>;
  call(request: HttpRequest): Promise<HttpReply>;
  tally(): Tally;
}
