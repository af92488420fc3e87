// Controls that each stand for one parameter of the route. A change goes back to the first page.

import { h } from "../dom/jsx";
import { amend, currentRoute, linkWith } from "../route";

const firstPage = { offset: 0, reservedOffset: 0 };

export const TextFilter = ({ parameter, label }: { parameter: string; label: string }) => (
  <input
    type="search"
    placeholder={label}
    aria-label={label}
    autocomplete="off"
    spellcheck="false"
    properties={{ value: currentRoute().query[parameter] ?? "" }}
    on={{
      input: ({ target }) =>
        amend({ [parameter]: (target as HTMLInputElement).value, ...firstPage }),
    }}
  />
);

interface ChoiceProps {
  parameter: string;
  label: string;
  /** Values and their labels. */
  options: (readonly [string, string])[];
  /** The value to use when the route has none. */
  fallback?: string;
}

export const Choice = ({ parameter, label, options, fallback = "" }: ChoiceProps) => (
  <div class="choice" role="group" aria-label={label}>
    {options.map(([value, text]) => (
      <a
        key={value}
        href={linkWith({ [parameter]: value, ...firstPage })}
        aria-current={value === (currentRoute().query[parameter] ?? fallback)}
      >
        {text}
      </a>
    ))}
  </div>
);
