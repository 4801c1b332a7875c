/** Loads and saves one bucket state. Concurrent changes in this process are saved in one compare-and-swap. */
import type { Address, Store } from "../../store/store.ts";
import { type BucketState, bucketStateOf } from "./bucket-state.ts";

/** An attempt fails only when another worker's succeeds, so only heavy contention reaches this limit. */
const MAX_ATTEMPTS = 25;
/** Bounds how far one worker's view of a bucket can be ahead of the others'. */
const MAX_UNSAVED = 4;

interface PendingChange {
  apply(state: BucketState): BucketState;
  resolve(): void;
  reject(error: unknown): void;
}

export class BucketStore {
  readonly #store: Store;
  readonly #address: Address;
  #state: BucketState = bucketStateOf(undefined);
  #version: string | undefined;
  #pending: PendingChange[] = [];
  #flushing = false;
  /** Changes that `#state` has and the store does not. */
  #unsaved: PendingChange["apply"][] = [];

  constructor(store: Store, address: Address) {
    this.#store = store;
    this.#address = address;
  }

  /** The bucket state as this process last read or wrote it. */
  get known(): BucketState {
    return this.#state;
  }

  /** `decide` must be pure: it runs again whenever another worker wrote first. */
  change<T>(decide: (state: BucketState) => [BucketState, T]): Promise<T> {
    return new Promise((resolve, reject) => {
      let answer: T;
      const apply = (state: BucketState): BucketState => {
        const [changed, result] = decide(state);
        answer = result;
        return changed;
      };
      this.#pending.push({ apply, resolve: () => resolve(answer), reject });
      if (this.#flushing) return;
      this.#flushing = true;
      queueMicrotask(() => void this.#flush());
    });
  }

  /** Like `change`, but leaves the saving to the next one. Use it only for a change that is harmless to lose. */
  async changeLazily<T>(decide: (state: BucketState) => [BucketState, T]): Promise<T> {
    if (this.#flushing || this.#unsaved.length >= MAX_UNSAVED) return this.change(decide);
    const [changed, result] = decide(this.#state);
    if (changed !== this.#state) this.#unsaved.push((state) => decide(state)[0]);
    this.#state = changed;
    return result;
  }

  async #flush(): Promise<void> {
    while (this.#pending.length > 0) {
      const batch = this.#pending.splice(0);
      try {
        await this.#commit(batch);
        for (const pending of batch) pending.resolve();
      } catch (error) {
        for (const pending of batch) pending.reject(error);
      }
    }
    this.#flushing = false;
  }

  /** Starts from the cached state, so that a worker with no contention pays for one write and no read. */
  async #commit(batch: PendingChange[]): Promise<void> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const changed = batch.reduce((state, pending) => pending.apply(state), this.#state);
      if (changed !== this.#state) {
        const version = await this.#store.put(this.#address, changed, this.#version);
        if (version !== undefined) {
          [this.#state, this.#version, this.#unsaved] = [changed, version, []];
          return;
        }
      } else if (attempt > 0) return;
      // Reload even with nothing to write, because another worker may have paused a bucket.
      const row = await this.#store.get(this.#address);
      this.#state = this.#unsaved.reduce((state, apply) => apply(state), bucketStateOf(row?.value));
      this.#version = row?.version;
    }
    throw new Error("too many workers are changing it at once");
  }
}
