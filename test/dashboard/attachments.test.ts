import { expect, test } from "vitest";
import { png } from "../support/png.ts";
import { shareServer } from "../support/shared-server.ts";
import { startSluice } from "../support/sluice.ts";
import { openDashboard } from "./browser.ts";
import { LACKS_CHROMIUM } from "./chromium.ts";

shareServer();

/** Pastes or drops a file of `bytes` zeros. */
function give(field, how: "paste" | "drop", name: string, bytes = 3) {
  return field.evaluate(
    (element, [type, fileName, size]) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(size)], fileName));
      const common = { bubbles: true, cancelable: true };
      element.dispatchEvent(
        type === "paste"
          ? new ClipboardEvent(type, { ...common, clipboardData: data })
          : new DragEvent(type, { ...common, dataTransfer: data }),
      );
    },
    [how, name, bytes],
  );
}

test.skipIf(LACKS_CHROMIUM)(
  "files are chosen, pasted and dropped, and the merge ask shows evidence",
  async () => {
    const agent = `ls "$SLUICE_ATTACHMENTS" > seen; sluice evidence "$SLUICE_ATTACHMENTS/cart.png"`;
    const sluice = await startSluice({ profiles: { agent } });
    const repo = await sluice.addProject({ merge: "manual" });
    const { page, button, see, field, dialog, submit, problems } = await openDashboard(sluice);
    const askHolds = (task, count: number) =>
      sluice.waitFor(
        task,
        ({ holds, head }) =>
          holds.some(({ kind }) => kind === "ask") &&
          repo.read("seen", head).trim().split("\n").length === count,
      );

    await page.goto("/tasks");
    await button("Start a task").first().click();
    const choosing = page.waitForEvent("filechooser");
    await button("Attach files").click();
    await (await choosing).setFiles({
      name: "cart.png",
      mimeType: "image/png",
      buffer: png(320, 200),
    });
    await dialog.getByRole("link", { name: "cart.png" }).waitFor();
    await submit({ "What should the agent do?": "Fix the cart" });
    const [task] = (await sluice.call("list_tasks", {})).tasks;
    await askHolds(task, 1);

    await give(field("Message"), "drop", "film.mov", 25_000_001);
    await see("film.mov is too large: an attachment may be up to 25 MB");
    await give(field("Message"), "paste", "pasted.log");
    await give(field("Message"), "drop", "wrong.log");
    await button("Remove pasted.log").waitFor();
    await button("Remove wrong.log").click();
    await page.reload();
    await button("Remove pasted.log").waitFor();
    await field("Message").fill("See the log");
    await button("Send").click();
    await page.locator(".message").getByRole("link", { name: "pasted.log" }).waitFor();
    await button("Remove pasted.log").waitFor({ state: "detached" });
    await askHolds(task, 2);

    await page.goto("/");
    const shown = page.getByRole("list", { name: "Evidence from the agent" }).locator("img");
    await expect.poll(() => shown.evaluate((image) => image.naturalWidth)).toBe(320);
    await button("Reply").click();
    await give(field("Your reply"), "drop", "cart.png");
    await button("Remove cart.png").waitFor();
    await field("Your reply").fill("Like this");
    await button("Send reply").click();
    const { head } = await askHolds(task, 3);
    expect(repo.read("seen", head).trim().split("\n").sort()).toEqual([
      "cart-2.png",
      "cart.png",
      "pasted.log",
    ]);
    expect(problems).toEqual([]);
  },
);
