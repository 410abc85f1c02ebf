// What drives a target, and what is worth observing next. Each of these takes many inferences, so each is
// given an `ask` that lets the page answer clicks in between.

import {
  entered,
  everyVariable,
  isContinuous,
  isDiscreteNetwork,
  sum,
  variables,
  withFinding,
} from "./network.js";
import { draw, effectiveSize, quantiles } from "./sampling.js";

/**
 * @typedef {(findings: Findings) => Promise<Answer[] | null>} Ask
 * @typedef {{ask: Ask, findings: Findings, answers: Answer[], target: number, state: number}} Question
 */

const OCTILES = [1, 2, 3, 4, 5, 6, 7].map((k) => k / 8);
const MOST_STATES_TRIED = 20;

/** The one number that the advice follows. @param {Answer} answer @param {number} state */
export const followed = (answer, state) => answer.probabilities[state] ?? answer.mean;

/** For each finding, how far the answer is from what it would be without that one. @param {Question} question */
export async function contributions({ ask, findings, answers, target, state }) {
  const rows = [];
  for (const v of entered(findings)) {
    const without = await ask(withFinding(findings, v, null));
    if (without)
      rows.push({ v, change: followed(answers[target], state) - followed(without[target], state) });
  }
  return rows.sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
}

/**
 * The range of the answer as each parent is set to its states, or to the ends of its prior interval.
 * @param {Question} question @param {Answer[]} usual
 */
export async function swings({ ask, findings, target, state }, usual) {
  const rows = [];
  for (const v of variables[target].parents) {
    const states = [...variables[v].states.keys()].slice(0, MOST_STATES_TRIED);
    const outcomes = [];
    for (const value of isContinuous(v) ? [usual[v].low, usual[v].high] : states) {
      const answers = await ask(withFinding(findings, v, { value, set: true }));
      if (answers) outcomes.push(followed(answers[target], state));
    }
    if (outcomes.length) rows.push({ v, low: Math.min(...outcomes), high: Math.max(...outcomes) });
  }
  return rows.sort((a, b) => b.high - b.low - (a.high - a.low));
}

/** Each unknown variable's mutual information with the target, in nats, largest first. @param {Question} question */
export async function information(question) {
  const { findings, target } = question;
  const others = everyVariable.filter((v) => v !== target && !findings.has(v));
  const isGaussian = [target, ...others].every((v) => isContinuous(v) && question.answers[v].stderr === null);
  const method = isDiscreteNetwork ? fromStates : isGaussian ? fromVariances : fromSamples;
  const nats = await method(question, others);
  const rows = others.map((v, i) => ({ v, nats: nats[i] })).filter((row) => row.nats > 1e-9);
  return { rows: rows.sort((a, b) => b.nats - a.nats), sampled: method === fromSamples };
}

/** @param {number[][]} joint */
function mutualInformation(joint) {
  const columns = joint[0].map((_, j) => sum(joint.map((row) => row[j])));
  const terms = joint.flatMap((row) => {
    const total = sum(row);
    return row.map((p, j) => (p > 0 ? p * Math.log(p / total / columns[j]) : 0));
  });
  return sum(terms);
}

/** @param {Question} question @param {number[]} others */
async function fromStates({ ask, findings, answers, target }, others) {
  /** @type {number[][][]} */
  const joints = others.map(() => []);
  for (const [value, p] of answers[target].probabilities.entries()) {
    const given = p > 0 ? await ask(withFinding(findings, target, { value, set: false })) : null;
    if (given) others.forEach((v, i) => joints[i].push(given[v].probabilities.map((q) => p * q)));
  }
  return joints.map(mutualInformation);
}

/** For Gaussians it is the log of the ratio by which one shrinks the other's sd. @param {Question} question @param {number[]} others */
async function fromVariances({ ask, findings, answers, target }, others) {
  const given = await ask(withFinding(findings, target, { value: answers[target].mean, set: false }));
  return others.map((v) => Math.log(answers[v].sd / (given ?? answers)[v].sd));
}

/** Numbers are cut into eighths. @param {Question} question @param {number[]} others */
async function fromSamples({ findings, target }, others) {
  const drawn = draw(findings);
  if (!drawn) return [];
  const { columns, weights } = drawn;
  /** @param {number} v */
  const coded = (v) => {
    if (!isContinuous(v)) return { size: variables[v].size, codes: columns[v] };
    const cuts = quantiles(columns[v], weights, OCTILES);
    return {
      size: cuts.length + 1,
      codes: columns[v].map((x) => cuts.reduce((n, cut) => n + Number(cut < x), 0)),
    };
  };
  const [own, effective] = [coded(target), effectiveSize(weights)];
  return others.map(coded).map(({ size, codes }) => {
    const joint = Array.from({ length: own.size }, () => Array(size).fill(0));
    weights.forEach((weight, i) => (joint[own.codes[i]][codes[i]] += weight));
    // Between independent variables, twice the estimate times the sample size is chi-squared.
    const freedom = (own.size - 1) * (size - 1);
    const nats = mutualInformation(joint) - freedom / (2 * effective);
    return nats > (3 * Math.sqrt(2 * freedom) + 3) / (2 * effective) ? nats : 0;
  });
}
