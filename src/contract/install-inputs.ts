import type { Install } from "./jobs/index.ts";

/** The usual manifests, lockfiles and package managers' settings. */
export const USUAL_INSTALL_INPUTS: readonly string[] = [
  "**/{package.json,package-lock.json,npm-shrinkwrap.json,.npmrc}",
  "**/{pnpm-lock.yaml,pnpm-workspace.yaml,.pnpmfile.cjs,.pnpmfile.mjs,yarn.lock,.yarnrc,.yarnrc.yml}",
  "**/{bun.lock,bun.lockb,bunfig.toml,deno.json,deno.lock}",
  "{patches,.yarn/releases,.yarn/plugins,.yarn/patches,.yarn/cache}/**",
  "**/{pyproject.toml,uv.lock,uv.toml,poetry.lock,poetry.toml,pdm.lock,Pipfile,Pipfile.lock}",
  "**/{*requirements*.txt,constraints*.txt,requirements/*.txt}",
  "**/{Cargo.toml,Cargo.lock,go.mod,go.sum,go.work,go.work.sum,pom.xml}",
  "**/{Gemfile,Gemfile.lock,composer.json,composer.lock,mix.exs,mix.lock}",
  "{.nvmrc,.node-version,.python-version,.ruby-version,.tool-versions,mise.toml,.mise.toml}",
  "{rust-toolchain,rust-toolchain.toml,.cargo/config.toml}",
];

export function installOf(policy: {
  install?: string | null;
  install_inputs?: readonly string[] | null;
}): Install | undefined {
  const inputs = [...(policy.install_inputs ?? USUAL_INSTALL_INPUTS)];
  return policy.install ? { command: policy.install, inputs } : undefined;
}
