# An equation of your own, on a simulated record. Both are in duffing.py.
name: ppinn_duffing
seed_everything: 0
trainer:
  max_epochs: 160
model:
  class_path: shm_lightning.PPINN
  init_args:
    damping: 0.0
    equation: configs.duffing.Duffing
data:
  class_path: configs.duffing.Released
  init_args:
    loss: 0.2 # of the lowest storey's linear stiffness
    cubic: 2.0e+11 # N/m³
    seed: ${seed_everything}
