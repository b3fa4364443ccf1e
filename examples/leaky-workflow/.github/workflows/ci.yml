on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: cargo test | tee test.log
