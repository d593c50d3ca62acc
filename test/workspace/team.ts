/** Adds a person, and gives the world's verbs as they would use them. */
export function addPerson(world, name: string, role: string, more = {}) {
  const email = `${name.toLowerCase()}@example.com`;
  const { person, token, invitation } = world.call("add_person", { name, email, role, ...more });
  const call = (operation, input = {}) => world.call(operation, input, token);
  return {
    ...person,
    token,
    code: invitation.path.split("#")[1],
    call,
    refusal: (operation, input = {}) => world.refusal(operation, input, token),
    start: (task: string, input = {}) =>
      world.task(
        call("start_task", { project: "shop", name: task, prompt: `Do ${task}`, ...input }).task.id,
      ),
    asks: () =>
      call("list_asks")
        .asks.map(({ task_name }) => task_name)
        .sort(),
  };
}
