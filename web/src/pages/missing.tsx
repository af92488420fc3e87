import { h } from "../dom/jsx";
import { link } from "../route";
import { definePage } from "../shell/page";

export const missing = definePage({
  title: () => "No such page",
  views: () => ({}),
  body: () => (
    <p>
      The link may be cut short. Try the <a href={link(["workloads"])}>list of workloads</a>.
    </p>
  ),
});
