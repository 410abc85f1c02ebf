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
  /** Discrete: an axis for each parent, then its own. */
  table: number[];
  /** Continuous: bin i is (cuts[i - 1], cuts[i]]. */
  cuts: number[];
  /** Continuous: for each configuration of the discrete parents, the intercept, the sd and the weights. */
  lines: number[][];
  /** A lagged variable is always given, and this is its first value. */
  start: number | null;
  /** A lagged continuous variable: how its values were spread in the table. */
  usual: Answer | null;
  /** The card's width and height, and the height of its heading. */
  box: [number, number, number];
  highlight: boolean;
}

interface Edge {
  parent: number;
  child: number;
  undecided: boolean;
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
  around?: string[];
  depth?: number;
}

/** `value` is the position of a state, or a number. `set` tells an intervention from an observation. */
interface Finding {
  value: number;
  set: boolean;
}
type Findings = Map<number, Finding>;

/** Probabilities for a discrete variable; otherwise a mean, an sd and a 90% interval. */
interface Answer {
  probabilities: number[];
  mean: number;
  sd: number;
  low: number;
  high: number;
  /** Null if exact. Otherwise the standard error of the mean, or the largest of any probability. */
  stderr: number | null;
}

interface Posterior {
  answers: Answer[];
  /** How many samples were drawn, and how many of equal weight they are worth. */
  samples: number;
  effective: number;
}

/** Why there is no posterior. "unsampled" means that no sample fitted the findings. */
type Failure = "impossible" | "unsampled" | "too large";

interface Factor {
  scope: number[];
  values: Float64Array;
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
  enter(variable: number, value: number | null): void;
  select(variable: number, reveal?: boolean): void;
  change(changes: Partial<View>): void;
}
