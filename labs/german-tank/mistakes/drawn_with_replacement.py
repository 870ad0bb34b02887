# fails: test_capture

# BEGIN SOLUTION capture
return rng.choice(N, size=k) + 1
# END SOLUTION
