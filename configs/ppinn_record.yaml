# Your own record: add --data.site SITE.yaml --data.record RECORD.csv
name: ppinn_record
seed_everything: 0
trainer:
  max_epochs: 260
model:
  class_path: shm_lightning.identify.ppinn.PPINN
  init_args:
    damping: learn # one ratio a mode; or 0, one known ratio, or a list of them
    windows: always
data:
  class_path: datamodules.RecordDataModule
  init_args:
    site: null
    record: null
