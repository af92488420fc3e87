import { states } from "../api/types";
import { views } from "../api/views";
import { Fragment, h } from "../dom/jsx";
import { count } from "../format";
import { Card } from "../components/basics";
import { Choice, TextFilter } from "../components/filters";
import { Pager, paging } from "../components/pager";
import { WorkloadTable } from "../components/workloads";
import { link } from "../route";
import { definePage } from "../shell/page";

export const workloads = definePage({
  title: () => "Workloads",
  views: ({ query: { state, search, namespace, queue, user, labelSelector, sort } }) => ({
    list: views.workloads({
      state,
      search,
      namespace,
      queue,
      user,
      labelSelector,
      sort,
      ...paging(),
    }),
  }),
  controls: () => (
    <>
      <Choice
        parameter="state"
        label="State"
        options={[["", "All"], ...states.map((state) => [state, state] as const)]}
      />
      <Choice
        parameter="sort"
        label="Order"
        options={[
          ["", "By position"],
          ["start", "By start"],
        ]}
      />
      <div class="filters" role="search">
        <TextFilter parameter="search" label="Name" />
        <TextFilter parameter="namespace" label="Namespace" />
        <TextFilter parameter="queue" label="Queue" />
        <TextFilter parameter="user" label="User" />
        <TextFilter parameter="labelSelector" label="Label selector" />
      </div>
    </>
  ),
  body: ({ list }, { query }) => (
    <Card title={count(list.total, "workload")} aside={<Pager total={list.total} />}>
      <WorkloadTable
        workloads={list.items}
        now={list.time}
        columns={["name", "state", "queue", "user", "pods", "gpus", "summary", "start", "created"]}
        empty={
          Object.keys(query).length > 0 ? (
            <>
              No workload matches. <a href={link(["workloads"])}>Clear the filters</a>
            </>
          ) : (
            "There are no workloads yet. Pods opt in with schedulerName: muster."
          )
        }
      />
    </Card>
  ),
});
