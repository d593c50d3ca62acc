import type { Order } from "../supervisor/order.ts";
import { MCP_NAME, mcpUrlOf } from "./driver.ts";

const READING_TOOLS = "Read,Grep,Glob";
const SLUICE_TOOLS = `mcp__${MCP_NAME}`;
/** They wait for a person, leave the worktree, or schedule what a launch will not live to see. */
const UNFIT_TOOLS =
  "AskUserQuestion,EnterPlanMode,ExitPlanMode,EnterWorktree,ExitWorktree,CronCreate,CronDelete,CronList,ScheduleWakeup";

/** The options that Claude Code needs again on every start, since a session does not keep them. */
export function claudeOptions(order: Order): string[] {
  // Claude Code expands the variable itself, which keeps the token out of the argument list.
  const headers = { Authorization: "Bearer ${SLUICE_TOKEN}" };
  const mcpServers = { [MCP_NAME]: { type: "http", url: mcpUrlOf(order), headers } };
  const keepsUserServers = order.user_mcp_servers && order.permission_mode !== "plan";
  const attachments = order.env.SLUICE_ATTACHMENTS;
  return [
    `--mcp-config=${JSON.stringify({ mcpServers })}`,
    ...(keepsUserServers ? [] : ["--strict-mcp-config"]),
    ...(order.model === null ? [] : [`--model=${order.model}`]),
    ...(order.reasoning_effort === null ? [] : [`--effort=${order.reasoning_effort}`]),
    ...(order.session_ref === null ? [] : [`--resume=${order.session_ref}`]),
    ...(attachments === undefined ? [] : [`--add-dir=${attachments}`]),
    ...permissionOptions(order),
  ];
}

function permissionOptions({ permission_mode, view }: Order): string[] {
  if (permission_mode === "plan") {
    // Its own plan mode refuses MCP tools. Here it has no tool that writes, and no hook runs.
    return [
      "--permission-mode=dontAsk",
      `--tools=${READING_TOOLS}`,
      `--allowedTools=${SLUICE_TOOLS}`,
      '--settings={"disableAllHooks":true}',
    ];
  }
  const unfit = view === "chat" ? [`--disallowedTools=${UNFIT_TOOLS}`] : [];
  if (permission_mode === "interactive") {
    return ["--permission-mode=default", `--allowedTools=${SLUICE_TOOLS}`, ...unfit];
  }
  return [
    "--permission-mode=acceptEdits",
    `--allowedTools=Bash,Read,Glob,Grep,WebSearch,WebFetch,Agent,Skill,${SLUICE_TOOLS}`,
    ...unfit,
  ];
}
