name: 1.10
goals: no
web: on
