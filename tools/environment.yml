# What the programs in tools/ need. Building and running tagbank need none of it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.13
  - timm=1.0
  - transformers=5.17
  - protobuf=7
  - sentencepiece=0.2
  - scikit-learn=1.9
  - scipy=1.18
  - pillow=12
  - pyyaml=6
