// Tries a hook again when the cluster stopped it, and otherwise follows its failure policy.

import { explained, notes, readParams, refusal } from "./rollcage.js";

const DEFAULTS = { attempts: 3 };
const DELAY_MS = 5000n;

/** @type {typeof import("rollcage:rollout/hook-policy@0.1.0")} */
export const hookPolicy = {
  validate(params) {
    if (readParams(params, DEFAULTS).attempts < 1) throw refusal("params.attempts", "must be at least 1");
  },

  rule: explained((params, state, failure) => {
    const stopped = failure.fault.tag === "evicted" || failure.fault.tag === "not-created";
    if (stopped && failure.attempt < readParams(params, DEFAULTS).attempts) {
      return { action: { tag: "retry", val: DELAY_MS }, notes: notes("the cluster stopped it") };
    }
    switch (failure.declared.tag) {
      case "retry":
        return { action: { tag: "retry", val: DELAY_MS }, notes: notes("its failure policy is Retry") };
      case "ignore":
        return { action: { tag: "ignore" }, notes: notes("its failure policy is Ignore") };
      default:
        return { action: { tag: "abort" }, notes: notes("its failure policy is Abort") };
    }
  }),
};
