site_name: audit-fleet
site_description: Sock-puppet audits of search and recommendations
strict: true

theme:
  name: material
  font: false  # The site asks nothing of any other host.
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]

plugins: [search]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How-to guides:
      - how-to/install.md
      - how-to/phases.md
      - how-to/curation.md
      - how-to/sites.md
      - how-to/going-live.md
      - how-to/kubernetes.md
      - how-to/monitoring.md
      - how-to/runbook.md
      - how-to/labelling.md
      - how-to/report.md
      - how-to/traffic.md
      - how-to/importing.md
      - how-to/contributing.md
  - Reference:
      - reference/commands.md
      - reference/experiments.md
      - reference/run-folder.md
      - reference/api.md
      - reference/rehearsal.md
      - reference/rehearsal-video.md
      - reference/measurements.md
      - reference/benchmarks.md
  - Explanation:
      - explanation/amazon.md
      - explanation/youtube.md
      - explanation/statistics.md
      - explanation/sidecar.md
      - explanation/ethics.md
      - architecture.md
