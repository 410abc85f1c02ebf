"""How soon a click updates the page, in headless Chromium, and how large the page is.

    python bench/page.py [--networks alarm,andes,wine-red] [--clicks 10]

The clock runs in the page: from the click's event until the new bars are laid out, and until the frame that
shows them. The states clicked are those of one sampled row, so that they are possible together. A table's
network is learned first, with no option. Its numbers are typed, and a click elsewhere enters each.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import fastbn as bn

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
OFFLINE = (
    "--disable-background-networking --disable-component-update --disable-sync --no-first-run --disable-quic"
)
MOST_MS = {"alarm": 50, "andes": 1000, "wine-red": 200}
MOST_KB = {"alarm": 300}

CLOCK = """() => addEventListener("click", () => {
    const start = performance.now();
    window.timing = new Promise((done) => addEventListener("click", () => {
        document.body.getBoundingClientRect();
        const laidOut = performance.now() - start;
        requestAnimationFrame(() => setTimeout(() => done([laidOut, performance.now() - start])));
    }, {once: true}));
}, {capture: true})"""
READ = "all => all.map(({dataset: d}) => [d.variable, d.state, Number(d.probability)])"
MEANS = "all => all.map(({dataset: d}) => [d.variable, Number(d.mean), Number(d.stderr)])"


def measure(tab, name, clicks, folder):
    table, path = DATA / "numeric" / f"{name}.csv", folder / f"{name}.html"
    network = bn.learn(table).network if table.exists() else bn.load(DATA / "networks" / f"{name}.bif")
    network.save(path)
    tab.add_init_script(f"({CLOCK})()")  # before the page's own listeners, which enter a typed number
    tab.goto(path.as_uri())
    row, evidence, timings = network.sample(1, seed=0).to_arrow().to_pylist()[0], {}, []
    for node in map(str, np.random.default_rng(0).permutation(network.dag.nodes)[:clicks]):
        evidence[node] = row[node]
        if node in network.continuous:
            tab.fill(f'input[data-variable="{node}"]', str(row[node]))
            tab.click("h1")
        else:
            tab.click(f'[data-variable="{node}"][data-state="{row[node]}"]')
        timings.append(tab.evaluate("window.timing"))
    expected = network.marginals(evidence=evidence)
    error = max(abs(p - expected[v][state]) for v, state, p in tab.locator("[data-state]").evaluate_all(READ))
    laid_out, painted = zip(*timings, strict=True)
    print(
        f"{name}: {len(network.dag.nodes)} nodes; a probability differs from Python's by at most {error:.1e}"
    )
    means = [(expected[v], *own) for v, *own in tab.locator("input[data-variable]").evaluate_all(MEANS)]
    if gaps := [abs(mean - own.mean) / np.hypot(stderr, own.stderr) for own, mean, stderr in means if stderr]:
        print(f"  sampled means: at most {max(gaps):.1f} standard errors from Python's")
    print(f"  laid out: median {statistics.median(laid_out):.1f} ms, slowest {max(laid_out):.1f} ms")
    print(
        f"  painted:  median {statistics.median(painted):.1f} ms, slowest {max(painted):.1f} ms"
        + (f" (target: {MOST_MS[name]} ms)" if name in MOST_MS else "")
    )
    size = f"  size: {path.stat().st_size / 1000:.0f} kB"
    print(size + (f" (target: under {MOST_KB[name]} kB)" if name in MOST_KB else ""))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", default="alarm,andes,wine-red")
    parser.add_argument("--clicks", type=int, default=10)
    arguments = parser.parse_args()
    with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE.split())
        for name in arguments.networks.split(","):
            measure(browser.new_page(), name, arguments.clicks, Path(folder))


if __name__ == "__main__":
    main()
