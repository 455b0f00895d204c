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
  max_epochs: 30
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
  check_val_every_n_epoch: 1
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
  class_path: shm_lightning.classify.network_classifier.NetworkClassifier
  init_args:
    architecture: ipm_pcnn
    sizes:
      widths:
      - 4
      - 4
      signal_kernels:
      - 7
      - 5
      matrix_kernels:
      - 3
      - 3
      dense:
      - 8
      - 8
      dropout: 0.5
      pool: 2
      baseline_widths:
      - 4
      - 20
      - 32
      - 32
      cnn1d_kernels:
      - 3
      - 3
      cnn2d_kernels:
      - 5
      - 3
    learning_rate: 0.005
    l2: 0.0001
    scaling: standard
data:
  class_path: datamodules.IitMandiDataModule
  init_args:
    patterns: null
    records: 9
    snr_db: 20.0
    root: data
    rate: 100.0
    columns: null
    window: 50
    step: null
    protocol: record
    test_pattern: null
    predict: null
    batch_size: 16
    seed: 0
name: ipm_pcnn
ckpt_path: null
checkpoint_every: 10
