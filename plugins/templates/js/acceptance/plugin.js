// Accepts new pods once they have stayed ready for a while, and rejects them if one restarts.

import { explained, notes, readParams, refusal, serving } from "./rollcage.js";

const DEFAULTS = { steadySeconds: 30 };

/** @type {typeof import("rollcage:rollout/acceptance@0.1.0")} */
export const acceptance = {
  validate(params) {
    const { steadySeconds } = readParams(params, DEFAULTS);
    if (!Number.isInteger(steadySeconds) || steadySeconds < 0) {
      throw refusal("params.steadySeconds", "must be a whole number, 0 or more");
    }
  },

  judge: explained((params, state, snapshot) => {
    const pods = snapshot.new.pods.filter((pod) => !pod.terminating);
    const restarted = pods.find((pod) => pod.containers.some((container) => container.restarts > 0));
    if (restarted) return { verdict: { tag: "reject" }, notes: notes(`${restarted.name} has restarted`) };
    if (serving(snapshot.new) < snapshot.new.size) {
      return { verdict: { tag: "wait", val: undefined }, notes: notes("not every new pod is available") };
    }
    const lastReady = Math.max(0, ...pods.map((pod) => Number(pod.readySince ?? 0)));
    const steadyAt = BigInt(lastReady + readParams(params, DEFAULTS).steadySeconds * 1000);
    if (snapshot.now < steadyAt) {
      return { verdict: { tag: "wait", val: steadyAt }, notes: notes("watching the new pods") };
    }
    return { verdict: { tag: "accept" }, notes: notes("the new pods are steady") };
  }),
};
