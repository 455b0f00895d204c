# The paper's laboratory frame, as a moment frame. With no files it is a simulated stand-in.
name: ppinn_anjneya_roy
seed_everything: 0
trainer:
  max_epochs: 260
model:
  class_path: shm_lightning.identify.ppinn.PPINN
  init_args:
    damping: learn
    windows: always
data:
  class_path: datamodules.AnjneyaRoyDataModule
  init_args:
    state: damaged # or healthy
    healthy: null # the downloaded files
    damaged: null
    columns: null # six, lowest floor first
    mass: null # six, kg
    unit: null
    seed: ${seed_everything}
