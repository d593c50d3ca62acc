import { Repository } from "../../contract/jobs/index.ts";
import type { UserGit } from "../git/user-git.ts";
import type { Variables } from "./variables.ts";
import type { Entry, View } from "./view.ts";

/** Where code runs that an agent may have written or chosen. */
export interface Site {
  readonly folder: string;
  /** Names its private folders. */
  readonly name: string;
  readonly user: UserGit;
  readonly repository?: Repository;
  /** The mirror whose objects the folder's repository borrows. */
  readonly mirror?: string;
}

/** What one command needs beyond what all have. */
export interface Needs {
  readonly isReadOnly?: boolean;
  /** It is the host's own git, which runs an agent's code only as a hook or a filter. */
  readonly isGit?: boolean;
  /** Hosts to reach besides the project's. Left out, a limited network is not reached at all. */
  readonly hosts?: readonly string[];
  /** Programs and files to read. */
  readonly tools?: readonly string[];
  readonly variables?: Variables;
  readonly entries?: readonly Entry[];
}

/** How to start one command. */
export interface Enclosure {
  /** The words to put before it. */
  readonly wrapper: readonly string[];
  readonly variables: Variables;
  /** Undefined unless Sluice's own sandbox holds it. */
  readonly view?: View;
  /** The name under which the command finds a path of that view. */
  locate(at: string): string;
}
