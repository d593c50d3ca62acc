import type { Output, Task } from "../../client/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { plural } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";
import { Sha } from "../components/inline.tsx";
import { call } from "../data/signed-in.ts";
import {
  describeLine,
  type Place,
  readComment,
  reviewMessage,
  useCommentText,
  writeComment,
} from "./comments.ts";
import { Path } from "./file.tsx";

async function sendReview(
  task: string,
  note: string,
  places: readonly Place[],
): Promise<Output<"send">> {
  const comments = places.map(readComment).filter(({ text }) => text !== "");
  const message = reviewMessage(note, comments);
  const excess = message.length - LIMITS.message_chars;
  if (excess > 0) {
    throw new Error(
      `This review is ${plural(excess, "character")} longer than one message may be. Shorten or delete some comments. Nothing was sent.`,
    );
  }
  const result = await call("send", { session: task, message });
  // What another tab has typed since stays.
  for (const { place, text } of comments) {
    if (readComment(place).text === text) writeComment(place, "");
  }
  return result;
}

function Gathered({ place }: { place: Place }) {
  const text = useCommentText(place);
  return (
    <li className="stack tight">
      <span className="small">
        <Path path={place.path} />, {describeLine(place)}, at <Sha sha={place.sha} />
      </span>
      <code className="clip">{place.quote}</code>
      <p className="plain-text">{text}</p>
    </li>
  );
}

interface SendReviewProps {
  readonly task: Task;
  readonly places: readonly Place[];
  readonly onSent: () => void;
}

/** Sends all of the task's unsent comments, whichever commit each is on, as one message. */
export function SendReview({ task, places, onSent }: SendReviewProps) {
  const hasComments = places.length > 0;
  return (
    <Action
      label={hasComments ? `Review (${places.length})` : "Review"}
      submit="Send to the agent"
      operation="send"
      draft={`review ${task.id}`}
      explanation={
        hasComments ? (
          <ul className="diff-gathered card rows">
            {places.map((place) => (
              <Gathered key={JSON.stringify(place)} place={place} />
            ))}
          </ul>
        ) : (
          "To comment on a line, press its number in the diff."
        )
      }
      fields={[
        {
          name: "$note",
          label: hasComments ? "Anything else" : "What should change?",
          rows: 3,
          isRequired: hasComments ? undefined : true,
        },
      ]}
      send={(_, typed) => sendReview(task.id, typed("$note"), places)}
      done="Your review is sent."
      after={onSent}
    />
  );
}
