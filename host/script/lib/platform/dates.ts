// Reads dates as logs, databases, feeds and people write them.

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/** Hours east of UTC. */
const ZONES: Record<string, number> = {
  z: 0,
  ut: 0,
  utc: 0,
  gmt: 0,
  edt: -4,
  est: -5,
  cdt: -5,
  cst: -6,
  mdt: -6,
  mst: -7,
  pdt: -7,
  pst: -8,
};
const TIME = /[t\s](\d\d?):(\d\d?)(?::(\d\d?(?:\.\d+)?))?\s*(am|pm)?/;
const ZONE = /(?:\b(z|utc?|gmt|[ecmp][sd]t)|\s)(?:\s*([+-])(\d\d?):?(\d\d)?)?\s*$/;
const LONGEST = 200;

/** Milliseconds since 1970, or NaN. With no zone, the time is local. */
export function parse(written: string): number {
  if (written.length > LONGEST) return NaN;
  const text = written
    .toLowerCase()
    .replace(/\(.*\)/, "")
    .trim();
  const [, hour = 0, minute = 0, second = 0, half] = TIME.exec(text) ?? [];
  const rest = text.replace(TIME, " ");
  const [, zone, sign, zoneHours = 0, zoneMinutes = 0] = ZONE.exec(rest) ?? [];
  const [year, month, day = 1] = dateIn(rest.replace(ZONE, ""));
  const hours = half ? (Number(hour) % 12) + (half === "pm" ? 12 : 0) : Number(hour);
  if (!(
    month >= 1 &&
    month <= 12 &&
    day >= 1 &&
    day <= 31 &&
    hours <= 24 &&
    Number(minute) < 60 &&
    Number(second) < 60
  ))
    return NaN;

  const fields = [
    year < 50 ? year + 2000 : year,
    month - 1,
    day,
    hours,
    Number(minute),
    0,
    Math.floor(Number(second) * 1000 + 1e-6),
  ] as const;
  if (!zone && !sign) return new Date(...fields).getTime();
  const offset = (ZONES[zone] ?? 0) * 60 + (sign === "-" ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  return Date.UTC(...fields) - offset * 60_000;
}

/** The year, month and day. Figures alone are read as in the United States, unless the year comes first. */
function dateIn(text: string): number[] {
  const figures = text.match(/\d+/g)?.map(Number) ?? [];
  const words = text.match(/[a-z]+/g) ?? [];
  const month = MONTHS.findIndex((name) => words.some((word) => word.startsWith(name))) + 1;
  const isYearFirst = figures[0] > 31;
  if (month > 0 && figures.length <= 2)
    return isYearFirst ? [figures[0], month, figures[1]] : [figures[1], month, figures[0]];
  if (words.length > 0 || figures.length > 3) return [];
  return isYearFirst ? figures : [figures[2], figures[0], figures[1]];
}
