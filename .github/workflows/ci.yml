name: CI

on:
  push:
    branches: [main]
  pull_request:

jobs:
  checks:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # Debian, whose Chromium is an ordinary package
    timeout-minutes: 30
    env:
      PIP_FIND_LINKS: https://download.pytorch.org/whl/cpu/torch/ # the CPU build saves several GB
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('attention_core/models/catalogue.py') }}
      - run: bash .ci/run
