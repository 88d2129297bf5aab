site_name: cellgauge
site_description: Segment cells, teach the mask, and know how far to trust it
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
      - teaching.md
      - experiments.md
      - measurements.md
      - reference.md
      - scoring.md
      - scatter.md
      - compare.md
  - Reference:
      - auto.md
      - learning.md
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
