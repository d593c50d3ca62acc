import { until } from "./sandbox.ts";

/**
 * Plays a runner of Gitea Actions, through the protocol that a real one speaks. Gitea itself then
 * writes the job's status and keeps its log.
 */
export async function registerRunner(url: string, registrationToken: string) {
  async function call(method: string, body: object, headers = {}) {
    const response = await fetch(`${url}/api/actions/runner.v1.RunnerService/${method}`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method}: ${response.status} ${await response.text()}`);
    return response.json();
  }
  const { runner } = await call("Register", {
    name: "test",
    token: registrationToken,
    labels: ["test"],
  });
  const identity = { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token };

  /** Takes the next job, and fails it with the lines that `linesOf` gives for the job's name. */
  return async function failNextJob(linesOf: (job: string) => string[]) {
    const { id, context } = await until(async () => (await call("FetchTask", {}, identity)).task);
    const time = new Date().toISOString();
    const rows = linesOf(context.job).map((content) => ({ time, content }));
    await call("UpdateLog", { taskId: id, index: 0, rows, noMore: true }, identity);
    await call(
      "UpdateTask",
      { state: { id, result: "RESULT_FAILURE", stoppedAt: time } },
      identity,
    );
  };
}
