// Numbers, times and values as people read them.

export const number = (value) => value.toLocaleString("en");
export const count = (n, noun, plural = `${noun}s`) => `${number(n)} ${n === 1 ? noun : plural}`;
export const percent = (share) => (share == null ? "–" : `${Math.round(share * 100)}%`);
export const words = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + words(text.slice(1));
export const cut = (text, most) =>
  text.length > most
    ? `${text
        .slice(0, most)
        .replace(/[\ud800-\udbff]$/, "")
        .trimEnd()}…`
    : text;
export const asText = (value, indent) =>
  typeof value === "string" ? value : JSON.stringify(value, null, indent);

/** As `JSON.parse`, but an id too long for a number keeps its digits where the browser can. */
export const fromJson = (text) =>
  JSON.parse(text, (_, value, { source } = {}) =>
    /^-?\d{16,}$/.test(source) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value,
  );

export const day = (time) => new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
export const moment = (time) =>
  new Date(time).toLocaleString("en", {
    dateStyle: "medium",
    timeStyle: "short",
    hourCycle: "h23",
  });

export function duration(seconds) {
  if (seconds == null) return "–";
  if (seconds > 0 && seconds < 0.001) return "<1 ms";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${seconds.toFixed(1)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${number(Math.round(seconds / 86400))} days`;
}

export const bytes = (n) =>
  n < 1e9 ? `${number(Math.ceil(n / 1e6))} MB` : `${(n / 1e9).toFixed(1)} GB`;

export const between = (start, end) => (new Date(end) - new Date(start)) / 1000;

export const rounded = (digits) => (value) =>
  value?.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }) ??
  "–";

/** What runs are measured by. */
export const MEASURES = {
  success_rate: { title: "Run success", written: percent },
  failed_calls_per_run: { title: "Failed calls per run", written: rounded(2) },
  tokens_per_run: { title: "Tokens per run", written: rounded(0) },
};
