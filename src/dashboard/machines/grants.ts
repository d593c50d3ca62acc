export const GRANTS = {
  work: "Work on tasks",
  review: "Review commits",
  check: "Run checks",
  merge: "Merge",
};
