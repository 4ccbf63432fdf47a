// Dates, numbers and sorting for people. Time zones are the host's, and words are English whatever the locale.

import { callable } from "./callable.ts";
import { lacking } from "./errors.ts";
import { ask } from "./host.ts";

type Locale = string | string[] | undefined;
type DateOptions = globalThis.Intl.DateTimeFormatOptions;
type NumberOptions = globalThis.Intl.NumberFormatOptions;
type Part = { type: string; value: string };

const MONTHS = "January February March April May June July August September October November December".split(" ");
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const DATE: DateOptions = { year: "numeric", month: "numeric", day: "numeric" };
const TIME: DateOptions = { hour: "numeric", minute: "2-digit", second: "2-digit" };
const DATE_STYLES: Record<string, DateOptions> = {
  full: { ...DATE, month: "long", weekday: "long" },
  long: { ...DATE, month: "long" },
  medium: { ...DATE, month: "short" },
  short: { ...DATE, year: "2-digit" },
};
/** How locales write a date in figures. Programs lean on some of these to get a date that sorts. */
const LAYOUTS: [locale: RegExp, order: string, mark: string, padded: boolean, comma: string][] = [
  [/^en-CA/, "year month day", "-", true, ", "],
  [/^sv/, "year month day", "-", true, " "],
  [/^(zh|ja)/, "year month day", "/", false, " "],
  [/^(de|ru)/, "day month year", ".", true, ", "],
  [/^en(-US)?$/, "month day year", "/", false, ", "],
  [/^/, "day month year", "/", true, ", "],
];
const CURRENCIES: Record<string, string> = { USD: "$", EUR: "€", GBP: "£", JPY: "¥", CNY: "CN¥", INR: "₹" };
const SORT_KEYS: ((text: string) => string)[] = [
  (text) =>
    text
      .toLowerCase()
      .normalize("NFD")
      .replace(/[\u0300-\u036f]/g, ""),
  (text) => text.toLowerCase().normalize("NFD"),
  (text) => [...text].map((letter) => Number(letter !== letter.toLowerCase())).join(""),
];

function zoneAt(ms: number, name?: string): { name: string; offset: number } {
  try {
    return ask<{ name: string; offset: number }>("zone", { at: Math.floor(ms / 1000), name }).value;
  } catch {
    throw new RangeError(`Invalid time zone specified: ${name}`);
  }
}

function joined(parts: (Part | false | undefined)[], mark: string): Part[] {
  return parts.flatMap((part) => (part ? [{ type: "literal", value: mark }, part] : [])).slice(1);
}

class DateTimeFormat {
  #locale: string;
  #options: DateOptions;

  constructor(locale?: Locale, options: DateOptions = {}, defaults = DATE) {
    const { dateStyle, timeStyle } = options;
    const time = timeStyle && { ...TIME, second: timeStyle === "short" ? undefined : TIME.second };
    const all = { ...(dateStyle && DATE_STYLES[dateStyle]), ...time, ...options };
    const hasDate = all.weekday || all.year || all.month || all.day;
    const hasTime = all.hour || all.minute || all.second;
    const isChosen = defaults === TIME ? hasTime : hasDate || hasTime;
    this.#locale = [locale ?? []].flat()[0] ?? "en-US";
    this.#options = { ...(isChosen ? {} : defaults), ...all, timeZone: zoneAt(0, options.timeZone).name };
  }

  resolvedOptions(): object {
    return { locale: this.#locale, calendar: "gregory", numberingSystem: "latn", ...this.#options };
  }

  format = (date?: Date | number): string => this.formatToParts(date).reduce((text, part) => text + part.value, "");

  formatToParts(date: Date | number = Date.now()): Part[] {
    if (Number.isNaN(Number(date))) throw new RangeError("Invalid time value");
    const { offset } = zoneAt(Number(date), this.#options.timeZone);
    const local = new Date(Number(date) + offset * 1000);
    const [, order, mark, padded, comma] = LAYOUTS.find(([locale]) => locale.test(this.#locale))!;
    const groups = [...this.#date(local, order, mark, padded), this.#time(local)].filter((group) => group.length > 0);
    const parts = groups.flatMap((group) => [{ type: "literal", value: comma }, ...group]).slice(1);
    if (!this.#options.timeZoneName) return parts;
    return [...parts, { type: "literal", value: " " }, { type: "timeZoneName", value: this.#zoneName(offset) }];
  }

  #part(type: keyof DateOptions, value: number, padded = false, words?: string[]): Part | undefined {
    const style = this.#options[type];
    if (!style) return undefined;
    const length = { long: Infinity, short: 3, narrow: 1 }[style as string];
    if (words && length) return { type, value: words[value - 1].slice(0, length) };
    return { type, value: style === "2-digit" || padded ? String(value % 100).padStart(2, "0") : String(value) };
  }

  #date(local: Date, order: string, mark: string, padded: boolean): Part[][] {
    const weekday = joined([this.#part("weekday", local.getUTCDay() + 1, false, WEEKDAYS)], "");
    const month = this.#part("month", local.getUTCMonth() + 1, padded, MONTHS);
    const isInWords = month && Number.isNaN(Number(month.value));
    const day = this.#part("day", local.getUTCDate(), padded && !isInWords);
    const year = this.#part("year", local.getUTCFullYear());
    const named: Record<string, Part | undefined> = { year, month, day };
    if (!isInWords)
      return [
        weekday,
        joined(
          order.split(" ").map((name) => named[name]),
          mark,
        ),
      ];
    if (order.startsWith("day") || !day) return [weekday, joined([day, month, year], " ")];
    return [weekday, joined([month, day], " "), joined([year], "")];
  }

  #time(local: Date): Part[] {
    const { hour12, hourCycle, hour } = this.#options;
    const isHalved = hour12 ?? (hourCycle ? hourCycle.startsWith("h1") : /^en(-US|-CA|-AU)?$/.test(this.#locale));
    const hours = local.getUTCHours();
    const shown = this.#part("hour", isHalved ? hours % 12 || 12 : hours, !isHalved);
    const rest = [this.#part("minute", local.getUTCMinutes(), true), this.#part("second", local.getUTCSeconds(), true)];
    const period = [
      { type: "literal", value: " " },
      { type: "dayPeriod", value: hours < 12 ? "AM" : "PM" },
    ];
    return [...joined([shown, ...rest], ":"), ...(isHalved && hour ? period : [])];
  }

  #zoneName(offset: number): string {
    const isLong = this.#options.timeZoneName === "longOffset";
    if (offset === 0) return this.#options.timeZoneName?.endsWith("Offset") ? "GMT" : "UTC";
    const clock = new Date(Math.abs(offset) * 1000).toISOString().slice(11, 16);
    return `GMT${offset < 0 ? "-" : "+"}${isLong ? clock : clock.replace(/^0|:00$/g, "")}`;
  }
}

class NumberFormat {
  #options: NumberOptions;

  constructor(_locale?: Locale, options: NumberOptions = {}) {
    this.#options = options;
  }

  format = (value: number): string => {
    const { style, currency = "", notation, useGrouping = true } = this.#options;
    const { minimumFractionDigits, maximumFractionDigits } = this.#options;
    let size = Math.abs(Number(value)) * (style === "percent" ? 100 : 1);
    if (!Number.isFinite(size)) return String(value).replace("Infinity", "∞");
    const thousands = notation === "compact" && size >= 1000 ? Math.min(4, Math.floor(Math.log10(size) / 3)) : 0;
    size /= 1000 ** thousands;

    const cents = style === "currency" && currency !== "JPY" && !thousands ? 2 : 0;
    const usual = notation === "compact" ? Number(size < 10) : style === "percent" || style === "currency" ? cents : 3;
    const least = minimumFractionDigits ?? Math.min(cents, maximumFractionDigits ?? cents);
    // Halves round up, even those that a binary fraction holds as slightly less.
    const nudged = Number.isInteger(size) ? size : size * (1 + Number.EPSILON);
    const [whole, decimals = ""] = nudged.toFixed(maximumFractionDigits ?? Math.max(least, usual)).split(".");
    const fraction = decimals.replace(/0+$/, "").padEnd(least, "0");
    const figures = (useGrouping ? whole.replace(/\B(?=(\d{3})+$)/g, ",") : whole) + (fraction && `.${fraction}`);
    const prefix = style === "currency" ? (CURRENCIES[currency] ?? `${currency}\u00a0`) : "";
    return (value < 0 ? "-" : "") + prefix + figures + " KMBT"[thousands].trim() + (style === "percent" ? "%" : "");
  };
}

/** Orders by letters, then accents, then case, as most languages do. */
export class Collator {
  #options: globalThis.Intl.CollatorOptions;

  constructor(_locale?: Locale, options: globalThis.Intl.CollatorOptions = {}) {
    this.#options = options;
  }

  compare = (one: string, other: string): number => {
    const { numeric, sensitivity } = this.#options;
    const levels = sensitivity === "base" ? 1 : sensitivity === "accent" ? 2 : 3;
    for (let level = 0; level < levels; level++) {
      const left = SORT_KEYS[level](numeric ? padNumbers(String(one)) : String(one));
      const right = SORT_KEYS[level](numeric ? padNumbers(String(other)) : String(other));
      if (left !== right) return left < right ? -1 : 1;
    }
    return 0;
  };
}

function padNumbers(text: string): string {
  return text.replace(/\d+/g, (digits) => digits.padStart(30, "0"));
}

/** The `toLocale…String` methods. */
export function localize(value: Date | number, method: string, locale?: Locale, options?: object): string {
  if (!(value instanceof Date)) return new NumberFormat(locale, options).format(value);
  const defaults = method === "toLocaleString" ? { ...DATE, ...TIME } : method === "toLocaleDateString" ? DATE : TIME;
  return Number.isNaN(value.getTime()) ? "Invalid Date" : new DateTimeFormat(locale, options, defaults).format(value);
}

export const Intl = {
  Collator: callable(Collator),
  DateTimeFormat: callable(DateTimeFormat),
  NumberFormat: callable(NumberFormat),
  ...Object.fromEntries(
    ["DisplayNames", "ListFormat", "PluralRules", "RelativeTimeFormat"].map((name) => [name, lacking(`Intl.${name}`)]),
  ),
};
