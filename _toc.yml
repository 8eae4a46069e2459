format: jb-book
root: notebooks/overview
parts: # `mdnb build` puts a chapter's sections on its page
  - caption: Start here
    chapters:
      - {file: book/primer, title: A primer}
      - {file: book/explorer, title: The explorer}
  - caption: The paper
    chapters:
      - {file: notebooks/benchmark, title: The benchmark}
      - {file: notebooks/preference, title: Layer preference}
      - {file: notebooks/modulation, title: LVP modulation}
      - file: notebooks/ablations
        title: Ablations
        sections:
          - file: notebooks/prompts
          - file: notebooks/scale
          - file: notebooks/latents
          - file: notebooks/masks
      - file: notebooks/fidelity
        title: Fidelity
        sections: [{file: notebooks/unambiguous}, {file: notebooks/dense}]
      - file: notebooks/applications
        title: Applications
        sections: [{file: notebooks/controlnet}, {file: notebooks/video}]
      - file: notebooks/tables
        title: The paper's tables
        sections: [{file: notebooks/reproduction}]
  - caption: Is it real?
    chapters:
      - {file: notebooks/photographs, title: On real photographs}
      - file: notebooks/glass
        title: Is it the glass?
        sections: [{file: notebooks/controls}, {file: notebooks/twins}, {file: notebooks/layers}]
      - file: notebooks/kinds
        title: Kinds of glass
        sections: [{file: notebooks/realism}]
  - caption: What works
    chapters:
      - file: notebooks/two-depths
        title: Two depths that work
        sections: [{file: notebooks/label-free}]
      - {file: notebooks/readout, title: Inside the model}
  - caption: Your model
    chapters:
      - file: notebooks/your-model
        title: From a function to a row
        sections: [{file: notebooks/scoreboard}]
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
