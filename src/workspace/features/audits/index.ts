import { askAnswered } from "../../core/asks/index.ts";
import { launchEnded, launchHolds } from "../../core/conversations/index.ts";
import { holdAtEveryStage } from "../../core/gates/index.ts";
import { baseRewritten } from "../../core/remote/index.ts";
import { defineModule, reconciles } from "../../kernel/index.ts";
import {
  auditAfterRestore,
  auditHold,
  auditIfNeedIsMissing,
  reconcileAudit,
  requestAudit,
} from "./auditing.ts";
import { answerRewoundAsk, askAboutRewoundNeeds, rewoundHold } from "./rewinds.ts";

export const auditsModule = defineModule({
  handlers: [],
  extensions: [
    reconciles("audit", reconcileAudit),
    reconciles("restored", auditAfterRestore),
    reconciles("task", askAboutRewoundNeeds),
    baseRewritten.add((tx, project) => requestAudit(tx, project)),
    launchEnded.add(auditIfNeedIsMissing),
    askAnswered.add(answerRewoundAsk),
    ...[auditHold, rewoundHold].flatMap((holdOf) => [
      ...holdAtEveryStage(holdOf),
      launchHolds.add((tx, { task }) => (task === null ? undefined : holdOf(tx, task))),
    ]),
  ],
});
