const TOKEN = /^slu_([a-z0-9][a-z0-9-]{0,39})_[0-9a-z]{32,64}$/;

/** A token names its workspace, so the Worker can route it without a look-up. */
export function formatToken(workspace: string, secret: string): string {
  return `slu_${workspace}_${secret}`;
}

export function workspaceOfToken(token: string): string | undefined {
  return TOKEN.exec(token)?.[1];
}
