export function putPackets(world, ...ids) {
  world.remote.packets = ids.map((id) => ({
    id,
    name: "Work",
    folder: `tasks/${id}`,
    size: "S",
    review_level: 0,
    needs: [],
    dependencies: [],
    file_scope: [],
    steps: [0],
    boxes: 1,
  }));
}
