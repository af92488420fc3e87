import type { Addresses, Answers } from "../api/feed";
import type { View } from "../api/views";
import type { Child } from "../dom/jsx";
import type { Route } from "../route";

export interface Page<Asked = Addresses, Answered = Answers> {
  title(route: Route): string;
  views(route: Route): Asked;
  /** Shown even without answers, so that a filter that was refused can be corrected. */
  controls?(route: Route): Child;
  body(answers: Answered, route: Route): Child;
}

type AnswersTo<Asked> = {
  [Name in keyof Asked]: Asked[Name] extends View<infer Answer> ? Answer : never;
};

/** Checks a page's body against the views that it asks for. */
export const definePage = <Asked extends Addresses>(page: Page<Asked, AnswersTo<Asked>>): Page =>
  page as Page;
