# lightning.pytorch==2.6.6
seed_everything: 0
trainer:
  accelerator: cpu
  strategy: auto
  devices: 1
  num_nodes: 1
  precision: null
  logger: false
  callbacks: null
  fast_dev_run: false
  max_epochs: 160
  min_epochs: null
  max_steps: -1
  min_steps: null
  max_time: null
  limit_train_batches: null
  limit_val_batches: null
  limit_test_batches: null
  limit_predict_batches: null
  overfit_batches: 0.0
  val_check_interval: null
  check_val_every_n_epoch: 100
  num_sanity_val_steps: 0
  log_every_n_steps: 2
  enable_checkpointing: null
  enable_progress_bar: null
  enable_model_summary: false
  accumulate_grad_batches: 1
  gradient_clip_val: null
  gradient_clip_algorithm: null
  deterministic: null
  benchmark: null
  inference_mode: true
  use_distributed_sampler: true
  profiler: null
  detect_anomaly: false
  barebones: false
  plugins: null
  sync_batchnorm: false
  reload_dataloaders_every_n_epochs: 0
  default_root_dir: null
  enable_autolog_hparams: true
  model_registry: null
model:
  class_path: shm_lightning.identify.ppinn.PPINN
  init_args:
    damping: learn
    width: 24
    depth: 2
    shared_network: false
    scale: true
    band_limit: true
    windows: always
    solve_output: true
    allow_stiffer: true
    schedule:
      network_rate: 0.003
      frequency_rate: 0.00013
      index_rate: 0.04
      network_decay: 0.94
      index_decay: 0.8
      decay_every: 10
      network_betas:
      - 0.9
      - 0.99
      index_betas:
      - 0.8
      - 0.9
      hold_epochs: 10
      first_weight: 0.03
      last_weight: 100000.0
      last_weight_whole: 1.0
      last_weight_beams: 100.0
      anneal_from: 15
      anneal_until: 130
data:
  class_path: datamodules.RecordDataModule
  init_args:
    site: frame/site.yaml
    record: frame/record.csv
name: ppinn_shear
ckpt_path: null
checkpoint_every: 100
