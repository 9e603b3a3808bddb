// Reading a chart's columns by pointer or keyboard, and dragging over them to choose a time range.

import { el, svg } from "../dom.js";
import { clamp } from "./scales.js";

const tooltip = document.getElementById("tooltip");
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LEAST_DRAG_PIXELS = 6;

export const hideTooltip = () => (tooltip.hidden = true);

function showTooltip([title, ...lines], { left, right, top }) {
  tooltip.replaceChildren(
    el("strong", title),
    ...lines.filter(Boolean).map((line) => el("div", line)),
  );
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const x = right + width + 24 < innerWidth ? right + 10 : left - width - 10;
  tooltip.style.translate = `${Math.max(x, 4)}px ${clamp(top, 4, innerHeight - height - 4)}px`;
}

/**
 * A layer over `plot` with `rows` rows. `describe(column, row)` gives the tooltip's lines,
 * `onOpen(row)` follows a click or Enter, and `onRange(since, until)` a drag.
 */
export function cursor({ label, spans, x, plot, rows = 1, describe, onOpen, onRange }) {
  const rowHeight = plot.height / rows;
  const mark = svg("rect.mark", { height: rowHeight, width: Math.max(x.step, 1) });
  const brush = svg("rect.brush", { y: plot.y, height: plot.height });
  const surface = svg("rect.surface", {
    ...plot,
    tabindex: 0,
    role: "application",
    "data-key": label,
    "aria-label": `${label}. The arrow keys read its values.`,
  });
  let [column, row, drag] = [spans.length - 1, 0, null];

  function moveTo(newColumn, newRow) {
    [column, row] = [clamp(newColumn, 0, spans.length - 1), clamp(newRow, 0, rows - 1)];
    mark.setAttribute("x", x.start(column));
    mark.setAttribute("y", plot.y + row * rowHeight);
    mark.classList.add("on");
    showTooltip(describe(column, row), mark.getBoundingClientRect());
  }

  const dragged = () => [Math.min(drag.column, column), Math.max(drag.column, column)];

  function point(event) {
    const { left, top } = surface.getBoundingClientRect();
    moveTo(x.index(event.clientX - left + plot.x), Math.floor((event.clientY - top) / rowHeight));
    if (!drag || !onRange || Math.abs(event.clientX - drag.x) < LEAST_DRAG_PIXELS) return;
    const [first, last] = dragged();
    drag.moved = true;
    brush.setAttribute("x", x.start(first));
    brush.setAttribute("width", x.step * (last - first + 1));
  }

  function leave() {
    drag = null;
    brush.removeAttribute("width");
    mark.classList.remove("on");
    hideTooltip();
  }

  const listeners = {
    pointermove: point,
    pointerleave: (event) => event.pointerType === "mouse" && leave(),
    pointercancel: leave,
    blur: leave,
    pointerdown(event) {
      if (event.button !== 0) return;
      point(event);
      drag = { column, x: event.clientX, moved: false };
      surface.setPointerCapture(event.pointerId);
    },
    pointerup() {
      if (drag?.moved) onRange(spans[dragged()[0]].since, spans[dragged()[1]].until);
      else if (drag) onOpen?.(row);
      drag = null;
    },
    keydown(event) {
      if (event.key === "Enter") onOpen?.(row);
      if (event.key === "Escape") leave();
      if (!MOVES[event.key] || event.altKey) return;
      event.preventDefault();
      const [across, down] = MOVES[event.key].map((move) => move * (event.shiftKey ? 10 : 1));
      moveTo(column + across, row + down);
    },
  };
  for (const entry of Object.entries(listeners)) surface.addEventListener(...entry);
  return svg("g", { class: onOpen ? "opens" : null }, brush, mark, surface);
}
