import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useMemo } from "react";
import { type ChangeData, type HunkTokens, type TokenNode, tokenize } from "react-diff-view";
import { refractor } from "refractor/core";
import { markChangedWords } from "./changed-words.ts";
import { UNCHANGING } from "./comparison.ts";
import { extensionOf, loadLanguage } from "./languages.ts";
import { hunkOf } from "./rows.ts";

/** Colouring blocks the page, and some grammars are slow on a long line. */
const COLOURED_CHARS = 100_000;
const COLOURED_LINE_CHARS = 2_000;

/** The diff component expects the list of nodes that refractor's tree holds. */
const highlighter = {
  highlight: (text: string, language: string) => refractor.highlight(text, language).children,
};

function isColourable(rows: readonly ChangeData[]): boolean {
  const lengths = rows.map(({ content }) => content.length + 1);
  const total = lengths.reduce((sum, length) => sum + length, 0);
  return total <= COLOURED_CHARS && lengths.every((length) => length <= COLOURED_LINE_CHARS);
}

/** Colours the whole file if it can, since a hunk may begin inside a comment or a string. */
export function useTokens(
  path: string,
  all: readonly ChangeData[],
  shown: readonly ChangeData[],
): HunkTokens | undefined {
  const extension = extensionOf(path);
  const { data: language } = useQuery({
    queryKey: ["language", extension],
    queryFn: () => loadLanguage(extension),
    meta: UNCHANGING,
  });
  const rows = useMemo(() => [all, shown].find(isColourable), [all, shown]);
  return useMemo(() => {
    if (!rows) return undefined;
    const colours = language ? { highlight: true as const, refractor: highlighter, language } : {};
    return tokenize([hunkOf(rows)], { ...colours, enhancers: [markChangedWords(rows)] });
  }, [rows, language]);
}

/** A grammar's names go into an attribute. As classes, some would pick up the dashboard's styles. */
export function drawToken(token: TokenNode, index: number): ReactNode {
  const content: ReactNode = token.value ?? token.children?.map(drawToken);
  if (token.type === "text") return content;
  if (token.type === "edit") return <mark key={index}>{content}</mark>;
  return (
    <span key={index} data-token={token.properties?.className?.join(" ")}>
      {content}
    </span>
  );
}
