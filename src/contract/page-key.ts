// A browser sends a cookie to every port of a host, so over plain HTTP any app on this machine
// could be handed it. There the cookie lacks the end of the token, which is the page's key. That
// is kept in local storage, which no other port can read, and neither part works alone.

export const PAGE_KEY_CHARS = 20;

/** A header, or a part of the query where a browser can add none, as for an image. */
export const PAGE_KEY = "page-key";

export function pageKeyItem(workspace: string): string {
  return `sluice.key.${workspace}`;
}
