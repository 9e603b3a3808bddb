// Shows the view at the present address, and keeps it fresh.
//
// A view is a module with `load(route)`, which gives plain data, and `render(data, route)`.

import { currentRoute, go, redraw, root } from "./addresses.js";
import { forgetToken, token } from "./api.js";
import { el } from "./dom.js";
import { heading, link } from "./parts.js";
import { main, place } from "./stage.js";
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

const outage = document.getElementById("outage");
let shownData = null;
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
  if (refreshing && (data === shownData || isInUse())) return;
  // Another page of a list starts at its top, as another view does.
  place(view.render(outcome.data, route), route.path + (route.query.cursor ?? ""));
  shownData = data;
}

function refresh() {
  if (document.hidden || isInUse()) timer = setTimeout(refresh, 1000);
  else show({ refreshing: true });
}

// A refresh would throw away what is being typed. A search or a dropdown that was left is no loss.
const IN_USE = [
  ".edited:not(:has([type=search]), .dropdown *)",
  ".edited:focus-within",
  ".dropdown[open]",
  "fieldset:disabled",
];
const isInUse = () => main.querySelector(IN_USE.join());

function fail(error, { path }, refreshing) {
  if (refreshing && shownData && error.status !== 401) {
    outage.textContent = `${error.message} What you see may be out of date.`;
    outage.hidden = false;
    return;
  }
  shownData = null;
  if (error.status === 401) {
    const refused = token() !== null;
    forgetToken();
    // A refresh would only be refused again.
    clearTimeout(timer);
    return place(signIn({ refused }), path);
  }
  const title = error.status === 404 ? "Not found" : "This view cannot be shown";
  const reason = el("p.failure", { role: "alert" }, error.message);
  place([heading(title), reason, link(root.href, "Back to the overview")], path);
}

function followLink(event) {
  const href = event.target.closest("a[href]:not([target])")?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(new URL(href, location.href).href);
}

// The page's own links are relative to the address at which it was loaded.
for (const each of document.querySelectorAll(".top a, link[rel=icon]")) {
  each.setAttribute("href", each.href);
}
document.addEventListener("click", followLink);
for (const event of ["navigated", "popstate"]) addEventListener(event, () => show());
document.getElementById("sign-out").addEventListener("click", () => {
  forgetToken();
  redraw();
});
offerThemes(document.getElementById("theme"));
show();
