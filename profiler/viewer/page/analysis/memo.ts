/** Remembers the last result, for as long as the arguments are the same objects. */
export function memo<Arguments extends unknown[], Value>(
  compute: (...values: Arguments) => Value,
): (...values: Arguments) => Value {
  let last: { values: Arguments; result: Value } | undefined;
  return (...values) => {
    const known = last;
    if (known && values.every((value, i) => value === known.values[i])) return known.result;
    last = { values, result: compute(...values) };
    return last.result;
  };
}
