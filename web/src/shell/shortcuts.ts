import { link } from "../route";
import { sections } from "./sections";

/** A digit opens that section, and a slash goes to the page's first filter. */
export function handleShortcut(event: KeyboardEvent): void {
  const typing = event.target instanceof Element && event.target.matches("input, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;

  const section = sections[Number(event.key) - 1];
  if (section) location.hash = link([section.name]);

  const filter = event.key === "/" && document.querySelector("input");
  if (filter) {
    event.preventDefault();
    filter.focus();
  }
}
