"""Background work: due time, lease, back-off and fairness, as rows. `kinds` lists what there is."""
