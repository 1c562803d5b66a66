# For a repository that `hetero-iac init` made. Save as .github/workflows/estate.yml, and set:
#   variables  HETERO_IAC (what pip installs, such as git+https://HOST/hetero-iac.git@TAG)
#              PULUMI_BACKEND_URL (shared state, with whatever credentials it needs)
#   secrets    PULUMI_CONFIG_PASSPHRASE
# `apply` and `drift` need a runner on the management network, with the devices' SSH key and host
# keys, and kubectl and its kubeconfig for Volcano. Pull requests never run there.
name: estate

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

env:
  HETERO_IAC: ${{ vars.HETERO_IAC }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
  PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}

jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - run: pip install "hetero-iac @ $HETERO_IAC"
      - run: hetero-iac validate --locked --format github

  review:
    # A fork's pull request gets neither secrets nor the right to comment.
    if: github.event.pull_request.head.repo.full_name == github.repository
    needs: validate
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      PULL_REQUEST: ${{ github.event.pull_request.number }}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - uses: pulumi/actions@v6  # without a command, it only installs the CLI
      - run: pip install "hetero-iac[deploy] @ $HETERO_IAC"
      - run: hetero-iac diff . --base "$BASE" --format markdown > diff.md
      - run: gh pr comment "$PULL_REQUEST" --body-file diff.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
      - run: pulumi preview --stack prod --diff  # contacts no device
        working-directory: stacks

  apply:
    if: github.event_name == 'push'
    needs: validate
    runs-on: [self-hosted, linux]
    environment: production  # give it required reviewers, to approve each update
    concurrency:  # never two updates at once, and never a killed one
      group: estate
      queue: max  # by default, a newer job cancels the one that is waiting
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - uses: pulumi/actions@v6
      - run: pip install "hetero-iac[deploy] @ $HETERO_IAC"
      - run: pulumi up --stack prod --yes
        working-directory: stacks

  drift:
    if: github.event_name == 'schedule'
    runs-on: [self-hosted, linux]
    concurrency:
      group: estate
      queue: max
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - uses: pulumi/actions@v6
      - run: pip install "hetero-iac[deploy] @ $HETERO_IAC"
      - run: pulumi refresh --stack prod --yes --expect-no-changes
        working-directory: stacks
