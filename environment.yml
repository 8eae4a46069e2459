# conda env create -f environment.yml && conda activate mdnb && mdnb build
name: mdnb
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - make
  - pip: # the versions that `make test` installs
      - -c constraints.txt
      - -e .[dev]
