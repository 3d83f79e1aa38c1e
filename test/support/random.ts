/** A seeded random source (mulberry32), so that a failing property test fails the same way again. */
export function seeded(seed: number) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const int = (min: number, max: number) => min + Math.floor(next() * (max - min + 1));
  return {
    next,
    int,
    pick: <T>(choices: ArrayLike<T>) => choices[int(0, choices.length - 1)] as T,
    many: <T>(min: number, max: number, make: (index: number) => T) =>
      Array.from({ length: int(min, max) }, (_, index) => make(index)),
  };
}
