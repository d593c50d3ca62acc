export interface Finding {
  readonly subject: string;
  readonly state: "ok" | "warning" | "problem";
  readonly detail: string;
  readonly fix: string | null;
}

export const ok = (subject: string, detail: string): Finding => ({
  subject,
  state: "ok",
  detail,
  fix: null,
});
export const warning = (subject: string, detail: string, fix: string): Finding => ({
  subject,
  state: "warning",
  detail,
  fix,
});
export const problem = (subject: string, detail: string, fix: string | null): Finding => ({
  subject,
  state: "problem",
  detail,
  fix,
});
