export const TESTING_POLICY =
  "While you implement, run only the tests near your change and mend failures at once; finding none is fine. The full suite must pass in the testing step, and runs again when the packet lands and in CI.";

/** A new packet's `PROMPT.md`. */
export function packetTemplate({ id, name }: { id: string; name: string }): string {
  return `# Task: ${id} - ${name}

**Size:** M

## Review Level: 2

<!-- 0: no review. 1: each step's plan. 2 or 3: its plan and its code. -->

## Mission

<!-- What should be true afterwards, and why. The worker knows only what this file says. -->

## Dependencies

- None

## File Scope

<!-- One bullet for each file or pattern, such as: - \`src/cart/*\` -->

## Steps

${TESTING_POLICY}

### Step 0: Read

- [ ] Read the code that this packet changes

### Step 1: Implement

- [ ] Make the change, with tests

### Step 2: Test

- [ ] The full suite passes

### Step 3: Deliver

- [ ] The documentation is true
- [ ] \`.DONE\` is created in this folder
`;
}
