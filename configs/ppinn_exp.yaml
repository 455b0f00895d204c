# The demo: the paper's six-storey frame under El Centro, simulated, by our default recipe.
name: ppinn_exp
seed_everything: 0
trainer:
  max_epochs: 200
model:
  class_path: shm_lightning.identify.ppinn.PPINN
  init_args:
    damping: ${data.init_args.damping} # known, as in the paper; or `learn`
    windows: if_needed # this record is fitted whole, by the paper's 244,212 parameters
data:
  class_path: datamodules.ShearFrameDataModule
  init_args:
    mass: 1.0e+5 # kg a floor; assumed
    stiffness: 2.0e+8 # N/m a storey; assumed
    damage: case2 # 20% in storey 3 and 10% (assumed) in storey 5
    damping: 0.0
    excitation: el_centro
    duration: 15.0
    snr_db: 30.0
    seed: ${seed_everything}
