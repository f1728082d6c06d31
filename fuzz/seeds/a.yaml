train: &t [a, b]
val: *t
classes: [x]
names:
  0: cat
  1: "dog"
