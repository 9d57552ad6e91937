// Helpers for Rollcage plugins. Times and durations are BigInts, in milliseconds.

/** @import { Notes, Refusal, Revision, Snapshot } from "rollcage:rollout/types@0.1.0" */

/**
 * What `validate` throws to refuse a parameter or a setting.
 * @param {string} field What to change, such as `params.batch`.
 * @param {string} message
 * @returns {Refusal}
 */
export function refusal(field, message) {
  return { field, message };
}

/**
 * The policy's `params` over these defaults. Each must have a default, and its type.
 * @template {Record<string, unknown>} T
 * @param {string} params
 * @param {T} defaults
 * @returns {T}
 */
export function readParams(params, defaults) {
  const given = JSON.parse(params);
  if (given?.constructor !== Object) throw refusal("params", "must be an object");
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(defaults, name)) throw refusal(`params.${name}`, "is not a parameter of this plugin");
    const wanted = typeof defaults[name];
    if (typeof value !== wanted) throw refusal(`params.${name}`, `must be of type ${wanted}`);
  }
  return { ...defaults, ...given };
}

/**
 * @param {string} reason One line for people.
 * @param {Uint8Array} [state] It comes back on the next call.
 * @returns {Notes}
 */
export function notes(reason, state = new Uint8Array()) {
  return { reason, log: [], state, extra: [] };
}

/**
 * Turns an exception into an error that tells the user what was thrown, and where.
 * @template {unknown[]} Arguments
 * @template Answer
 * @param {(...args: Arguments) => Answer} answer
 * @returns {(...args: Arguments) => Answer}
 */
export function explained(answer) {
  return (...args) => {
    try {
      return answer(...args);
    } catch (error) {
      // The bindings take a thrown string for the function's error, and trap on anything else.
      throw error instanceof Error ? `${error} at ${error.stack?.split("\n")[0]}` : JSON.stringify(error);
    }
  };
}

/**
 * Its available pods that are not about to be removed.
 * @param {Revision} revision
 * @returns {number}
 */
export function serving(revision) {
  return Math.min(revision.size, revision.counts.available);
}

/**
 * The sizes nearest to `target` that the budget allows now. The host's guard never refuses them.
 * @param {Snapshot} snapshot
 * @param {{new: number, old: number}} target
 * @returns {{new: number, old: number}}
 */
export function stepToward(snapshot, target) {
  const { min, max } = Math;
  const { floor, ceiling, exclusive } = snapshot.context.budget;
  const olds = snapshot.superseded.concat(snapshot.stable ?? []);
  const sizeOld = olds.reduce((sum, revision) => sum + revision.size, 0);
  const servingOld = olds.reduce((sum, revision) => sum + serving(revision), 0);
  const servingNew = serving(snapshot.new);

  const next = { new: min(snapshot.new.size, target.new), old: 0 };
  next.old = min(sizeOld, max(target.old, floor - min(next.new, servingNew)));
  next.new = max(next.new, min(servingNew, floor - min(next.old, servingOld)));

  /** @type {(others: Revision[]) => boolean} */
  const mayGrowBeside = (others) =>
    !exclusive || others.every(({ size, counts }) => size + counts.active + counts.terminating === 0);

  if (snapshot.stable && mayGrowBeside([snapshot.new, ...snapshot.superseded]) && !(exclusive && target.new > 0)) {
    next.old = max(next.old, min(target.old, ceiling - next.new));
  }
  if (mayGrowBeside(olds)) next.new = max(next.new, min(target.new, ceiling - next.old));
  return next;
}
