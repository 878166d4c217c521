project:
  output-dir: _docs

website:
  title: "aecoc_nb"
  site-url: "/"
  description: "A classifier for any table, built on adaptive error-correcting output codes, and derived in notebooks"
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown
