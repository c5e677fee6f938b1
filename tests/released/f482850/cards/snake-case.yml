goals: [One, Two]
non_goals: Three
allowed_paths: src/**
risks:
