import type { TranscriptItem } from "../../contract/transcript.ts";

/** Work in another object that a call needs. The shell runs it between two transactions. */
export interface Errands {
  read_transcript: {
    request: { session: string; from: number; to: number };
    reply: TranscriptItem[];
  };
  write_transcript: {
    request: { session: string; items: TranscriptItem[]; keep_ms: number };
    reply: null;
  };
  erase_transcript: { request: { session: string }; reply: null };
  list_peers: { request: object; reply: { workspace: string; has_tech_lead: boolean }[] };
  message_peer: {
    request: { workspace: string; key: string; text: string };
    reply: "delivered" | "no_workspace" | "no_tech_lead" | "inbox_full";
  };
}

export type ErrandKind = keyof Errands;
export type ErrandOf<Kind extends ErrandKind> = { kind: Kind } & Errands[Kind]["request"];
export type Errand = { [Kind in ErrandKind]: ErrandOf<Kind> }[ErrandKind];
export type ErrandReply = Errands[ErrandKind]["reply"];
