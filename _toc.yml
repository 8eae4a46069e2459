format: jb-book
root: notebooks/overview
parts:
  - caption: The paper
    chapters:
      - {file: notebooks/benchmark, title: The benchmark}
      - {file: notebooks/preference, title: Layer preference}
      - {file: notebooks/modulation, title: LVP modulation}
      - {file: notebooks/prompts, title: Other prompts}
      - {file: notebooks/scale, title: Model scale}
      - {file: notebooks/masks, title: The mask baseline}
      - {file: notebooks/latents, title: Latent features}
      - {file: notebooks/unambiguous, title: Unambiguous scenes}
      - {file: notebooks/dense, title: Dense fidelity}
      - {file: notebooks/controlnet, title: ControlNet}
      - {file: notebooks/video, title: Video}
  - caption: Beyond the paper
    chapters:
      - {file: notebooks/photographs, title: On real photographs}
      - {file: notebooks/controls, title: Controls}
      - {file: notebooks/twins, title: The twin test}
      - {file: notebooks/realism, title: Renders against photographs}
      - {file: notebooks/kinds, title: Kinds of glass}
      - {file: notebooks/layers, title: Dense layer scores}
      - {file: notebooks/label-free, title: Layers without labels}
      - {file: notebooks/two-depths, title: Two depths that work}
      - {file: notebooks/readout, title: Both layers inside the model}
      - {file: notebooks/scoreboard, title: The scoreboard}
      - file: notebooks/reproduction
      - file: book/explorer
      - file: notebooks/your-model
      - file: notebooks/report
  - caption: Reference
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
