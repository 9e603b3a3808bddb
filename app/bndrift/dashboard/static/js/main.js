// Shows the view at the present address, and keeps it fresh.
//
// A view is a module with `load(route)`, which gives plain data, and `render(data, route)`.

import { currentRoute, go, redraw, root } from "./addresses.js";
import { forgetToken, token } from "./api.js";
import { hideTooltip } from "./charts/cursor.js";
import { el } from "./dom.js";
import { heading, link } from "./parts.js";
import { offerThemes } from "./theme.js";
import * as alert from "./views/alert.js";
import * as alerts from "./views/alerts.js";
import * as classifier from "./views/classifier.js";
import * as monitor from "./views/monitor.js";
import * as newMonitor from "./views/new-monitor.js";
import * as overview from "./views/overview.js";
import { signIn } from "./views/sign-in.js";

const REFRESH_MILLISECONDS = 10_000;
const VIEWS = {
  "": overview,
  new: newMonitor,
  alerts,
  "alerts/": alert,
  "monitors/": monitor,
  "classifiers/": classifier,
};

const main = document.querySelector("main");
const [outage, signOut] = ["outage", "sign-out"].map((id) => document.getElementById(id));
const shown = { path: null, data: null };
let latestLoad = 0;
let timer;

async function show({ refreshing = false } = {}) {
  const [route, thisLoad] = [currentRoute(), ++latestLoad];
  const view = VIEWS[route.path.replace(/\/.*/, "/")];
  clearTimeout(timer);
  main.ariaBusy = !refreshing;
  const outcome = await view.load(route).then(
    (data) => ({ data }),
    (error) => ({ error }),
  );
  if (thisLoad !== latestLoad) return;
  timer = setTimeout(refresh, REFRESH_MILLISECONDS);
  main.ariaBusy = false;
  outage.hidden = true;
  if (outcome.error) return fail(outcome.error, route, refreshing);
  const data = JSON.stringify(outcome.data);
  if (refreshing && (data === shown.data || isInUse())) return;
  place(view.render(outcome.data, route), route, data);
}

function refresh() {
  if (document.hidden || isInUse()) timer = setTimeout(refresh, 1000);
  else show({ refreshing: true });
}

const isInUse = () => main.querySelector(".edited, .dropdown[open], input:focus, textarea:focus");

function fail(error, route, refreshing) {
  if (error.status === 401) {
    place(signIn({ refused: token() !== null }), route, null);
    forgetToken();
  } else if (refreshing && shown.data) {
    outage.textContent = `${error.message} What you see may be out of date.`;
    outage.hidden = false;
  } else {
    const title = error.status === 404 ? "Not found" : "This view cannot be shown";
    const reason = el("p.failure", { role: "alert" }, error.message);
    place([heading(title), reason, link(root.href, "Back to the overview")], route, null);
  }
  signOut.hidden = token() === null;
}

/** Within one view, the reader keeps their place. */
function place(content, { path }, data) {
  const focused = document.activeElement.getAttribute("data-key");
  hideTooltip();
  main.replaceChildren(el("div.view", content));
  document.title = `${main.querySelector("h1").textContent} · bndrift`;
  signOut.hidden = token() === null;
  if (path !== shown.path && shown.path !== null) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  } else if (focused) {
    // Charts are drawn in the next frame, once they have a width.
    const same = () => main.querySelector(`[data-key="${CSS.escape(focused)}"]`) ?? main;
    requestAnimationFrame(() => setTimeout(() => same().focus({ preventScroll: true })));
  }
  for (const tab of document.querySelectorAll(".top nav a")) {
    tab.ariaCurrent = tab.pathname === location.pathname ? "page" : null;
  }
  Object.assign(shown, { path, data });
}

function followLink(event) {
  const href = event.target.closest("a[href]:not([target])")?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(new URL(href, location.href).href);
}

// The page's own links are relative to the address at which it was loaded.
for (const anchor of document.querySelectorAll(".top a")) anchor.setAttribute("href", anchor.href);
for (const image of document.querySelectorAll("link[rel=icon]"))
  image.setAttribute("href", image.href);
document.addEventListener("click", followLink);
for (const event of ["navigated", "popstate"]) addEventListener(event, () => show());
signOut.addEventListener("click", () => {
  forgetToken();
  redraw();
});
offerThemes(document.getElementById("theme"));
show();
