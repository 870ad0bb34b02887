# fails: test_odd_bookings

# BEGIN SOLUTION chance_of_cancelling
return model.predict(tidy(rows))
# END SOLUTION
