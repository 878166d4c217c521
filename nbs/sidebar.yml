# One folder is one section. Its notebooks are listed in the order of their numbers.
website:
  sidebar:
    contents:
      - {href: index.ipynb, text: Overview}
      - {section: Guides, contents: guides/*}
      - {href: introduction.ipynb, text: Introduction}
      - {section: AECOC, contents: aecoc/*}
      - {section: Annealing, contents: annealing/*}
      - {section: Both papers, contents: together/*}
      - {section: Output codes, contents: codes/*}
      - {section: Results, contents: results/*}
      - {section: Reference, contents: reference/*}
      - {section: "Displays, tables and the command", contents: workflow/*}
      - {section: How the study works, contents: study/*}
      - {section: Common ground, contents: base/*}
