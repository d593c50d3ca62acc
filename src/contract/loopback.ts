/** Whether an address is this machine's own, so that plain HTTP to it crosses no network. */
export function isLoopback({ hostname }: { readonly hostname: string }): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}
