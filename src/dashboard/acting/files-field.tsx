import { Paperclip, X } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { uploadAttachment } from "../../client/attachments.ts";
import type { Attachment } from "../../client/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { messageOf, plural } from "../../contract/words.ts";
import { Attachments } from "../components/attachments.tsx";
import { Button } from "../components/button.tsx";
import { signedIn } from "../data/signed-in.ts";
import { filesIn, textOfFiles } from "./field.ts";

interface Props {
  readonly label: string;
  readonly text: string;
  readonly onChange: (text: string) => void;
}

/** Takes the files that are pasted or dropped anywhere in a form. Gives the function that ends that. */
function listenForFiles(form: HTMLFormElement, take: (files: readonly File[]) => void): () => void {
  const listening = new AbortController();
  const options = { signal: listening.signal };
  function receive(event: Event, data: DataTransfer | null): void {
    if (!data?.files.length) return;
    event.preventDefault();
    take([...data.files]);
  }
  function paste(event: ClipboardEvent): void {
    // A word processor or a spreadsheet offers a picture of the copied text as well.
    const { types = [] } = event.clipboardData ?? {};
    const isText = types.includes("text/plain") && types.includes("text/html");
    if (!isText) receive(event, event.clipboardData);
  }
  function allowDrop(event: DragEvent): void {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  }
  form.addEventListener("paste", paste, options);
  form.addEventListener("dragover", allowDrop, options);
  form.addEventListener("drop", (event) => receive(event, event.dataTransfer), options);
  return () => listening.abort();
}

/** A file is uploaded as it is added, so a draft keeps it and the form sends only its id. */
export function FilesField({ label, text, onChange }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const [uploading, setUploading] = useState(0);
  const [problem, setProblem] = useState<string>();
  const [wasHeld, setWasHeld] = useState(false);
  const latest = useRef({ files: filesIn(text), onChange, take });
  useLayoutEffect(() => {
    latest.current = { files: filesIn(text), onChange, take };
  });

  function keep(files: Attachment[]): void {
    latest.current.files = files;
    latest.current.onChange(textOfFiles(files));
  }

  async function take(files: readonly File[]): Promise<void> {
    const most = LIMITS.attachments_per_message;
    if (latest.current.files.length + uploading + files.length > most)
      return setProblem(`Attach at most ${most} files at once, or one archive of them.`);
    setProblem(undefined);
    setWasHeld(false);
    setUploading((count) => count + files.length);
    for (const file of files) {
      try {
        const uploaded = await uploadAttachment(signedIn().client, file.name, file);
        if (input.current) keep([...latest.current.files, uploaded]);
      } catch (error) {
        const isUnreadable = error instanceof DOMException;
        setProblem(
          isUnreadable
            ? `${file.name} cannot be read. If it is a folder, attach an archive of it.`
            : messageOf(error),
        );
      }
      setUploading((count) => count - 1);
    }
  }

  useEffect(() => {
    const form = input.current?.form;
    return form ? listenForFiles(form, (files) => void latest.current.take(files)) : undefined;
  }, []);

  // Sent now, the message would leave without its files.
  useEffect(() => {
    const form = uploading > 0 ? input.current?.form : undefined;
    function hold(event: Event): void {
      event.preventDefault();
      event.stopPropagation();
      setWasHeld(true);
    }
    form?.addEventListener("submit", hold);
    return () => form?.removeEventListener("submit", hold);
  }, [uploading]);

  const files = filesIn(text);
  return (
    <div className="files-field row wrap">
      <input
        ref={input}
        type="file"
        aria-label="Files to attach"
        multiple
        hidden
        onChange={({ target }) => {
          void take([...(target.files ?? [])]);
          target.value = "";
        }}
      />
      <Button label={label} icon={Paperclip} look="quiet" onClick={() => input.current?.click()} />
      <Attachments
        label="Attached files"
        files={files}
        beside={(file) => (
          <Button
            label={`Remove ${file.name}`}
            icon={X}
            look="icon"
            onClick={() => keep(files.filter(({ id }) => id !== file.id))}
          />
        )}
      />
      {uploading > 0 && (
        <span className="muted small" role="status">
          Uploading {plural(uploading, "file")}…{wasHeld && " Send it once that is done."}
        </span>
      )}
      {problem && (
        <p className="toned small plain-text" data-tone="bad" role="alert">
          {problem}
        </p>
      )}
    </div>
  );
}
