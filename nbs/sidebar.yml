# "Next" follows this order: each chapter's core pages, then its optional ones. It stops at a "---".
# A new page of a chapter needs a line here. Other folders are in the order of their numbers.
website:
  sidebar:
    contents:
      - {href: index.ipynb, text: Overview}
      - {href: introduction.ipynb, text: Introduction}
      - {href: preliminaries.ipynb, text: Preliminaries}
      - {section: "Guides: using the package", contents: guides/*}
      - section: "AECOC: learners that share a subspace"
        contents:
          - text: "Core"
          - aecoc/01_from_scratch.ipynb
          - aecoc/02_ridge.ipynb
          - aecoc/03_objective.ipynb
          - aecoc/04_stiefel.ipynb
          - aecoc/05_aecoc.ipynb
          - aecoc/06_multi_task.ipynb
          - aecoc/11_summary.ipynb
          - text: "Optional"
          - aecoc/07_density.ipynb
          - aecoc/08_adaptive_code.ipynb
          - aecoc/09_kernel_features.ipynb
          - aecoc/10_kernel.ipynb
      - section: "Annealing: smoothing a hard cost"
        contents:
          - text: "Core"
          - annealing/01_from_scratch.ipynb
          - annealing/02_free_energy.ipynb
          - annealing/03_cooling.ipynb
          - annealing/04_linear_classifier.ipynb
          - annealing/08_summary.ipynb
          - text: "Optional"
          - annealing/05_distances.ipynb
          - annealing/06_prototypes.ipynb
          - annealing/07_links.ipynb
      - section: "Together: annealing the subspace"
        contents:
          - text: "Core"
          - together/01_smoothing.ipynb
          - together/04_annealed_aecoc.ipynb
          - together/06_summary.ipynb
          - text: "Optional"
          - together/02_gradient.ipynb
          - together/03_cooling.ipynb
          - together/05_stopping.ipynb
      - section: "Auto: one model for any table"
        contents:
          - text: "Core"
          - auto/01_shared_map.ipynb
          - auto/02_learned_map.ipynb
          - auto/06_trees.ipynb
          - auto/07_network.ipynb
          - auto/08_mix.ipynb
          - auto/19_summary.ipynb
          - text: "Optional: learning the kernel's map"
          - auto/03_likelihood.ipynb
          - auto/04_views.ipynb
          - auto/05_search.ipynb
          - text: "Optional: large problems"
          - auto/09_scores.ipynb
          - auto/10_rivals.ipynb
          - auto/11_codewords.ipynb
          - auto/12_embeddings.ipynb
          - text: "Optional: more than a label"
          - auto/13_sets.ipynb
          - auto/14_novelty.ipynb
          - auto/15_confident.ipynb
          - auto/16_macro_f1.ipynb
          - auto/17_explaining.ipynb
          - auto/18_drift.ipynb
      - section: "Codes: many classes from two"
        contents:
          - text: "Core"
          - codes/01_coding.ipynb
          - codes/02_decoding.ipynb
          - codes/03_coupling.ipynb
          - codes/06_summary.ipynb
          - text: "Optional"
          - codes/04_random_codes.ipynb
          - codes/05_learned_codes.ipynb
      - {section: "Results: accuracy and speed", contents: results/*}
      - {section: API reference, contents: reference/*}
      - text: "---"
      - section: "Internals: how it is built"
        contents:
          - {section: AECOC, contents: aecoc/internals/*}
          - {section: Annealing, contents: annealing/internals/*}
          - {section: Together, contents: together/internals/*}
          - {section: Auto, contents: auto/internals/*}
          - {section: Codes, contents: codes/internals/*}
          - {section: Costs and plots, contents: decisions/*}
          - {section: "The paper's study", contents: study/*}
          - {section: Shared parts, contents: base/*}
