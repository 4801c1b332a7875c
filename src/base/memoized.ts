/** Caches a pure function of a string. */

const MAX_ENTRIES = 2000;

/** For work that asks about the same few texts many times and then moves on, so a full cache is simply emptied. */
export function memoized<T>(compute: (text: string) => T): (text: string) => T {
  const cache = new Map<string, T>();
  return (text) => {
    if (!cache.has(text)) {
      if (cache.size >= MAX_ENTRIES) cache.clear();
      cache.set(text, compute(text));
    }
    return cache.get(text) as T;
  };
}
