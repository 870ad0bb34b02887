# fails: test_estimate

# BEGIN SOLUTION estimate
m, k = serials[-1], len(serials)
return m + m / k - 1
# END SOLUTION
