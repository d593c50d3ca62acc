import { useState } from "react";
import type { Output } from "../../client/index.ts";
import { Form } from "../acting/form.tsx";
import { CopyLine, Time } from "../components/inline.tsx";
import { GRANTS } from "./grants.ts";

function HowToLink({ code, expires_at, is_ephemeral }: Output<"create_link_code">) {
  if (!is_ephemeral)
    return (
      <>
        <p>Run these on the other machine. The code works once, within 15 minutes.</p>
        <CopyLine text={`sluice link ${location.origin} ${code}`} />
        <CopyLine text="sluice host" />
      </>
    );
  return (
    <>
      <p>
        Give each host these two variables, and start it with the command below. The code is a
        secret, and is not shown again. It expires <Time at={expires_at} />.
      </p>
      <CopyLine text={`SLUICE_URL=${location.origin}`} />
      <CopyLine text={`SLUICE_LINK_CODE=${code}`} />
      <CopyLine text="sluice host --exit-when-idle 60" />
    </>
  );
}

const ifEphemeral = (typed: (name: string) => string) => typed("ephemeral") !== "";

export function LinkMachine() {
  const [made, setMade] = useState<Output<"create_link_code">>();
  if (made) return <HowToLink {...made} />;
  return (
    <Form
      submit="Make a code"
      operation="create_link_code"
      fields={[
        {
          name: "grants",
          label: "The new machine may",
          choices: GRANTS,
          initial: Object.keys(GRANTS),
          isRequired: true,
        },
        { name: "projects", label: "Only for these projects", placeholder: "All" },
        { name: "labels", label: "Labels", placeholder: "None" },
        {
          name: "ephemeral",
          label: "For short-lived machines",
          hint: "Any number of containers or CI jobs can join with one code. Each leaves the list by itself.",
        },
        {
          name: "name",
          label: "The code's name",
          placeholder: "on-demand",
          half: true,
          showsIf: ifEphemeral,
        },
        {
          name: "expires_in_days",
          label: "Expires after, in days",
          placeholder: "30",
          half: true,
          showsIf: ifEphemeral,
        },
      ]}
      done={null}
      after={setMade}
    />
  );
}
