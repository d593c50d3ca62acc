import { expect, test } from "vitest";
import { ciSignature } from "../../src/workspace/core/remote/signatures.ts";

test.for([
  ["Node", "✖ cart adds (5.17ms)\nℹ fail 1\n✖ failing tests:\n✖ cart adds (5.17ms)", "cart adds"],
  ["Jest", "  ✕ cart adds (3 ms)", "cart adds"],
  ["Go", "--- FAIL: TestCart (0.00s)", "TestCart"],
  ["ESLint", "  3:1  error  Unused x\n✖ 1 problem (1 error, 0 warnings)", "3:1 error Unused x"],
])("a signature names what failed under %s, and not the count", ([, log, failure]) => {
  expect(ciSignature([{ name: "test", log }])).toBe(`test: ${failure}`);
});
