// Where each view lives, and going there.

/** The service's address, with any prefix that a proxy adds. */
export const root = new URL("../../", import.meta.url);

/** A URL under the root. Null and empty parameters are left out, and an array repeats. */
export function address(path, query = {}) {
  const url = new URL(path, root);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) {
      if ((value ?? "") !== "") url.searchParams.append(name, value);
    }
  }
  return url.href;
}

export const monitorAddress = (name, query) => address(`monitors/${name}`, query);
export const alertAddress = (id) => address(`alerts/${id}`);

export function currentRoute() {
  const path = location.pathname.slice(root.pathname.length);
  const query = Object.fromEntries(new URLSearchParams(location.search));
  return { path, name: path.split("/")[1], query };
}

/** The present address with some parameters changed. */
export function here(changes) {
  const { path, query } = currentRoute();
  return address(path, { ...query, ...changes });
}

export function go(url) {
  if (url !== location.href) history.pushState(null, "", url);
  redraw();
}

export const redraw = () => dispatchEvent(new Event("navigated"));
