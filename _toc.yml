format: jb-book
root: notebooks/overview
parts:
  - caption: Start here
    chapters:
      - {file: book/primer, title: A primer}
      - {file: book/explorer, title: The explorer}
  - caption: The paper
    chapters:
      - {file: notebooks/benchmark, title: The benchmark}
      - {file: notebooks/preference, title: Layer preference}
      - {file: notebooks/modulation, title: LVP modulation}
      - {file: notebooks/ablations, title: Ablations}
      - {file: notebooks/fidelity, title: Fidelity}
      - {file: notebooks/controlnet, title: ControlNet and video}
      - {file: notebooks/tables, title: The paper's tables}
  - caption: Is it real?
    chapters:
      - {file: notebooks/photographs, title: On real photographs}
      - {file: notebooks/glass, title: "Is it the glass?"}
      - {file: notebooks/kinds, title: Kinds of glass}
  - caption: What works
    chapters:
      - {file: notebooks/two-depths, title: Two depths that work}
  - caption: Your model
    chapters:
      - {file: notebooks/your-model, title: From a function to a row}
      - file: notebooks/report
  - caption: The manual
    chapters:
      - file: book/running
      - file: book/models
      - file: book/training
      - file: book/finder
      - file: book/datasets
      - file: book/labelling
      - file: book/cli
      - file: book/api
      - file: book/formats
      - file: book/performance
      - file: book/paper-map
      - file: book/contributing
      - file: book/references
