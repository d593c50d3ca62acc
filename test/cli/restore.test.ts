import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { importWorkspace } from "../../src/cli/connection/archive.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { createSandbox } from "../support/sandbox.ts";

test.each([
  ["the connection breaks", (response) => response.destroy()],
  ["a proxy answers", (response) => response.writeHead(502).end("Bad gateway")],
])("a restore may have finished if %s after the whole file was sent", async (_, lose) => {
  const { url } = await serveOnLoopback(async (request, response) => {
    if ((await text(request)) === "") lose(response);
    else response.writeHead(202).end();
  });
  const file = createSandbox().write("backup.ndjson", "{}\n");
  await expect(
    importWorkspace({ url, workspace: "default", token: "token" }, file),
  ).rejects.toThrow("the restore may have finished");
});
