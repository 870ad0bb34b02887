"""A setting is chosen by cross-validation, refitted and tested once, against a reference."""
