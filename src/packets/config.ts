import { plainIssue } from "../contract/issues.ts";
import { BatchConfig, type PlanProblem } from "../contract/jobs/index.ts";
import { splitLines } from "./outline.ts";

export const CONFIG_FILE = ".sluice/config.json";

/** With problems, the config is the default one. */
export function readConfig(text: string = ""): { config: BatchConfig; problems: PlanProblem[] } {
  const lines = splitLines(text);
  const source = lines.join("\n");
  const problem = (line: number, message: string) => ({
    code: "config_invalid",
    file: CONFIG_FILE,
    line,
    message,
  });
  const refuse = (problems: PlanProblem[]) => ({ config: BatchConfig.parse({}), problems });

  let json: unknown;
  try {
    json = JSON.parse(source.trim() === "" ? "{}" : source);
  } catch (error) {
    const position = Number(/position (\d+)/.exec(String(error))?.[1] ?? 0);
    const line = source.slice(0, position).split("\n").length;
    return refuse([problem(line, `It is not JSON. ${String(error).replace(/^\w+: /, "")}`)]);
  }
  const parsed = BatchConfig.safeParse(json, { error: plainIssue });
  if (parsed.success) return { config: parsed.data, problems: [] };
  return refuse(
    parsed.error.issues.map((issue) => {
      const key = issue.code === "unrecognized_keys" ? issue.keys[0] : issue.path.at(-1);
      const line = Math.max(1, lines.findIndex((one) => one.includes(`"${String(key)}"`)) + 1);
      return problem(line, [issue.path.join("."), issue.message].filter(Boolean).join(": "));
    }),
  );
}
