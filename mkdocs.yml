site_name: ECHO exam kit
site_description: Does the same model do better with ECHO than without it?
use_directory_urls: false # so that the pages also open from a folder
hooks: [scripts/manual.py]
plugins:
  - search:
      separator: '[\s\-,:=\[\]()"`/]+|\.(?!\d)'

theme:
  name: material
  font: false # nothing is loaded from another host
  icon:
    logo: material/check-decagram
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Light }
extra:
  generator: false
extra_css: [manual.css]
extra_javascript: [manual.js]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors that git hosts make, so that one link serves both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home:
      - index.md
      - In brief: readme.md
      - changelog.md
  - Tutorial: tutorial.md
  - How-to:
      - how-to/install.md
      - how-to/models.md
      - how-to/spending.md
      - how-to/questions.md
      - how-to/replies.md
      - how-to/verify.md
      - how-to/compare.md
      - how-to/calibrate.md
      - how-to/rescore.md
      - how-to/export.md
      - how-to/preregister.md
      - how-to/publish.md
      - how-to/compose.md
      - how-to/ray.md
      - how-to/guard.md
      - how-to/extend.md
      - how-to/troubleshoot.md
  - Reference:
      - reference/commands.md
      - reference/plans.md
      - reference/python.md
      - reference/routes.md
      - reference/runs.md
      - reference/findings.md
      - Exams:
          - reference/exams/questions.md
          - reference/exams/arc-agi-2.md
          - reference/exams/arc-agi-3.md
          - reference/exams/swebench.md
          - reference/exams/memx.md
      - reference/search.md
      - reference/verifiers.md
      - reference/graders.md
      - reference/sandbox.md
      - reference/guard.md
      - reference/glossary.md
  - Explanation:
      - explanation/echo.md
      - explanation/architecture.md
      - explanation/seal.md
      - explanation/results.md
      - explanation/limits.md
      - benchmarks.md
