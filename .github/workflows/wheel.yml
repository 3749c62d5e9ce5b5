name: Wheel

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/wheel
      - name: Allow the user namespaces that scripts/check-wheel needs
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/check-wheel dist/*-cp311-*.whl 3.11
      - run: scripts/check-wheel dist/*-abi3-*.whl 3.12
      - run: scripts/check-wheel dist/*-abi3-*.whl 3.14
      - uses: actions/upload-artifact@v4
        with:
          name: wheels
          path: dist/*.whl
          if-no-files-found: error
