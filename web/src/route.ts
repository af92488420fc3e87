// Whatever decides what is shown lives in the address's hash, so that a link shows the same.

import type { Named } from "./api/types";
import { queryString, type Query } from "./query";

// Browsers limit how often the address may change, and a key that is held down would exceed it.
const writeDelayMs = 150;

export interface Route {
  path: string[];
  query: Partial<Record<string, string>>;
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function parse(hash: string): Route {
  const [path = "", ...query] = hash.slice(1).split("?");
  return {
    path: path.split("/").filter(Boolean).map(decode),
    query: Object.fromEntries(new URLSearchParams(query.join("?"))),
  };
}

let current = parse(location.hash);
let listener: ((cause: "link" | "amendment") => void) | undefined;
let writeTimer: number | undefined;

export const currentRoute = (): Route => current;

export function watchRoute(onChange: NonNullable<typeof listener>): void {
  listener = onChange;
  // Unlike hashchange, popstate fires before a pending write could undo the link.
  addEventListener("popstate", () => {
    clearTimeout(writeTimer);
    current = parse(location.hash);
    onChange("link");
  });
}

export const link = (path: string[], query: Query = {}): string =>
  `#/${path.map(encodeURIComponent).join("/")}${queryString(query)}`;

/** A link to the current page, with some parameters changed. */
export const linkWith = (changes: Query): string =>
  link(current.path, { ...current.query, ...changes });

/** Changes parameters without adding to the browser's history. */
export function amend(changes: Query): void {
  const hash = linkWith(changes);
  current = parse(hash);
  clearTimeout(writeTimer);
  writeTimer = window.setTimeout(() => history.replaceState(null, "", hash), writeDelayMs);
  listener?.("amendment");
}

export const idOf = ({ namespace, name }: Named): string => `${namespace}/${name}`;

export const explanationLink = ({ namespace, name, kind }: Named & { kind?: string }): string =>
  link(["workloads", namespace, name], { kind });
