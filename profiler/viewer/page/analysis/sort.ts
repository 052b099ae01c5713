const DIGIT_BITS = 11;
const DIGIT_MASK = (1 << DIGIT_BITS) - 1;
const RADIX_SORT_FROM = 512;

/** Returns `items` by falling `keys[item]`. Equal keys keep their order. */
export function sortedByKey(items: Int32Array, keys: Float64Array): Int32Array {
  if (items.length < RADIX_SORT_FROM) return items.slice().sort((a, b) => keys[b] - keys[a]);

  // A double's bits, flipped so that they rise as it falls.
  const count = items.length;
  const doubles = new Float64Array(count);
  for (let i = 0; i < count; i++) doubles[i] = keys[items[i]];
  const words = new Int32Array(doubles.buffer);
  for (let i = 0; i < count; i++) {
    if (words[2 * i + 1] < 0) continue;
    words[2 * i] ^= -1;
    words[2 * i + 1] ^= 0x7fffffff;
  }

  let order = sequence(count);
  let spare: Int32Array = new Int32Array(count);
  for (const half of [0, 1]) {
    for (let shift = 0; shift < 32; shift += DIGIT_BITS) {
      if (sortByDigit(words, half, shift, order, spare)) [order, spare] = [spare, order];
    }
  }
  for (let i = 0; i < count; i++) order[i] = items[order[i]];
  return order;
}

/** One stable counting pass. Returns false, writing nothing, if all digits are equal. */
function sortByDigit(
  words: Int32Array,
  half: number,
  shift: number,
  from: Int32Array,
  to: Int32Array,
): boolean {
  const starts = new Int32Array(DIGIT_MASK + 2);
  for (let i = 0; i < from.length; i++)
    starts[((words[2 * i + half] >>> shift) & DIGIT_MASK) + 1]++;
  if (starts.includes(from.length)) return false;
  for (let digit = 1; digit < starts.length; digit++) starts[digit] += starts[digit - 1];
  for (let i = 0; i < from.length; i++) {
    to[starts[(words[2 * from[i] + half] >>> shift) & DIGIT_MASK]++] = from[i];
  }
  return true;
}

/** first, first + 1, ... */
export function sequence(count: number, first = 0): Int32Array {
  const numbers = new Int32Array(count);
  for (let i = 0; i < count; i++) numbers[i] = first + i;
  return numbers;
}
