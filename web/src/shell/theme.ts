// The theme is a reader's preference, so it is stored in the browser and not in the link.

type Theme = "light" | "dark";

const storageKey = "muster.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

let chosen: Theme | undefined;

const systemTheme = (): Theme => (prefersDark.matches ? "dark" : "light");

export const otherTheme = (): Theme => ((chosen ?? systemTheme()) === "dark" ? "light" : "dark");

function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {
    // With site data blocked, a choice lasts as long as the page.
  }
}

function apply(): void {
  document.documentElement.dataset.theme = chosen ?? systemTheme();
  dispatchEvent(new Event("themechange"));
}

export function startTheme(): void {
  withStorage((storage) => {
    const stored = storage.getItem(storageKey);
    if (stored === "light" || stored === "dark") chosen = stored;
  });
  prefersDark.addEventListener("change", apply);
  apply();
}

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  chosen = otherTheme() === systemTheme() ? undefined : otherTheme();
  withStorage((storage) => {
    if (chosen) storage.setItem(storageKey, chosen);
    else storage.removeItem(storageKey);
  });
  apply();
}
