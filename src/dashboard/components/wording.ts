/** The control for each operation that a refusal or a hold may point to. */
const CONTROLS = new Map([
  ["arm", "Merge when green"],
  ["disarm", "Disarm"],
  ["done", "Finish"],
  ["drop", "Drop"],
  ["fresh_start", "Start afresh"],
  ["pause_task", "Pause"],
  ["remove_lead", "Retire"],
  ["resume_profile", "Try again"],
  ["resurrect", "Bring back"],
  ["send", "Send"],
  ["set_task_model", "Change model"],
  ["sign_off", "Sign off"],
  ["start_task", "New task"],
  ["stop", "Stop"],
]);

/** The server names operations. A person at the dashboard knows them by their buttons. */
export function inPageWords(text: string): string {
  return text.replace(/`([a-z_]+)`/g, (quoted, name: string) => {
    const control = CONTROLS.get(name);
    return control ? `“${control}”` : quoted;
  });
}
