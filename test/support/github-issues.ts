import type { TestTracker } from "./test-forge.ts";

/** The issues of the GitHub stand-in: its routes, and what its users do. */
export function githubIssues(state) {
  const find = (number) => state.issues.find((issue) => issue.number === Number(number));
  const named = (reference: string) => find(reference.slice(1));
  const show = ({ events: _events, notes: _notes, ...issue }) => issue;
  const change = (issue, fields = {}) => Object.assign(issue, fields, { updated_at: state.now() });
  function addComment(issue, login: string, body: string) {
    change(issue).notes.push({ id: state.newId(), user: { login }, body, created_at: state.now() });
    return issue.notes.at(-1);
  }

  const routes = {
    "GET /issues": (_, { labels }) => [
      200,
      state.issues
        .filter(
          (issue) => issue.state === "open" && issue.labels.some(({ name }) => name === labels),
        )
        .map(show)
        .toReversed(),
    ],
    "GET /issues/{issue_number}": (number) =>
      find(number) ? [200, show(find(number))] : [404, { message: "Not Found" }],
    "PATCH /issues/{issue_number}": (number, fields) => [200, show(change(find(number), fields))],
    "GET /issues/{issue_number}/events": (number) => [200, find(number).events],
    "GET /issues/{issue_number}/comments": (number) => [
      200,
      find(number)?.notes ??
        state.pulls.find((pull) => pull.number === Number(number)).discussion.comments,
    ],
    "POST /issues/{issue_number}/comments": (number, { body }) => [
      201,
      addComment(find(number), "owner", body),
    ],
    "PATCH /issues/comments/{comment_id}": (id, fields) => [
      200,
      Object.assign(
        state.issues.flatMap(({ notes }) => notes).find((note) => note.id === Number(id)),
        fields,
      ),
    ],
  };

  const asUsersDo: TestTracker = {
    async openIssue(title, login) {
      const number = state.pulls.length + state.issues.length + 1;
      const html_url = `https://github.example/owner/shop/issues/${number}`;
      state.issues.push(
        change({
          number,
          title,
          body: `About ${title}`,
          html_url,
          state: "open",
          user: { login },
          labels: [],
          events: [],
          notes: [],
        }),
      );
      return `#${number}`;
    },
    async labelIssue(reference, name, login) {
      const issue = change(named(reference));
      issue.labels.push({ name });
      issue.events.push({ event: "labeled", actor: { login }, label: { name, color: "00aabb" } });
    },
    commentOnIssue: async (reference, who, text) => void addComment(named(reference), who, text),
    closeIssue: async (reference) => void change(named(reference), { state: "closed" }),
    readIssue: async (reference) => ({
      isOpen: named(reference).state === "open",
      comments: named(reference).notes.map(({ body }) => body),
    }),
  };
  return { routes, asUsersDo };
}
