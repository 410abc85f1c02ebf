site_name: fastbn
site_description: Learn the best Bayesian network for a table, and prove that it is the best.

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

nav:
  - index.md
  - Tutorial: tutorial.md
  - Learn:
      - Tables: tables.md
      - Files and frames: files.md
      - Learning: learning.md
      - Learning from numbers: continuous.md
      - Gaps: gaps.md
      - Classes and hidden variables: classes.md
      - Time series: time.md
      - Long runs: limits.md
      - Score files: score-files.md
  - Use:
      - Networks: networks.md
      - Building by hand: building.md
      - Questions: questions.md
      - Pages and figures: pictures.md
      - Network files: formats.md
  - Judge:
      - Effects: effects.md
      - Checks and hidden causes: independence.md
      - Edge confidence: confidence.md
      - Comparing scores: compare.md
  - The study:
      - The study: study.md
      - Findings: findings.md
  - Reference:
      - API reference: reference.md
      - Glossary: glossary.md
      - How it works: methods.md
      - Benchmarks: benchmarks.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

exclude_docs: "*.py"

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 4 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/live_signatures.py]
            docstring_options: { warn_missing_types: false }
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            line_length: 90
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_overloads: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
