"""Each figure’s one label, rounding and wording, as table rows and as bars."""
