# Everything that building and running tagbank needs. `./run` installs it in .env/build.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=15.3
  - cmake=4.4
  - ninja=1.13
  - pkg-config=0.29
  - cli11=2.7
  - cpp-httplib=0.43
  - eigen=5.0
  - expat=2.8
  - glib=2.90
  - gmock=1.17
  - gtest=1.17
  - libabseil=20260107
  - libcurl=8.23
  - libgrpc=1.80
  - libhwy=1.4
  - libopencv=4.13=headless*
  - libprotobuf=6.33
  - libsentencepiece=0.2
  - libvips=8.18
  - nlohmann_json=3.12
  - onednn=3.13
  - onnxruntime-cpp=1.24=*cpu*
  - openssl=3.6
  - pugixml=1.15
  - yaml-cpp=0.8
