import { describe, expect, test } from "vitest";
import { IS_LINUX, LACKS_SANDBOX, startConfined, startCounter } from "../support/confined.ts";
import { serveOnLoopback } from "../support/loopback.ts";

const get = (url: string) => `curl -s -m 10 -o /dev/null -w '%{http_code} ' ${url}`;

describe.skipIf(LACKS_SANDBOX)("with a project's network limited", () => {
  test("commands reach the listed hosts, through the machine's own proxy, and a refused one is named", async () => {
    const asked: string[] = [];
    const proxy = await serveOnLoopback((request, response) => {
      asked.push(request.url ?? "");
      response.end();
    });
    const host = await startConfined({
      env: { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url },
    });
    Object.assign(host.repository, { network: ["*.listed.test", "ported.test:8080"] });
    const urls = ["a.listed.test", "ported.test:8080", "ported.test", "a.listed.test.other.test"];
    const script = `(${urls.map((url) => get(`http://${url}/`)).join("; ")}) > codes; curl -s https://secure.test; cat codes; test -z "$SLUICE_URL" || sluice call request_permission '{"tool": "t", "detail": "d"}'`;

    for (const output of [(await host.work(script)).said, (await host.check(script)).log]) {
      expect(output).toContain("200 200 403 403");
      expect(output.match(/(?<=refused a connection to )[^,]+/g)).toEqual([
        "ported.test",
        "a.listed.test.other.test",
        "secure.test",
      ]);
    }
    expect(host.workspace.permissions).toHaveLength(1);
    expect(new Set(asked)).toEqual(new Set(["http://a.listed.test/", "http://ported.test:8080/"]));
  });

  test.runIf(IS_LINUX)(
    "on Linux, only listed ports of the loopback are in reach, even past the proxy",
    async () => {
      const [listed, other] = [await startCounter(), await startCounter()];
      const host = await startConfined({ env: { NODE_OPTIONS: "--require node:os" } });
      Object.assign(host.repository, {
        network: [new URL(listed.url).host],
        env: ["NODE_OPTIONS"],
      });
      const both = (name: string) =>
        [listed, other].map(({ url }) => `curl -s --noproxy '*' ${url}/${name}`).join("; ");
      Object.assign(host.preparation, {
        install: { command: `${both("install")}; true`, inputs: ["none"] },
      });
      const hook = `printf '%s\\n' '#!/bin/sh' "${both("hook")}; true" > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`;
      const { said } = await host.work(
        `${hook}; touch a; (${both("agent")}) > /dev/null; echo $NODE_OPTIONS; sluice call request_permission '{"tool": "t", "detail": "reached"}' > /dev/null`,
      );
      await host.check(both("check"));

      expect(said).toBe("--require node:os");
      expect(host.workspace.permissions).toEqual([{ tool: "t", detail: "reached" }]);
      expect([listed.hits, other.hits]).toEqual([["install", "agent", "hook", "check"], []]);
    },
  );
});

test("without Sluice's sandbox, the transcript says that the network is not limited", async () => {
  const host = await startConfined({ wrapper: "none" });
  Object.assign(host.repository, { network: [] });
  await host.work("true");
  expect(JSON.stringify([...host.workspace.transcripts.values()])).toContain("limits nothing here");
});
