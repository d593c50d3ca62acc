import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createSandbox, until } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";

const times = (count: number, make: (number: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index + 1));

const CART = `/**
 * Totals of a cart, in whole cents.
 */
import { type Coupon, findCoupon } from "./coupons.ts";

${times(40, (n) => `export const RATE_${n} = ${n * 5}; // per mille`).join("\n")}

export function total(prices: number[], code: string): number {
  const sum = prices.reduce((all, price) => all + price, 0);
  const label = "Total before tax";
  return sum;
}
`;
const NEW_CART = CART.replace("before tax", "after discount").replace(
  "  return sum;",
  "  const coupon: Coupon = findCoupon(code);\n  return sum - Math.floor(sum * coupon.rate);",
);
const svg = (colour: string, more = "") =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="96" height="64">\n  <circle cx="48" cy="32" r="24" fill="${colour}"/>\n${more}</svg>\n`;
const SCRIPT = '  <script>console.error("An image ran")</script>\n';
const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const MARKUP_NAME = "docs/<img src=x onerror=alert(1)>.md";

const modules = (value: number) => ({
  ...Object.fromEntries(
    times(51, (n) => `src/modules/module-${String(n).padStart(2, "0")}.ts`).map((path) => [
      path,
      times(12, (n) => `export const step${n} = ${value};\n`).join(""),
    ]),
  ),
  "src/modules/module-52.ts": `export const version = ${value};\n`,
});
const BEFORE = {
  ...modules(1),
  "src/cart.ts": CART,
  "assets/logo.svg": svg("teal"),
  "run.sh": "node src/cart.ts\n",
};
const AFTER = {
  ...modules(2),
  "src/cart.ts": NEW_CART,
  "assets/logo.svg": svg("orange", SCRIPT),
  "docs/מחירים/цены.md": "# Цены\n\n<b>Купон</b> действует **один** раз.\n",
  [MARKUP_NAME]: "Text\n",
  "package-lock.json": times(40_000, (n) => `    "node_modules/package-${n}": "1.0.${n}",\n`).join(
    "",
  ),
};
const FINDINGS = [
  { file: "src/cart.ts", line: 51, blocking: false, message: "Rounding down favours the shop." },
  { file: "src/cart.ts", line: 8, blocking: false, message: "This rate is <i>unused</i> now." },
];

/** A task that changes 60 files and waits to merge. Its next turn rebases, and fixes two lines. */
export async function startLargeChange() {
  const sandbox = createSandbox();
  const [change, heard] = [sandbox.folder("change"), join(sandbox.root, "heard")];
  for (const [path, text] of Object.entries(AFTER)) sandbox.write(join(change, path), text);
  writeFileSync(join(change, "assets/dot.png"), Buffer.from(PNG, "base64"));
  const verdict = JSON.stringify({ verdict: "pass", findings: FINDINGS });
  const sluice = await startSluice({
    sandbox,
    profiles: {
      reviewer: `sluice call submit_review '${verdict}'`,
      small: "echo small > small.txt",
      large: `if [ ! -e package-lock.json ]; then
          cp -R '${change}/.' .; chmod +x run.sh; ln -s src/cart.ts main.ts
        else
          cat >> '${heard}'; git rebase -q origin/main
          perl -pi -e 's/Math.floor/Math.round/' src/cart.ts
          echo 'export const version = 3;' > src/modules/module-52.ts
        fi`,
    },
  });
  const repository = await sluice.addProject({ merge: "manual", review: true }, { files: BEFORE });
  const start = (implement: string, name: string) =>
    sluice.start({ implement, review: "reviewer" }, { name });
  const [task, other] = [await start("large", "add-coupons"), await start("small", "small-fix")];
  const [{ sha }] = await Promise.all([sluice.ask(task), sluice.ask(other)]);

  /** Someone else changes the base, in a file of the task and in another. */
  const moveBase = () =>
    repository.commit({
      "src/cart.ts": CART.replace("RATE_20 ", "BASE_RATE "),
      "NEWS.md": "News\n",
    });
  const nextCommit = () =>
    until(async () => {
      const ask = await sluice.ask(task);
      return ask.sha !== sha && ask.sha;
    });
  return { sluice, repository, task, other, sha, heard, moveBase, nextCommit };
}
