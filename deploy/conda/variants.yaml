c_compiler_version: ["15.3"]
cxx_compiler_version: ["15.3"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.34"]
