/** Takes in what the task's branch and base have become. Gives the tip of the branch that it has. */
export function prepareWorktree({ remote, worktrees }, place) {
  const { task, base, branch, head, left_at, synced, forks, receive_base } = place;
  const [baseTip, tip] = [remote.refs.get(base), remote.refs.get(branch)];
  let sha = worktrees.get(task) ?? head?.sha ?? tip ?? baseTip;

  function takeIn(target, earlier, mustMerge) {
    const { merge_base, is_adrift } = remote.forkOf(sha, target, earlier);
    const { files } = remote.merge(target, sha, merge_base);
    if (merge_base === sha && (is_adrift || mustMerge)) sha = target;
    else if (is_adrift) sha = remote.commit([target], files);
    else if (mustMerge && merge_base !== target) sha = remote.commit([sha, target], files);
  }
  if (head && left_at === null) takeIn(head.sha, [], true);
  if (tip && tip !== synced) takeIn(tip, synced ? [synced] : [], true);
  if (baseTip) takeIn(baseTip, forks, receive_base);
  worktrees.set(task, sha);
  return tip ?? synced;
}

export function describeWorktree(
  { remote, worktrees },
  place,
  { synced, uncommitted, ignored = [] },
) {
  const { task, base, forks, checkpoint, packet } = place;
  const head = worktrees.get(task);
  const { merge_base } = remote.forkOf(
    head,
    remote.refs.get(base) ?? remote.refs.get("main"),
    forks,
  );
  if (checkpoint) remote.refs.set(checkpoint, head);
  return {
    head,
    merge_base,
    synced,
    uncommitted,
    ignored,
    has_changes: remote.treeOf(head) !== remote.treeOf(merge_base),
    checkpoint: checkpoint && head,
    packet: packet && {
      is_done: `${packet.folder}/.DONE` in remote.filesOf(head),
      progress: { step: null, ticked: 0, boxes: 1 },
    },
  };
}
