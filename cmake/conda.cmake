# The compiler and libraries of the active conda environment (deploy/conda/environment.yml).
set(CMAKE_C_COMPILER $ENV{CONDA_PREFIX}/bin/clang)
set(CMAKE_CXX_COMPILER $ENV{CONDA_PREFIX}/bin/clang++)
set(CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
set(SECATEUR_STATIC OFF CACHE BOOL "Link archives where they help")
set(CMAKE_CXX_FLAGS_INIT "-isystem $ENV{CONDA_PREFIX}/include")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L$ENV{CONDA_PREFIX}/lib -Wl,-rpath,$ENV{CONDA_PREFIX}/lib")
