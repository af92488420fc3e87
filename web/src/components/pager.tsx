import { h } from "../dom/jsx";
import { number } from "../format";
import { currentRoute, linkWith } from "../route";

export const pageSize = 50;

/** The page that a parameter of the route names. */
export function paging(parameter = "offset"): { offset: number; limit: number } {
  const offset = Number(currentRoute().query[parameter]);
  return { offset: Number.isSafeInteger(offset) && offset > 0 ? offset : 0, limit: pageSize };
}

export function Pager({ total, parameter = "offset" }: { total: number; parameter?: string }) {
  const { offset } = paging(parameter);
  if (offset === 0 && total <= pageSize) return null;
  const last = Math.max(Math.ceil(total / pageSize) - 1, 0) * pageSize;
  const step = (label: string, wanted: number) => {
    const to = Math.min(Math.max(wanted, 0), last);
    // A disabled button stays a link, so that it keeps the focus.
    return (
      <a class="button" href={linkWith({ [parameter]: to })} aria-disabled={to === offset}>
        {label}
      </a>
    );
  };
  return (
    <nav class="pager" aria-label="Pages">
      {offset < total && (
        <span>
          {number(offset + 1)}–{number(Math.min(offset + pageSize, total))} of {number(total)}
        </span>
      )}
      {step("First", 0)}
      {step("Previous", offset - pageSize)}
      {step("Next", offset + pageSize)}
      {step("Last", last)}
    </nav>
  );
}
