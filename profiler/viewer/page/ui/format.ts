const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const FRACTION = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

type Scale = readonly (readonly [size: number, symbol: string])[];

const TIME: Scale = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];
const BYTES: Scale = [
  [2 ** 30, "GiB"],
  [2 ** 20, "MiB"],
  [2 ** 10, "KiB"],
  [1, "B"],
];

function scaled(value: number, scale: Scale): string {
  if (value === 0) return "0";
  const [size, symbol] = scale.find(([size]) => Math.abs(value) >= size) ?? scale[scale.length - 1];
  const number = value / size;
  if (size === 1 || Math.abs(number) >= 100) return `${WHOLE.format(number)} ${symbol}`;
  return `${number.toFixed(Math.abs(number) >= 10 ? 1 : 2)} ${symbol}`;
}

export function formatNumber(value: number): string {
  return FRACTION.format(value);
}

export function formatTime(nanoseconds: number): string {
  return scaled(nanoseconds, TIME);
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, BYTES);
}

export function formatWeight(weight: number, unit: string): string {
  if (unit === "nanoseconds") return formatTime(weight);
  if (unit === "bytes") return formatBytes(weight);
  return unit === "count" ? formatNumber(weight) : `${formatNumber(weight)} ${unit}`;
}

export function formatShare(part: number, whole: number): string {
  return `${(whole === 0 ? 0 : (100 * part) / whole).toFixed(1)}%`;
}

/** "1 sample", "2,000 samples". */
export function plural(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** 1, 2 or 5 times a power of ten: the smallest that is at least `least`. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}
