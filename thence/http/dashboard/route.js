// Where the reader is: `#/view?ns=...&id=...`. Names go in the query, so they may hold anything.

let fallback = "default";

export function current() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const params = Object.fromEntries(new URLSearchParams(query));
  return { view: view || "overview", params, namespace: params.ns || fallback };
}

export function setDefaultNamespace(name) {
  fallback = name;
}

export function queryString(params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** The address of a view in the current namespace. */
export const to = (view, params) =>
  `#/${view}${queryString({ ns: current().namespace, ...params })}`;

/** The address of this view with some parameters changed. */
export const varied = (params) => to(current().view, { ...current().params, ...params });

export function go(address, state = null) {
  history[address === location.hash ? "replaceState" : "pushState"](state, "", address);
  refresh();
}

export const refresh = () => dispatchEvent(new Event("popstate"));
