# The linters and other programs that tests and benchmarks use, and PyTorch.
# `./run test`, `lint` and `bench` install it in .env/tools, and then requirements.txt.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14  # ONNX Runtime and scikit-image have no build for 3.15.
  - buf=1.66
  - clang-format=22.1
  - clang-tools=22.1
  - clangxx=22.1  # Holds the built-in headers that clang-tidy of this version reads.
  - compiler-rt=22.1  # The sanitizers and libFuzzer.
  - docker-compose=5.5
  - etcd=3.4
  - exiftool=13
  - fish=4
  - grpcurl=1.9
  - kubernetes-helm=4.2
  - kubernetes-server=1.34
  - pip=26
  - prometheus=2.34
  - pytorch=2.10=cpu_generic*  # PyPI's build brings gigabytes of CUDA.
  - shellcheck=0.11
  - zsh=5
