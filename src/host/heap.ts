/** Keeps a host's memory near what it uses. */
import { setFlagsFromString } from "node:v8";

/** By default V8 lets the heap grow to four times its live data, which for a large estate is hundreds of megabytes. */
export function limitHeapGrowth(): void {
  setFlagsFromString("--heap-growing-percent=25");
}
