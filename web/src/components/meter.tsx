import { h } from "../dom/jsx";
import { percent } from "../format";

interface MeterProps {
  whole: number;
  /** Amounts by the class of their segment, from left to right. */
  segments: Record<string, number>;
  mark?: number;
}

/** A meter is hidden from screen readers, since its figures are always beside it in text. */
export const Meter = ({ whole, segments, mark }: MeterProps) => (
  <div class="meter" aria-hidden="true">
    {Object.entries(segments).map(
      ([look, part]) => part > 0 && <span class={look} style={{ width: percent(part, whole) }} />,
    )}
    {mark !== undefined && mark > 0 && <span class="mark" style={{ left: percent(mark, whole) }} />}
  </div>
);
