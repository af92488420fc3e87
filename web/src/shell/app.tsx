import { Feed, type Answers } from "../api/feed";
import { Fragment, h } from "../dom/jsx";
import { render } from "../dom/render";
import { currentRoute, link, watchRoute } from "../route";
import { Header } from "./header";
import { pageAt } from "./sections";

const typingPauseMs = 150;

/** Every view carries the same notices, such as that evictions are paused. */
function noticesIn(answers: Answers | undefined): string[] {
  const [first] = Object.values(answers ?? {}) as ({ notices?: string[] } | undefined)[];
  return first?.notices ?? [];
}

/** Shows the page that the route names, with the answers that it asks for. */
export class App {
  private readonly header: Element;
  private readonly main: Element;
  private path = link(currentRoute().path);
  private feed = this.startFeed(0);
  /** The answers being shown. They stay while new ones are fetched, so the page does not blink. */
  private answers: Answers | undefined;
  private heard = false;

  constructor(root: Element) {
    this.header = root.appendChild(document.createElement("header"));
    this.main = root.appendChild(document.createElement("main"));
  }

  start(): void {
    watchRoute((cause) => this.follow(cause === "amendment" ? typingPauseMs : 0));
    addEventListener("themechange", () => this.renderHeader());
    // A server that hangs sends nothing that would prompt the header to say so.
    setInterval(() => this.renderHeader(), 1000);
    this.render();
  }

  private startFeed(delayMs: number): Feed {
    const route = currentRoute();
    const feed = new Feed(pageAt(route).views(route), () => {
      this.answers = feed.answers;
      this.heard = true;
      this.render();
    });
    void feed.run(delayMs);
    return feed;
  }

  private follow(delayMs: number): void {
    const route = currentRoute();
    const moved = link(route.path) !== this.path;
    const addresses = pageAt(route).views(route);
    if (moved || JSON.stringify(addresses) !== JSON.stringify(this.feed.addresses)) {
      this.feed.stop();
      this.feed = this.startFeed(delayMs);
    }
    this.path = link(route.path);
    if (moved) this.answers = undefined;
    this.render();
    if (moved) {
      scrollTo(0, 0);
      this.main.querySelector("h1")?.focus();
    }
  }

  private renderHeader(): void {
    render(this.header, <Header route={currentRoute()} feed={this.feed} heard={this.heard} />);
  }

  private render(): void {
    const route = currentRoute();
    const page = pageAt(route);
    const { error } = this.feed;
    document.title = `${page.title(route)} · Muster`;
    this.renderHeader();
    render(
      this.main,
      <>
        <div key={`heading ${this.path}`} class="heading">
          <h1 tabindex="-1">{page.title(route)}</h1>
          {page.controls?.(route)}
        </div>
        {error && (
          <p class="notice" role="alert">
            {error.message}
          </p>
        )}
        {noticesIn(this.answers).map((notice) => (
          <p key={notice} class="notice" role="note">
            {notice}
          </p>
        ))}
        {this.answers ? page.body(this.answers, route) : !error && <p class="loading">Loading…</p>}
      </>,
    );
  }
}
