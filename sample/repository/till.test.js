import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "./till.js";

test("a basket costs the sum of its lines", () => {
  const basket = [
    { cents: 250, quantity: 2 },
    { cents: 199, quantity: 1 },
  ];
  assert.equal(total(basket), 699);
});
