// Puts a view on the page. Within one view, the reader keeps their place.

import { token } from "./api.js";
import { hideTooltip } from "./charts/cursor.js";
import { el } from "./dom.js";

export const main = document.querySelector("main");
let shownPath = null;

const panelTitle = () => main.querySelector(".opened > .card h2");
const scrollers = () => [...main.querySelectorAll(".scrolls, .closed .stack > :first-child")];

export function place(content, path) {
  const focused = selectorOf(document.activeElement);
  const oldPanel = panelTitle()?.firstChild.textContent;
  const scrolled = scrollers().map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]);
  hideTooltip();
  main.replaceChildren(el("div.view", content));
  document.title = `${main.querySelector("h1").textContent} · bndrift`;
  if (path === shownPath) {
    if (focused) refocus(focused);
    if (panelTitle()?.firstChild.textContent !== oldPanel)
      panelTitle()?.scrollIntoView({ block: "nearest" });
    else scrollers().forEach((box, at) => box.scrollTo(...(scrolled[at] ?? [0, 0])));
  } else if (shownPath !== null) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  shownPath = path;
  updateTopBar();
}

/** Finds an element's twin once the view has been drawn again. */
function selectorOf(element) {
  const name = ["data-key", "href", "name", "value"].find((each) => element.hasAttribute(each));
  return main.contains(element) && name && `[${name}="${CSS.escape(element.getAttribute(name))}"]`;
}

/** It waits a frame, since charts are drawn only once they have a width. */
function refocus(selector) {
  const same = () => main.querySelector(selector) ?? main;
  requestAnimationFrame(() => setTimeout(() => same().focus({ preventScroll: true })));
}

function updateTopBar() {
  document.getElementById("sign-out").hidden = token() === null;
  // A link cannot carry the token that the API's reference would need.
  document.getElementById("reference").hidden = token() !== null;
  for (const tab of document.querySelectorAll(".top nav a")) {
    tab.ariaCurrent = tab.pathname === location.pathname ? "page" : null;
  }
}
