import { FolderGit2 } from "lucide-react";
import { Empty } from "../components/feedback.tsx";
import { AddProjectButton } from "./add-project.tsx";

export function NoProject() {
  return (
    <Empty icon={FolderGit2} title="No projects yet" action={<AddProjectButton />}>
      A project is a repository, with the rules for merging into it.
    </Empty>
  );
}
