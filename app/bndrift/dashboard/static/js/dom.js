// Builds elements. A string always becomes text, never markup.

/** `el("a.big", { href }, "text")`. The attributes are optional, and `on…` ones are listeners. */
export const el = (selector, ...content) =>
  build("http://www.w3.org/1999/xhtml", selector, content);
export const svg = (selector, ...content) => build("http://www.w3.org/2000/svg", selector, content);

function build(namespace, selector, content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (isAbsent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value);
  }
  element.classList.add(...classes);
  for (const child of content.flat(Infinity)) if (!isAbsent(child)) element.append(child);
  return element;
}

const isAbsent = (value) => value === null || value === undefined || value === false;

const LEAST_WIDTH = 160;

/** A box whose content is drawn for its width, and again whenever that changes. */
export function responsive(selector, height, draw) {
  const box = el(selector, { style: { height: `${height}px` } });
  let drawnWidth = 0;
  const observer = new ResizeObserver(() => {
    if (!box.isConnected) return observer.disconnect();
    if (box.offsetWidth === drawnWidth) return;
    drawnWidth = box.offsetWidth;
    box.replaceChildren(draw(Math.max(drawnWidth, LEAST_WIDTH)));
  });
  observer.observe(box);
  return box;
}

const ruler = document.createElement("canvas").getContext("2d");

const { fontFamily } = getComputedStyle(document.body);

export function textWidth(text, size) {
  ruler.font = `600 ${size}px ${fontFamily}`;
  return ruler.measureText(text).width;
}
