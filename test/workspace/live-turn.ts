/** An agent that stays in its turn until the test ends it, so that the test can act as that launch. */
export function attentive(turn) {
  turn.files[`${turn.name}.txt`] = `turn ${turn.number}`;
  return { until: () => turn.isOver };
}

/** Waits for a task's or a chat's next launch, and gives it. */
export function nextTurn(world, name: string) {
  const find = () => world.turns.find((turn) => turn.name === name && !turn.isOver);
  world.runUntil(find);
  const turn = find();
  turn.refusal = (operation, input) => world.refusal(operation, input, turn.token);
  turn.end = () => {
    turn.isOver = true;
    world.settle();
  };
  return turn;
}

export function startTurn(world, name: string, input = {}) {
  world.start(name, { model: "attentive", ...input });
  return nextTurn(world, name);
}

export function startChatTurn(world, name: string, input = {}) {
  world.call("start_session", {
    project: "shop",
    prompt: `About ${name}`,
    name,
    model: "attentive",
    ...input,
  });
  return nextTurn(world, name);
}

export function deleteChat(world, session: string) {
  world.call("archive", { session });
  world.call("delete_session", { session });
}
