site_name: cellgauge
site_description: Segment cells, and see cell by cell how each method fails
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc: { permalink: true }
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - tutorial.md
  - Jobs:
      - segment.md
      - reference.md
      - scoring.md
      - scatter.md
      - compare.md
      - experiments.md
  - Reference:
      - auto.md
      - methods.md
      - files.md
      - results.md
      - simulator.md
      - commands.md
      - python.md
  - Evidence:
      - benchmarks.md
      - papers.md
  - architecture.md
