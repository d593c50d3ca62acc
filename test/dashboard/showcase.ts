import { serveOnLoopback } from "../support/loopback.ts";
import { startModel } from "../support/model.ts";
import { createSandbox, until } from "../support/sandbox.ts";
import { APPROVE, type Sluice, startSluice } from "../support/sluice.ts";

const CART = `export function total(cart) {
  return cart.lines.reduce((sum, line) => sum + line.cents * line.quantity, 0);
}
`;

const DISCOUNTED_CART = `export function total(cart) {
  const gross = cart.lines.reduce((sum, line) => sum + line.cents * line.quantity, 0);
  return gross - discount(gross, cart.coupon);
}

/** A coupon takes whole cents off, and never more than the cart costs. */
function discount(gross, coupon) {
  if (!coupon) return 0;
  return Math.min(gross, (gross * coupon.percent) / 100);
}
`;

const CART_TEST = `import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "./cart.js";

test("a coupon takes whole cents off", () => {
  assert.equal(total({ lines: [{ cents: 699, quantity: 1 }], coupon: { percent: 10 } }), 629);
});
`;

export function packet(id: string, name: string, size: string, needs: string[]) {
  const dependencies = needs.map((need) => `- ${need}`).join("\n") || "None";
  const text = `# Task: ${id} - ${name}\n\n**Size:** ${size}\n\n## Review Level: 0\n\n## Dependencies\n\n${dependencies}\n\n## Steps\n\n### Step 1: Write it\n\n- [ ] Do it\n- [ ] Test it\n`;
  return [`packets/${id}-work/PROMPT.md`, text];
}

const PACKETS = Object.fromEntries([
  packet("PAY-1", "Model invoices", "M", []),
  packet("PAY-2", "Tax tables", "S", []),
  packet("PAY-3", "Invoice numbering", "S", ["PAY-1"]),
  packet("PAY-4", "Render as PDF", "L", ["PAY-1", "PAY-2"]),
  packet("PAY-5", "Credit notes", "M", ["PAY-3"]),
  packet("PAY-6", "Mail to customers", "S", ["PAY-4", "PAY-5"]),
]);

/** The real Claude Code program, on a scripted model: a red check, a repair and a review. */
async function couponTask(sluice: Sluice, model: Awaited<ReturnType<typeof startModel>>) {
  const finding = {
    blocking: false,
    file: "cart.js",
    line: 9,
    message: "A fixed-amount coupon would fit here too.",
  };
  model.script(
    "mcp__sluice__submit_review",
    { mcp: "submit_review", input: { verdict: "pass", findings: [finding] } },
    { say: "Reviewed." },
  );
  model.script(
    "percentage coupons",
    { shell: "grep -rn total --include='*.js' ." },
    { shell: `cat > cart.js <<'END'\n${DISCOUNTED_CART}END` },
    { write: "cart.test.js", content: CART_TEST },
    { say: "`total` now takes a percentage coupon off the cart, and `cart.test.js` covers it." },
    {
      shell:
        "sed -i.bak 's|(gross \\* coupon.percent) / 100|Math.round(&)|' cart.js && rm cart.js.bak",
    },
    { shell: "node --test" },
    {
      say: "The check was right: 10% of 699 cents is not a whole number.\n\n- The discount is now **rounded to whole cents**.\n- It still never exceeds the cart's total.\n\n`node --test` passes.",
    },
  );
  return sluice.start("claude", {
    name: "Add percentage coupons",
    prompt: "Add percentage coupons to the cart's total. Amounts are whole cents.",
  });
}

async function addLeadAndRecall(sluice: Sluice) {
  const { call } = sluice;
  await call("create_lead", {
    kind: "billing",
    model: "planner",
    title: "Billing lead",
    goal: "Ship invoices by the end of the month.",
    area: [{ project: "billing" }],
  });
  await call("send", {
    session: "billing",
    message: "Never change an invoice that has been sent.",
  });
  await until(async () =>
    (await call("list_asks", {})).asks.some(({ kind }) => kind === "product"),
  );
  const { session: chat } = await call("start_session", {
    project: "shop",
    name: "Why is checkout slow?",
    prompt: "Why is checkout slow?",
    model: "helper",
  });
  const { items } = await until(async () => {
    const page = await call("read_transcript", { session: chat.id });
    return page.items.length > 1 && page;
  });
  await call("create_bookmark", {
    session: chat.id,
    item_id: items[0].id,
    note: "Come back to this after the release",
  });

  const [{ id: scope_id, generation }] = (await call("list_memory_scopes", {})).scopes;
  await call("save_memory", {
    scope_id,
    generation,
    key: "money",
    title: "Money is whole cents",
    body: "Never use floating point for an amount. Round once, at the end.",
  });
  await call("recipe_save", {
    name: "update-dependencies",
    project: "shop",
    kind: "task",
    brief: "Update the dependencies that have a patch release, and run the tests.",
  });
  await call("set_schedule", {
    name: "Monday updates",
    cron: "0 6 * * 1",
    recipe: "update-dependencies",
  });
  await call("set_alert_channel", {
    name: "phone",
    kind: "ntfy",
    url: (await serveOnLoopback((_, response) => response.end())).url,
  });
  return chat;
}

/** A workspace in the middle of a working day. Every state in it was reached through the product. */
export async function startShowcase() {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  const forever = "sleep 3600";
  const question = {
    kind: "product",
    title: "Should a credit note reuse its invoice's number?",
    detail:
      "Accountants expect CN- with the same number. The tax office wants one unbroken series. I suggest the unbroken series.",
  };
  const sluice = await startSluice({
    sandbox,
    slots: 8,
    profiles: {
      claude: model.profiles.claude,
      codemod: `if [ "$SLUICE_ROLE" = reviewer ]; then ${APPROVE}; else echo "$SLUICE_TASK" > "note-$$.md"; echo Done; fi`,
      workflow: `if [ "$SLUICE_ROLE" = reviewer ]; then ${APPROVE}; else mkdir -p .github/workflows; echo 'on: push' > .github/workflows/test.yml; fi`,
      migrator: `sluice call set_status_line '{"text": "Copying orders in batches of 500"}' >/dev/null; sluice progress "Migrate orders" 3200 8000 --step "March" >/dev/null; echo Copied 3200 of 8000 orders; ${forever}`,
      builder: `sluice call set_status_line '{"text": "Writing the migration"}' >/dev/null; ${forever}`,
      helper:
        "echo Checkout reads the tax table once for each line. Reading it once for each cart would save 300 ms.",
      planner: `sluice call note '{"text": "Invoices come first, since credit notes depend on their numbers."}' >/dev/null; sluice call ask_owner '${JSON.stringify(question).replaceAll("'", "’")}' >/dev/null; echo Understood. I have one question about numbering.`,
      packets: `case "$SLUICE_TASK" in *PAY-4*) ${forever};; esac; id=$(echo "$SLUICE_TASK" | grep -o 'PAY-[0-9]'); touch "packets/$id-work/.DONE"`,
    },
  });
  const files = { "package.json": '{"type": "module"}', "cart.js": CART };
  await sluice.addProject({ check: "node --test", review: true, merge: "manual" }, { files });
  await sluice.addProject({ model: "packets" }, { name: "billing", files: PACKETS });

  const coupons = await couponTask(sluice, model);
  const merged = [];
  for (const name of [
    "Show delivery dates at checkout",
    "Retry failed payment webhooks",
    "Drop the old search index",
  ]) {
    merged.push(await sluice.start("codemod", { name, prompt: `${name}.` }));
    await sluice.call("arm", { task: name });
  }
  const workflow = await sluice.start("workflow", { name: "Run the tests on every push" });
  const working = await sluice.start("migrator", {
    name: "Move orders to the new schema",
    prompt: "Move all orders to the new schema, with no downtime.",
    items: ["Add the new columns", "Copy the orders", "Switch the readers over"],
  });
  await sluice.start("codemod", {
    name: "Remove the old orders table",
    needs: [working.id],
    priority: "background",
  });
  await sluice.start("codemod", { name: "Fix the share sheet on iOS", machine: "mac" });
  await sluice.call("orch_start", { project: "billing", target: "packets" });
  const chat = await addLeadAndRecall(sluice);

  await sluice.call("add_card", {
    project: "shop",
    title: "Store gift cards",
    body: "A table and a migration.",
  });
  await sluice.call("add_card", {
    project: "shop",
    title: "Redeem gift cards",
    parent: "Store gift cards",
  });
  await Promise.all([
    sluice.ask(coupons),
    sluice.ask(workflow),
    ...merged.map((task) => sluice.merged(task)),
  ]);
  await until(
    async () =>
      (await sluice.call("orch_status", { project: "billing" })).batch.counts.succeeded === 4,
  );
  await sluice.call("update_project", { project: "shop", model: "builder" });
  await sluice.call("stack", { target: "shop" });
  await sluice.call("add_card", { project: "shop", title: "Expire gift cards" });
  return { sluice, coupons, working, merged: merged[0], chat };
}
