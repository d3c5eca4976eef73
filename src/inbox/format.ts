const UNITS: readonly (readonly [Intl.RelativeTimeFormatUnit, number])[] = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

const relative = new Intl.RelativeTimeFormat("en");

export const numeral = (count: number): string => count.toLocaleString("en");

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function fromNow(time: number): string {
  const ms = time - Date.now();
  const [unit, unitMs] = UNITS.find(([, size]) => Math.abs(ms) >= size) ?? [];
  return unit && unitMs ? relative.format(Math.round(ms / unitMs), unit) : "just now";
}

export const fullTime = (time: number | string): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const clockTime = (time: string): string => new Date(time).toLocaleTimeString(undefined, { timeStyle: "short" });

export const shortDate = (time: number | string): string =>
  new Date(time).toLocaleDateString(undefined, { month: "short", day: "numeric" });

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds >= 3600) return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
  return seconds >= 60 ? `${Math.floor(seconds / 60)} min ${seconds % 60} s` : `${seconds} s`;
}
