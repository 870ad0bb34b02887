"""Programs made from a solution, with which `foldlab verify` tests the checks."""
