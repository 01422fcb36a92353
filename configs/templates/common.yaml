holdout:
  scheme: leave_one_basket_out      # or groups (with `by: COLUMN`), or kfold (with `folds: K`)
  keep: []                          # columns that are known of a basket before its outcomes are

checks:
  interval: 0.95
  tail: two_sided                   # two_sided | lower | upper

computation:
  # engine: stan                    # or quadrature, which needs no compiler and `simulate` prefers
  seed: 1
