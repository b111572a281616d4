/** Whatever a tool takes, returns or throws, as plain JSON of a size that Thence stores. */

/** A step holds up to three such values, and the server takes 8 MiB. */
const VALUE_CHARS = 500_000;
/** Well within the server's limit on nesting, and the end of a value that contains itself. */
const DEPTH = 32;
const WORD_CHARS = 200;

/**
 * A copy of `value` as it is now. It never throws. Once a long text has taken all the room, short
 * fields are still kept for a while. With `whole`, nothing is cut.
 */
export function snapshot(value: unknown, { whole = false } = {}): unknown {
  let room = whole ? Number.POSITIVE_INFINITY : VALUE_CHARS;

  function copy(given: unknown, within: readonly unknown[]): unknown {
    const item = simpler(given);
    if (typeof item === "string") {
      const kept = shortened(item, Math.max(room, WORD_CHARS));
      room -= kept.length;
      return kept;
    }
    room -= 8;
    if (typeof item !== "object" || item === null) return item;
    if (within.includes(given) || (!whole && within.length >= DEPTH)) return "[…]";
    const inside = [...within, given];
    const entries: [string, unknown][] = [];
    for (const [key, part] of Object.entries(item)) {
      if (room <= -VALUE_CHARS / 10) break;
      room -= key.length;
      entries.push([key, copy(part, inside)]);
    }
    return Array.isArray(item) ? entries.map(([, part]) => part) : Object.fromEntries(entries);
  }

  try {
    return JSON.parse(JSON.stringify(copy(value, [])) ?? "null");
  } catch {
    return "[a value that cannot be read]";
  }
}

function simpler(value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Error) return describe(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value))
    return `[${value.byteLength} bytes]`;
  const convert = (value as { toJSON?: unknown } | null | undefined)?.toJSON;
  return typeof convert === "function" ? convert.call(value) : value;
}

/** The server redacts credentials by their shape, so no word is cut in two. */
function shortened(text: string, room: number): string {
  if (text.length <= room) return text;
  const last = room - WORD_CHARS;
  const kept = text.slice(0, last) + text.slice(last, room).replace(/\S*$/, "");
  return `${kept}… [${text.length - kept.length} more characters]`;
}

const ownMessages = new WeakMap<Error, string>();

/** What was thrown, as text, without any advice that was added to it. */
export function describe(thrown: unknown): string {
  if (!(thrown instanceof Error)) {
    const plain = snapshot(thrown);
    return typeof plain === "string" ? plain : JSON.stringify(plain);
  }
  const message = ownMessages.get(thrown) ?? thrown.message;
  return [thrown.name, message].filter(Boolean).join(": ").slice(0, VALUE_CHARS);
}

/** The same error with `note` in its message, or a new one if its message cannot be changed. */
export function withNote(thrown: unknown, note: string): unknown {
  if (thrown instanceof Error) {
    const own = ownMessages.get(thrown) ?? thrown.message; // it may be thrown again and again
    ownMessages.set(thrown, own);
    if (Reflect.set(thrown, "message", `${own}\n${note}`)) return thrown;
  }
  return new Error(`${describe(thrown)}\n${note}`, { cause: thrown });
}
