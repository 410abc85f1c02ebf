// What content.py writes into the page, and what the scripts pass to each other.

type Point = [x: number, y: number];

/** Variables are numbered with parents first. In a flat table the last axis changes fastest. */
interface Variable {
  name: string;
  parents: number[];
  /** Empty for a continuous variable. */
  states: string[];
  /** The length of its axis in a child's table: its states, or else its bins. */
  size: number;
  /** What kinds.py stores for the script of its kind. Null if the tables are too large for the page. */
  conditional: { kind: string } | null;
  /** Continuous: bin i is (cuts[i - 1], cuts[i]]. */
  cuts: number[];
  /** What its value is, if it is a season, the trend or the series. */
  meaning: string;
  /** A lagged variable is always given, and this is its first value. */
  start: number | null;
  /** A lagged continuous variable: how its values were spread in the table. */
  usual: Partial<Answer> | null;
  /** Null if nothing can be typed for it. */
  entry: Entry | null;
  /** The card's width and height, and the height of its heading. */
  box: [number, number, number];
  highlight: boolean;
  /** Continuous: no value is below `least`, unless it is the `atom`, which has a chance of its own. */
  support: { least: number | null; whole: boolean; atom: number | null };
  /** What its conditional is, if that has no `definition`. */
  words: string;
  dependence: Dependence | null;
}

/** As in dependence.py, with a panel for each parent. */
interface Dependence {
  caption: string;
  lines: string[];
  panels: { places: number[]; labels: string[]; lines: number[][]; band: number[][] }[];
}

// The forms of _scores/flexible/, without the fields that are at their defaults.
type Scale = { kind?: string } & Partial<Record<"power" | "centre" | "unit" | "low" | "high", number>>;
type Term = { scale?: Scale } & Partial<
  Record<"centre" | "slope" | "height" | "scaled_slope" | "mass" | "at_mass" | "period", number> &
    Record<"heights" | "knots" | "bends" | "within" | "trusted" | "waves", number[]>
>;
type Predictor = { intercept: number; terms: Record<string, Term> };
type Fits<Fit> = { pooled: Fit; by?: string[]; separate?: [number[], Fit][] };
type LogisticForm = { states: number[]; rare: number[]; fits: Fits<Predictor[]> };
interface RegressionForm {
  scale: Scale;
  noise: Partial<Record<"skew" | "tail" | "degrees" | "shift" | "stretch", number>>;
  fits: Fits<{ predictor: Predictor; spread: number }>;
}
type StoredRegression = { form: RegressionForm; positive: string[]; angles: number[]; step: number };

/** How to read what is typed for a continuous or a binned variable. Dates and times are in seconds. */
interface Entry {
  kind: "number" | "date" | "time";
  /** The table's decimal mark, which decides 1,200. */
  decimal: "." | ",";
  /** Binned: state i is (cuts[i - 1], cuts[i]]. */
  cuts: number[];
  /** Binned: where the outer bins end, if they do. */
  ends: [number | null, number | null];
  /** A rounded range that holds the data, if one is known. */
  span: [number, number] | null;
}

/** A variable given its parents. With `sampler` alone it works everywhere; a closed form makes it exact. */
interface Conditional {
  /** `columns[p][i]` is the value of parent p in sample i. A density may lack a constant factor. */
  sampler(columns: Float64Array[]): {
    /** A number rises with `normal`, which is its own standard normal, so that steering.js can steer it. */
    draw(i: number, uniform: () => number, normal: number): number;
    logDensity(i: number, value: number): number;
  };
  /** Discrete: tables with no negative entry, whose product is its own once hidden variables are summed out. */
  factors?: Table[];
  /** Linear Gaussian: the intercept, the sd and the continuous parents' weights. */
  line?(stateOf: (v: number) => number): number[];
  /** What the panel shows of it, in place of its `words`. */
  definition?(usual: Answer[]): Definition;
}

/** A table. Each row has a label under each of `heads`, and then a cell under each of `columns`. */
interface Definition {
  caption: string;
  rows: number;
  heads: string[];
  labels(row: number): string[];
  columns: string[];
  cells(row: number): string[];
}

interface Edge {
  parent: number;
  child: number;
  undecided: boolean;
  /** From a season, the trend or the series. */
  ofClock: boolean;
  highlight: boolean;
  label: string;
}

interface Layout {
  size: Point;
  /** Null for a variable that is not shown. */
  centres: (Point | null)[];
  /** For each edge, the control points of its Bézier pieces and then the tip of its head. */
  routes: (Point[] | null)[];
  /** Tiers or time steps: a title, and left, top, width and height. */
  bands: [string, number, number, number, number][];
}

interface Content {
  variables: Variable[];
  edges: Edge[];
  layout: Layout | null;
  /** Whether the tables are in the page. */
  complete: boolean;
  /** From Python, for a network that may prove too large for the page. */
  priors: Answer[] | null;
  /** The view that the page opens with, unless its address has one. */
  opening: Saved;
}

/** A view by names, so that a link outlives a new version of the page. */
interface Saved {
  observe?: [string, string | number][];
  set?: [string, string | number][];
  target?: string;
  state?: string;
  selected?: string;
  around?: string[];
  depth?: number;
}

/** `value` is the position of a state, or a number. `set` tells an intervention from an observation. */
interface Finding {
  value: number;
  set: boolean;
  /** Binned: the number, date or time that chose the state. */
  text?: string;
}
type Reading = Omit<Finding, "set">;
type Findings = Map<number, Finding>;

/** Probabilities for a discrete variable; otherwise a mean, an sd and a 90% interval. */
interface Answer {
  probabilities: number[];
  /** An exact continuous answer is a mixture of these. */
  normals: Normal[];
  /** A sampled one has these, in rising order and of equal weight. */
  draws: Float64Array | number[];
  mean: number;
  sd: number;
  low: number;
  high: number;
  /** Null if exact. Otherwise the standard error of the mean, or the largest of any probability. */
  stderr: number | null;
}

interface Normal {
  weight: number;
  mean: number;
  sd: number;
}

interface Posterior {
  answers: Answer[];
  /** How many samples were drawn, and how many of equal weight they are worth. */
  samples: number;
  effective: number;
}

/** Why there is no posterior. "unsampled" means that no sample fitted the findings. */
type Failure = "impossible" | "unsampled" | "too large";

interface Table {
  scope: number[];
  values: number[];
}

interface Factor {
  scope: number[];
  values: Float64Array;
}

/** Advice takes many inferences, and awaits `breathe` between them so that the page can answer clicks. */
interface Question {
  breathe(): Promise<void>;
  findings: Findings;
  answers: Answer[];
  target: number;
  state: number;
}

interface View {
  findings: Findings;
  selected: number | null;
  target: number | null;
  /** The state of a discrete target that the advice speaks of. */
  state: number;
  around: number[];
  depth: number;
}

/** What a control can ask of the page. */
interface Actions {
  /** Enter a finding, of the kind that the toolbar shows, or clear it with null. */
  enter(variable: number, reading: Reading | null): void;
  select(variable: number, reveal?: boolean): void;
  change(changes: Partial<View>): void;
  /** Show the view that the part of a link after "#" holds. */
  follow(fragment: string): void;
}
