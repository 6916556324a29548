site_name: coterie
site_description: Fast clustering from swappable stages
theme: readthedocs
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [framework, plugins/auto, plugins/classic, plugins/rock, plugins/subtractive, plugins/uniforce]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            heading_level: 3
            show_root_heading: true
            show_source: false
nav:
  - Quick start: index.md
  - choosing.md
  - Tutorials:
      - tutorials/penguins.md
      - tutorials/baskets.md
      - tutorials/genes.md
      - tutorials/paper.md
  - Composing and comparing:
      - stages.md
      - cookbook.md
      - plugins.md
      - experiments.md
      - examples/README.md
  - Algorithms:
      - auto.md
      - auto-numeric.md
      - auto-graph.md
      - subtractive.md
      - subtractive-variants.md
      - fuzzy.md
      - uniforce.md
      - rock.md
  - Your data:
      - command-line.md
      - files.md
      - preparation.md
      - explaining.md
      - scores.md
      - models.md
  - Large data:
      - scale.md
      - gpu.md
      - dask.md
  - Reference:
      - quality.md
      - benchmarks.md
      - architecture.md
      - api.md
