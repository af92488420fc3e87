import type { Feed } from "../api/feed";
import { h } from "../dom/jsx";
import { duration } from "../format";
import { link, type Route } from "../route";
import { sectionOf, sections } from "./sections";
import { otherTheme, switchTheme } from "./theme";

function Freshness({ feed }: { feed: Feed }) {
  const { stale, age } = feed;
  const word = !stale ? "Live" : age === undefined ? "Offline" : "Stale";
  return (
    <span class={stale ? "freshness warning" : "freshness good"}>
      <span role="status">{word}</span>
      {stale && age !== undefined && ` for ${duration(age)}`}
    </span>
  );
}

export function Header({ route, feed, heard }: { route: Route; feed: Feed; heard: boolean }) {
  const themeLabel = `Switch to the ${otherTheme()} theme`;
  return (
    <div class="top">
      <button class="skip" on={{ click: () => document.querySelector("h1")?.focus() }}>
        Skip to the content
      </button>
      <span class="brand">
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d="M0 0h7v7H0zM9 0h7v7H9zM0 9h7v7H0z" />
          <path d="M9 9h7v7H9z" opacity=".4" />
        </svg>
        Muster
      </span>
      <nav aria-label="Sections">
        {sections.map((section, index) => (
          <a
            href={link([section.name])}
            title={`Key: ${index + 1}`}
            aria-keyshortcuts={index + 1}
            aria-current={section === sectionOf(route) && "page"}
          >
            {section.label}
          </a>
        ))}
      </nav>
      {heard && <Freshness feed={feed} />}
      <button class="theme" title={themeLabel} aria-label={themeLabel} on={{ click: switchTheme }}>
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path
            d="M8 0a8 8 0 0 0 0 16A8 8 0 0 0 8 0m0 1.5a6.5 6.5 0 0 1 0 13z"
            fill-rule="evenodd"
          />
        </svg>
      </button>
    </div>
  );
}
