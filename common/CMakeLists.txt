add_subdirectory(serving)
add_subdirectory(xmp)

tagbank_library(base
  SOURCES files.cc resources.cc sha256.cc utf8.cc worker_pool.cc
  DEPS absl::check absl::cleanup absl::flat_hash_map absl::log absl::statusor absl::str_format
       absl::strings absl::synchronization OpenSSL::Crypto PkgConfig::glib Threads::Threads)

tagbank_library(model
  SOURCES detectors.cc feature_layout.cc label_index.cc model.cc model_folder.cc model_store.cc safetensors.cc
          weight_rows.cc
  DEPS base model_proto serving Eigen3::Eigen nlohmann_json::nlohmann_json)

tagbank_library(rules SOURCES rules.cc yaml.cc DEPS base yaml-cpp::yaml-cpp)

tagbank_library(product SOURCES product.cc DEPS base DNNL::dnnl Eigen3::Eigen OpenMP::OpenMP_CXX)

tagbank_library(rpc SOURCES rpc.cc DEPS serving stubs)

tagbank_library(text_head SOURCES head_model.cc text_head.cc DEPS model)
tagbank_embed(text_head CalibrationFile ${PROJECT_SOURCE_DIR}/models/default/calibration.safetensors)

tagbank_library(html SOURCES html.cc DEPS base)

tagbank_library(typed_labels SOURCES typed_labels.cc DEPS messages text_head)
