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
  if (Math.abs(value) < 0.5) return "0";
  const [size, symbol] = scale.find(([size]) => Math.abs(value) >= size) ?? scale[scale.length - 1];
  const number = value / size;
  if (size === 1 || Math.abs(number) >= 100) return `${WHOLE.format(number)} ${symbol}`;
  return `${number.toFixed(Math.abs(number) >= 10 ? 1 : 2)} ${symbol}`;
}

export function formatNumber(value: number): string {
  return FRACTION.format(Math.abs(value) < 0.005 ? 0 : value);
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
  const percent = whole === 0 ? 0 : (100 * part) / whole;
  return `${(Math.abs(percent) < 0.05 ? 0 : percent).toFixed(1)}%`;
}

/** With as many decimals as tell apart a hundred parts of `length`, and at least three. */
export function formatSeconds(seconds: number, length: number): string {
  const decimals = Math.min(9, Math.max(3, Math.ceil(-Math.log10(length)) + 2));
  return `${Number(seconds.toFixed(decimals))}`;
}

/** "0.303 – 0.417 s", or "From 0.5 s" if one end is open. */
export function formatRange([from, to]: readonly [number, number]): string {
  const text = (seconds: number) => formatSeconds(seconds, to - Math.max(0, from));
  if (to === Infinity) return `From ${text(from)} s`;
  return from === -Infinity ? `Until ${text(to)} s` : `${text(from)} – ${text(to)} s`;
}

/** Keeps a name on one line, and shows its control characters as their symbols. */
export function oneLine(text: string): string {
  return text.replace(/[^ -\uffff]/g, (control) =>
    String.fromCharCode(0x2400 + control.charCodeAt(0)),
  );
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
