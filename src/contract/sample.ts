export const SAMPLE_PROJECT = "sample";

/** The script that plays the sample's agent. It can do no real task. */
export const SAMPLE_PROFILE = "scripted-sample";

export const SAMPLE_CHECK = "node --test";
