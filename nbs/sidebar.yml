# "Next" follows this order, so the book's chapters come in a row, and all the internals last.
# A folder's notebooks are in the order of their numbers.
website:
  sidebar:
    contents:
      - {href: index.ipynb, text: Overview}
      - {section: Guides, contents: guides/*}
      - {href: introduction.ipynb, text: Introduction}
      - {section: AECOC, contents: [auto: aecoc/*.ipynb]}
      - {section: Annealing, contents: [auto: annealing/*.ipynb]}
      - {section: Together, contents: [auto: together/*.ipynb]}
      - {section: Auto, contents: [auto: auto/*.ipynb]}
      - {section: Codes, contents: [auto: codes/*.ipynb]}
      - {section: Results, contents: results/*}
      - {section: Reference, contents: reference/*}
      - section: Internals
        contents:
          - {section: AECOC, contents: aecoc/internals/*}
          - {section: Annealing, contents: annealing/internals/*}
          - {section: Together, contents: together/internals/*}
          - {section: Auto, contents: auto/internals/*}
          - {section: Codes, contents: codes/internals/*}
          - {section: Decisions, contents: decisions/*}
          - {section: Study, contents: study/*}
          - {section: Base, contents: base/*}
