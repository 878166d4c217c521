# One folder is one section, under the folder's name. Its notebooks are in the order of their numbers,
# and a chapter's internals follow its summary.
website:
  sidebar:
    contents:
      - {href: index.ipynb, text: Overview}
      - {section: Guides, contents: guides/*}
      - {href: introduction.ipynb, text: Introduction}
      - section: AECOC
        contents:
          - auto: aecoc/*.ipynb
          - {section: Internals, contents: aecoc/internals/*}
      - section: Annealing
        contents:
          - auto: annealing/*.ipynb
          - {section: Internals, contents: annealing/internals/*}
      - section: Together
        contents:
          - auto: together/*.ipynb
          - {section: Internals, contents: together/internals/*}
      - section: Codes
        contents:
          - auto: codes/*.ipynb
          - {section: Internals, contents: codes/internals/*}
      - {section: Results, contents: results/*}
      - {section: Reference, contents: reference/*}
      - {section: Decisions, contents: decisions/*}
      - {section: Tables, contents: tables/*}
      - {section: Command, contents: command/*}
      - {section: Study, contents: study/*}
      - {section: Base, contents: base/*}
