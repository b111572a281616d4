// Builds elements. A string is only ever a text node, so stored text cannot become markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.quiet", {href}, "text", [more])`. Properties are optional; empty children are skipped. */
export const h = (name, ...rest) => build((tag) => document.createElement(tag), name, rest);
export const svg = (name, ...rest) =>
  build((tag) => document.createElementNS(SVG, tag), name, rest);

/** Replaces an element's children, by the same rules. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((each) => each || each === 0));
  return element;
}

/** As `fill`, unless nothing would change: the reader may be selecting the text. */
export function update(element, ...children) {
  const fresh = fill(element.cloneNode(), children);
  if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
}

function build(create, name, rest) {
  const [tag, ...classes] = name.split(".");
  const element = create(tag);
  element.classList.add(...classes);
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(properties)) {
    if (value === false || value == null) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, rest);
}
