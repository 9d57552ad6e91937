// Replaces pods in batches.

import { explained, notes, readParams, refusal, serving, stepToward } from "./rollcage.js";

const DEFAULTS = { batch: 1 };

/** @type {typeof import("rollcage:rollout/strategy@0.1.0")} */
export const strategy = {
  validate(params) {
    const { batch } = readParams(params, DEFAULTS);
    if (!Number.isInteger(batch) || batch < 1) throw refusal("params.batch", "must be a whole number, at least 1");
  },

  decide: explained((params, state, snapshot) => {
    const { desired, budget } = snapshot.context;
    const available = serving(snapshot.new);
    const wanted = Math.min(desired, available + readParams(params, DEFAULTS).batch);
    // Under Recreate's budget, no new pod may start until every old one has gone.
    const sizes = stepToward(snapshot, { new: wanted, old: budget.exclusive ? 0 : desired - wanted });
    const done = sizes.new === desired && sizes.old === 0;
    return {
      ...sizes,
      removeFirst: [],
      next: done ? { tag: "complete" } : { tag: "wait", val: undefined },
      notes: notes(done ? "every pod is replaced" : `${available} of ${desired} new pods are available`),
    };
  }),
};
