const MOST_AT_ONCE = 8;

/** Runs `work` on every item, a few at once, keeping their order. It starts no more after a failure. */
export async function mapBounded<T, R>(
  items: readonly T[],
  work: (item: T, index: number) => Promise<R>
): Promise<R[]> {
  const results: R[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    try {
      for (let index; (index = next++) < items.length;)
        results[index] = await work(items[index] as T, index);
    } finally {
      next = items.length;
    }
  };
  await Promise.all(Array.from({length: MOST_AT_ONCE}, worker));
  return results;
}
