# Copy to .github/workflows/quietclash.yml, and put the owner of your copy of quietclash in place of OWNER.
name: quietclash
on:
  pull_request:
  merge_group:

permissions:
  contents: read
  pull-requests: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - id: quietclash
        uses: OWNER/quietclash@main
        with:
          other-pull-requests: ${{ github.event_name == 'pull_request' && 10 || 0 }}
          upload-sarif: true
      - if: ${{ !cancelled() && steps.quietclash.outputs.reports != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: quietclash
          path: ${{ steps.quietclash.outputs.reports }}
