import { type GitLabState, NOT_FOUND, type Routes, USERS } from "./gitlab-state.ts";
import type { TestTracker } from "./test-forge.ts";

/** The issues of the GitLab stand-in: its routes, and what its users do. */
export function gitlabIssues(state: GitLabState) {
  const issues = [];
  const find = (iid: string) => issues[Number(iid) - 1];
  const named = (reference: string) => find(reference.slice(1));
  const show = ({ events: _events, notes: _notes, ...issue }) => issue;
  const change = (issue, fields = {}) => Object.assign(issue, fields, { updated_at: state.now() });
  function addNote(issue, who: string, body: string, system = false) {
    change(issue).notes.push({
      id: state.newId(),
      author: USERS[who],
      body,
      system,
      internal: false,
    });
    return issue.notes.at(-1);
  }

  const routes: Routes = {
    "GET ~/issues?state&labels": (_, wanted) => [
      200,
      issues
        .filter((issue) => issue.state === wanted.state && issue.labels.includes(wanted.labels))
        .map(show)
        .toReversed(),
    ],
    "GET ~/issues/:iid": ([iid]) => (find(iid) ? [200, show(find(iid))] : NOT_FOUND),
    "PUT ~/issues/:iid?state_event": ([iid], { state_event }) => [
      200,
      show(change(find(iid), { state: state_event === "close" ? "closed" : "opened" })),
    ],
    "GET ~/issues/:iid/resource_label_events": ([iid]) => [200, find(iid).events],
    "GET ~/issues/:iid/notes": ([iid]) => [200, find(iid).notes.toReversed()],
    "POST ~/issues/:iid/notes?body": ([iid], { body }) => [
      201,
      addNote(find(iid), "owner", state.interpret(body)),
    ],
    "PUT ~/issues/:iid/notes/:id?body": ([iid, id], { body }) => {
      const note = find(iid).notes.find((each) => each.id === Number(id));
      // So it is for a token with the role of a developer.
      if (note.author !== USERS.owner) return [403, { message: "403 Forbidden" }];
      return [200, Object.assign(note, { body: state.interpret(body) })];
    },
  };

  const asUsersDo: TestTracker = {
    async openIssue(title, who) {
      const iid = issues.length + 1;
      const web_url = `https://gitlab.example/acme/web/shop/-/issues/${iid}`;
      issues.push(
        change({
          iid,
          title,
          description: `About ${title}`,
          web_url,
          state: "opened",
          author: USERS[who],
          confidential: false,
          labels: [],
          events: [],
          notes: [],
        }),
      );
      addNote(issues.at(-1), who, "changed the description", true);
      return `#${iid}`;
    },
    async labelIssue(reference, name, who) {
      const issue = change(named(reference));
      issue.labels.push(name);
      issue.events.push({ id: state.newId(), action: "add", user: USERS[who], label: { name } });
    },
    commentOnIssue: async (reference, who, text) => void addNote(named(reference), who, text),
    closeIssue: async (reference) => void change(named(reference), { state: "closed" }),
    readIssue: async (reference) => ({
      isOpen: named(reference).state === "opened",
      comments: named(reference)
        .notes.filter(({ system }) => !system)
        .map(({ body }) => body),
    }),
  };
  return { routes, asUsersDo };
}
