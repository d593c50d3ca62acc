import { defineModule } from "../../kernel/index.ts";
import { briefSections, launchEnded } from "../conversations/index.ts";
import { askingHandlers, withdrawPermissionAsks } from "./asking.ts";
import { chatBrief, handleStartSession } from "./chats.ts";
import { handleTaskDetails } from "./details.ts";
import { lifecycleHandlers } from "./lifecycle.ts";
import { talkingHandlers } from "./talking.ts";

export { startChat } from "./chats.ts";
export { closeChat } from "./lifecycle.ts";
export { amendScope, sessionHalted } from "./talking.ts";

/** The operations that take any task, chat or lead, and so need all of the core below them. */
export const sessionsModule = defineModule({
  handlers: [
    handleStartSession,
    handleTaskDetails,
    ...talkingHandlers,
    ...lifecycleHandlers,
    ...askingHandlers,
  ],
  extensions: [briefSections.add(chatBrief), launchEnded.add(withdrawPermissionAsks)],
});
