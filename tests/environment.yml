# The linters, and the Python stack that tests and benchmarks compare tagbank with.
# `./run test`, `lint` and `bench` install it in .env/tools.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - buf=1.66
  - clang-format=22.1
  - clang-tools=22.1
  - clangxx=22.1  # Holds the built-in headers that clang-tidy of this version reads.
  - compiler-rt=22.1  # The sanitizers and libFuzzer.
  - docker-compose=5.5
  - etcd=3.4
  - grpcio=1.78
  - grpcio-tools=1.78
  - grpcurl=1.9
  - kubernetes-helm=4.2
  - kubernetes-server=1.34
  - mypy=1.20
  - numpy=2
  - onnx=1.21
  - onnxruntime=1.24=*cpu*
  - pillow=12
  - prometheus=2.34
  - pytest=9
  - pytorch=2.10=cpu_generic*
  - pyyaml=6
  - ruff=0.16
  - scikit-image=0.26
  - scikit-learn=1.9
  - sentencepiece=0.2
  - shellcheck=0.11
  - transformers=5.17
  - types-pyyaml=6
