project:
  type: website
  resources: [katex]

filters: [links.lua]

format:
  html:
    theme: default
    toc: true
    css: styles.css
    html-math-method: {method: katex, url: /katex/}
    code-overflow: scroll
    grid: {sidebar-width: 260px, body-width: 950px, margin-width: 190px}

website:
  search: true
  page-navigation: true
  sidebar:
    style: floating
    collapse-level: 2

metadata-files: [nbdev.yml, sidebar.yml]
