export interface Commands {
  readonly install: string | null;
  /** Null where the usual manifests and lockfiles are all that the install reads. */
  readonly install_inputs: string[] | null;
  readonly setup: string | null;
  readonly check: string | null;
}

export const NO_COMMANDS: Commands = {
  install: null,
  install_inputs: null,
  setup: null,
  check: null,
};

/** The files of the base branch. */
export interface Tree {
  readonly paths: readonly string[];
  readonly read: (path: string) => string | undefined;
}

export function chain(...commands: (string | false | undefined)[]): string | null {
  return commands.filter(Boolean).join(" && ") || null;
}
