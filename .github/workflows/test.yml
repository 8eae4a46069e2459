name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    env:
      PIP_NO_CACHE_DIR: "1" # it would hold PyTorch's CUDA libraries a second time
    steps:
      - name: Make room for the environment
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: actions/cache@v5
        with:
          path: ~/.cache/huggingface
          key: weights-${{ hashFiles('mdnb/models/catalog.py') }}
      - run: .ci/run
