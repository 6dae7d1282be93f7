# For rattler-build; see docs/install.md. A test keeps the versions in step with environment.yml.
package:
  name: tagbank
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake 4.4.*
    - ninja 1.13.*
    - pkg-config 0.29.*
  host:
    - cli11 2.7.*
    - cpp-httplib 0.43.*
    - eigen 5.0.*
    - expat 2.8.*
    - glib 2.90.*
    - lcms2 2.19.*
    - libabseil 20260107.*
    - libcurl 8.23.*
    - libexif 0.6.*
    - libgrpc 1.80.*
    - libheif 1.19.*
    - libhwy 1.4.*
    - libjpeg-turbo 3.2.*
    - libjxl 0.11.*
    - libopencv 4.13.* headless*
    - libpng 1.6.*
    - libprotobuf 6.33.*
    - libraw 0.22.*
    - libsentencepiece 0.2.*
    - libvips 8.18.*
    - libwebp-base 1.6.*
    - nlohmann_json 3.12.*
    - onednn 3.13.*
    - openssl 3.6.*
    - prometheus-cpp 1.3.*
    - pugixml 1.15.*
    - yaml-cpp 0.8.*
    - zlib 1.3.*
  # The host packages add themselves here, with their versions but not their variants.
  run:
    - onednn * omp*
    - libopencv * headless*

tests:
  - script:
      - tagbank --version
  - package_contents:
      files:
        - include/tagbank/client.h
        - include/tagbank/v1/annotator.proto
        - lib/cmake/tagbank/tagbank-config.cmake
        - lib/libtagbank_client.a
        - share/bash-completion/completions/tagbank
        - share/fish/vendor_completions.d/tagbank.fish
        - share/zsh/site-functions/_tagbank

about:
  summary: A self-hosted image annotation service
  license: Apache-2.0
  license_file: LICENSE
