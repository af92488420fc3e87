export type Query = Record<string, string | number | undefined>;

/** Leaves out what is empty or zero, and keeps slashes readable. */
export function queryString(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value ? `${encodeURIComponent(name)}=${encodeURIComponent(value).replaceAll("%2F", "/")}` : [],
  );
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}
