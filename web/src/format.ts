import type { Time } from "./api/types";

export const nothing = "–";

const decimal = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

export const number = (value: number): string => decimal.format(value);

export const count = (value: number, noun: string): string =>
  `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** A CSS length, within 0% and 100%. */
export const percent = (part: number, whole: number): string =>
  `${whole > 0 ? Math.min(Math.max((100 * part) / whole, 0), 100) : 0}%`;

export function amount(value: number, resource: string): string {
  if (value === 0 || !/memory|storage|^hugepages-/.test(resource)) return number(value);
  const units = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
  const power = Math.min(Math.max(Math.floor(Math.log2(value) / 10), 0), units.length - 1);
  return `${number(value / 1024 ** power)}${units[power] ?? ""}`;
}

/** In the manner of kubectl's ages: 45s, 12m, 3h5m, 2d4h. */
export function duration(milliseconds: number): string {
  const seconds = Math.max(Math.round(milliseconds / 1000), 0);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  const rest = (value: number, unit: string) => (value > 0 ? `${value}${unit}` : "");
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return `${minutes}m`;
  if (hours < 24) return `${hours}h${rest(minutes % 60, "m")}`;
  return `${Math.floor(hours / 24)}d${rest(hours % 24, "h")}`;
}

export function relative(time: Time, now: Time): string {
  const ahead = Date.parse(time) - Date.parse(now);
  if (Math.abs(ahead) < 1000) return "now";
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

/** A format is slow to make, so the first paint does not wait for it. */
function timeFormat(options: Intl.DateTimeFormatOptions): (time: number) => string {
  let format: Intl.DateTimeFormat | undefined;
  return (time) =>
    (format ??= new Intl.DateTimeFormat("en", { hourCycle: "h23", ...options })).format(time);
}

export const clock = timeFormat({ timeStyle: "short" });
export const exactClock = timeFormat({ timeStyle: "medium" });
export const day = timeFormat({ month: "short", day: "numeric" });
export const dateAndTime = timeFormat({ dateStyle: "medium", timeStyle: "medium" });

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
