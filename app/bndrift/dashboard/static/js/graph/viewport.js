// A window on a large picture, which can be scrolled, dragged and zoomed.

import { clamp } from "../charts/scales.js";
import { el } from "../dom.js";

const [MOST_HEIGHT, SCROLLBAR] = [560, 12];
// A picture that would be illegible if it were fitted starts at this scale, and scrolls.
const [LEGIBLE_SCALE, LARGEST_FIT] = [0.68, 1.3];

// A refresh draws the picture anew, and should leave it where the reader put it.
let remembered = { key: null };

/**
 * `size` is the picture's own, `centre` the point to start at, and `key` says what it shows.
 * The `caption` goes below, beside the buttons.
 */
export function viewport(picture, size, centre, key, caption) {
  const heightAt = (scale) => `${Math.min(size.height * scale, MOST_HEIGHT) + SCROLLBAR}px`;
  const pane = el("div.pane", { style: { height: heightAt(LARGEST_FIT) } }, picture);
  const fit = () => Math.min(pane.offsetWidth / size.width, MOST_HEIGHT / size.height, LARGEST_FIT);
  let scale = 1;

  const middle = () => ({
    x: Math.min((pane.scrollLeft + pane.clientWidth / 2) / scale, size.width),
    y: Math.min((pane.scrollTop + pane.clientHeight / 2) / scale, size.height),
  });

  function look(newScale, at) {
    scale = clamp(newScale, fit(), 2.5);
    picture.setAttribute("width", Math.floor(size.width * scale));
    picture.setAttribute("height", Math.floor(size.height * scale));
    pane.scrollTo(at.x * scale - pane.clientWidth / 2, at.y * scale - pane.clientHeight / 2);
    remembered = { key, scale, at };
  }

  picture.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  requestAnimationFrame(() => {
    pane.style.height = heightAt(Math.max(fit(), LEGIBLE_SCALE));
    if (remembered.key === key) look(remembered.scale, remembered.at);
    else look(LEGIBLE_SCALE, centre);
  });
  pane.addEventListener("scroll", () => (remembered = { key, scale, at: middle() }));
  pane.addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY }) => {
    if (buttons === 1 && pointerType === "mouse") pane.scrollBy(-movementX, -movementY);
  });
  const zoom = (sign, label, factor) =>
    el(
      "button",
      { "aria-label": label, title: label, onclick: () => look(scale * factor, middle()) },
      sign,
    );
  const buttons = [
    zoom("+", "Zoom in", 1.4),
    zoom("−", "Zoom out", 1 / 1.4),
    zoom("Fit", "Fit all", 0),
  ];
  return el("div.viewport", pane, el("footer", caption, el("div.zoom", buttons)));
}
