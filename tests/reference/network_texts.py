"""One small network, A -> C <- B, typed out in each format."""

TABLE_OF_C = [[[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]], [[0.4, 0.6], [0.55, 0.45], [1.0, 0.0]]]

BIF = """network demo {
}
variable A { type discrete [ 2 ] { no, yes }; }
variable B { type discrete [ 3 ] { low, mid, high }; }
variable C { type discrete [ 2 ] { off, on }; }
probability ( A ) { table 0.25, 0.75; }
probability ( B ) { table 0.2, 0.3, 0.5; }
probability ( C | B, A ) {
  (low, no) 0.1, 0.9;
  (mid, no) 0.2, 0.8;
  (high, no) 0.3, 0.7;
  (low, yes) 0.4, 0.6;
  (mid, yes) 0.55, 0.45;
  (high, yes) 1, 0;
}
"""

NET = """net { name = "100% {made up}; \\"really\\""; }
node A { states = ("no" "yes"); }
node B { label = "B"; states = ("low" "mid" "high"); position = (1 2); }
discrete node C { states = ("off" "on"); }
potential (A) { data = (0.25 0.75); experience = (7); }
potential (B |) { data = (0.2 0.3 0.5); }
potential (C | B A) {
  data = (((0.1 0.9) (0.4 0.6))    % B = "low
          ((0.2 0.8) (0.55 0.45))
          ((0.3 0.7) (1 0)));
}
"""

XML = """<?xml version="1.0"?>
<BIF VERSION="0.3"><NETWORK><NAME>demo</NAME>
<VARIABLE TYPE="nature"><NAME>A</NAME><OUTCOME>no</OUTCOME><OUTCOME>yes</OUTCOME></VARIABLE>
<VARIABLE><NAME>B</NAME><OUTCOME>low</OUTCOME><OUTCOME>mid</OUTCOME><OUTCOME>high</OUTCOME></VARIABLE>
<variable><name> C </name><outcome>off</outcome><outcome>on</outcome></variable>
<DEFINITION><FOR>A</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>B</FOR><TABLE>0.2 0.3 0.5</TABLE></DEFINITION>
<DEFINITION><FOR>C</FOR><GIVEN>B</GIVEN><GIVEN>A</GIVEN><TABLE>
  0.1 0.9 0.4 0.6 <!-- low -->
  0.2 0.8 0.55 0.45
  0.3 0.7 1 0
</TABLE></DEFINITION>
</NETWORK></BIF>
"""

XDSL = """<?xml version="1.0"?>
<smile version="1.0" id="demo"><nodes>
<cpt id="A"><state id="no" /><state id="yes" /><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="B"><state id="low" /><state id="mid" /><state id="high" />
  <probabilities>0.2 0.3 0.5</probabilities><property id="by">us</property></cpt>
<cpt id="C"><state id="off" /><state id="on" /><parents>B A</parents>
  <probabilities>0.1 0.9 0.4 0.6 0.2 0.8 0.55 0.45 0.3 0.7 1 0</probabilities></cpt>
</nodes><extensions><genie><node id="C"><name>Lamp</name></node></genie></extensions></smile>
"""

JSON = """{"format": "fastbn",
"version": 1,
"variables": [
{"name": "A", "parents": [], "coding": {"labels": ["no", "yes"]}, "table": [[0.25, 0.75]]},
{"name": "B", "parents": [], "coding": {"labels": ["low", "mid", "high"]}, "table": [[0.2, 0.3, 0.5]]},
{"name": "C", "parents": ["B", "A"], "coding": {"labels": ["off", "on"]},
 "table": [[0.1, 0.9], [0.4, 0.6], [0.2, 0.8], [0.55, 0.45], [0.3, 0.7], [1, 0]]}],
"undecided": null,
"learned": {}}
"""

TEXTS = {".bif": BIF, ".net": NET, ".xml": XML, ".xdsl": XDSL, ".json": JSON}
