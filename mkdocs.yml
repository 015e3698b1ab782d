site_name: Curvewright
use_directory_urls: false  # so that the pages also open from a folder; only the search needs a server
theme:
  name: readthedocs
  highlightjs: false  # which would come from another host
extra_css: [site.css]
hooks: [tools/site_pages.py]
watch: [README.md, src]
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [tools/site_figures.py]
            filters: ["!^_", "^__(call|getitem)__$"]
            inherited_members: [plot, report]
            members_order: source
            heading_level: 3
            docstring_section_style: list
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_labels: false
            show_attribute_values: false
            show_source: false
nav:
  - Curvewright: index.md
  - Start here:
      - fitting.md
      - recipes.md
      - workbench.md
      - files.md
      - units.md
  - Models:
      - formulas.md
      - catalogue.md
      - functions.md
      - discovery.md
  - Other kinds of fit:
      - criteria.md
      - many.md
      - shared.md
  - Questions to a fit:
      - prediction.md
      - intervals.md
      - testing.md
  - Showing it:
      - plots.md
      - working.md
      - export.md
  - Without a model:
      - describe.md
      - correlation-ratio.md
      - interpolation.md
  - Coming from elsewhere:
      - from-scipy.md
      - curve-fit.md
      - from-lmfit.md
      - from-r.md
      - from-excel.md
  - Reference:
      - api.md
      - accuracy-and-speed.md
      - architecture.md
      - CHANGELOG.md
      - Licence: LICENSE.md
