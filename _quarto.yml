project:
  type: website
  resources: [katex]
  # nbdev runs Quarto in _proc/, its copy of nbs/.
  pre-render: python ../tools/prepare_site.py
  post-render: python ../tools/finish_site.py

filters: [docstrings.lua, links.lua, readme.lua]

format:
  html:
    theme: default
    toc: true
    css: styles.css
    html-math-method: {method: katex, url: /katex/}
    code-overflow: wrap
    include-after-body: [reading.html, search.html]
    grid: {sidebar-width: 255px, body-width: 950px, margin-width: 160px, gutter-width: 1rem}

website:
  search: true
  page-navigation: true
  sidebar:
    style: floating
    collapse-level: 1

metadata-files: [nbdev.yml, sidebar.yml]
