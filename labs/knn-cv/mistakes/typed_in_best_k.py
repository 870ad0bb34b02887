# fails: test_best_k

# BEGIN SOLUTION best_k
best_k = 7
# END SOLUTION
